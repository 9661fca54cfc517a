// Every host is compared with the folder before anything is uploaded to any of them.
#include "imf/publish.hpp"

#include <algorithm>
#include <array>
#include <list>
#include <set>

#include "base/errors.hpp"
#include "catalog/index_writer.hpp"
#include "publish/descriptions.hpp"
#include "publish/hosted_index.hpp"
#include "publish/transfer.hpp"
#include "system/digest.hpp"
#include "system/paths.hpp"
#include "system/pattern.hpp"

namespace imf {
namespace {

using Clash = OutgoingFile::Clash;

/// Both hosts keep such a name as it is, and neither program takes it for a flag or a pattern.
constexpr const char* kPortableName = "[A-Za-z0-9_][A-Za-z0-9._-]*";

void check_names(const PublishOptions& options) {
  if (options.github.empty() && options.hub.empty())
    throw UsageError("say where to publish, with `github`, `hub` or both");
  if (!options.github.empty() &&
      !Pattern(fmt::format("{0}/{0}", kPortableName)).matches(options.github)) {
    throw UsageError(fmt::format("`github` takes OWNER/REPO, not '{}'", excerpt(options.github)));
  }
  if (!options.hub.empty() && !Pattern(kPortableName).matches(options.hub)) {
    throw UsageError(fmt::format("`hub` takes the name of a user or an organization, not '{}'",
                                 excerpt(options.hub)));
  }
}

std::vector<ReleaseZip> zips_to_publish(const PublishOptions& options,
                                        std::vector<std::string>& warnings) {
  if (!is_folder(options.folder))
    refuse(options.folder, "no such folder; name the one with the zips");
  ReleaseFolder release = read_release_folder(options.folder, PartSizes(), options.progress);
  if (!release.faults.empty()) {
    refuse(options.folder,
           "holds a zip that fails strict validation; gate it with imf parity, or move it out of "
           "the folder. Nothing was uploaded{}",
           release.fault_lines());
  }
  if (release.zips.empty() && !is_file(options.folder / kIndexName))
    refuse(options.folder, "holds no zip; name the folder with the zips");
  const Pattern portable(kPortableName);
  for (const ReleaseZip& zip : release.zips) {
    if (!portable.matches(zip.whole.path.filename().native())) {
      refuse(zip.whole.path, "has a name that a host may change; rename it {}",
             zip_name(zip.metadata));
    }
    for (const std::string& key : zip.keys) {
      if (find_vectors(zip, key)) continue;
      warnings.push_back(fmt::format(
          "{0} has no test vectors for other runtimes; imf conformance writes {0}-vectors.json",
          key));
    }
  }
  return std::move(release.zips);
}

/// What one host is to receive.
class Delivery {
 public:
  Delivery(std::unique_ptr<Host> host, std::vector<ReleaseZip> zips, const IndexFile& own_index,
           Progress progress, PublishResult& result)
      : host_(std::move(host)),
        zips_(std::move(zips)),
        progress_(std::move(progress)),
        result_(result) {
    const HostLayout layout = host_->layout();
    for (ReleaseZip& zip : zips_) {
      if (!layout.takes_parts) zip.parts.clear();
    }
    const HostedIndex index = next_index(*host_, own_index, zips_, result_.warnings);
    for (const ReleaseZip& zip : zips_) {
      if (!layout.is_by_key) add_zip(transfer_to(zip.metadata.id), zip);
      for (const std::string& key : zip.keys) add_key(zip, key, layout.is_by_key);
    }
    add_index(index);
    for (const Transfer& transfer : transfers_) transfer.require_no_strangers();
  }

  void send_models(bool is_dry_run) {
    for (const ReleaseZip& zip : zips_) {
      if (!is_dry_run) write_parts(zip, progress_);
    }
    while (transfers_.size() > 1) send_next(is_dry_run);
  }

  void send_index(bool is_dry_run) { send_next(is_dry_run); }

 private:
  Transfer& transfer_to(const std::string& release) {
    const auto found = std::ranges::find(transfers_, release, &Transfer::name);
    return found != transfers_.end() ? *found : transfers_.emplace_back(*host_, release, progress_);
  }

  /// Another tool may have spelled the digest of the same bytes in its own way.
  void add_digest_file(Transfer& transfer, const std::string& name, const std::string& digest,
                       PublishStatus status) {
    transfer.add(
        OutgoingFile::of_text(name + ".sha256", digest_file_text(digest, name),
                              status == PublishStatus::up_to_date ? Clash::keep : Clash::refuse),
        result_.warnings);
  }

  PublishStatus add_zip(Transfer& transfer, const ReleaseZip& zip) {
    PublishStatus status{};
    for (const ServedFile& file : zip.parts.empty() ? std::vector{zip.whole} : zip.parts) {
      status =
          transfer.add({.name = file.path.filename(), .sha256 = file.sha256, .path = file.path},
                       result_.warnings);
    }
    add_digest_file(transfer, zip.whole.path.filename(), zip.whole.sha256, status);
    transfer.add_notes(notes_for(zip), zip.whole.sha256);
    return status;
  }

  void add_key(const ReleaseZip& zip, const std::string& key, bool is_a_release) {
    Transfer& transfer = transfer_to(is_a_release ? key : zip.metadata.id);
    if (is_a_release) {
      // A card that is there before its zip describes something else.
      const bool is_new = add_zip(transfer, zip) == PublishStatus::would_upload;
      const std::string card = model_card(zip, key, host_->url(key, zip.whole.path.filename()));
      transfer.add(
          OutgoingFile::of_text("README.md", card, is_new ? Clash::keep_and_warn : Clash::keep),
          result_.warnings);
    }
    if (const std::optional<fs::path> vectors = find_vectors(zip, key)) {
      Meter meter;
      transfer.add({.name = vectors->filename(),
                    .sha256 = sha256_of_file(*vectors, meter),
                    .path = *vectors,
                    .clash = Clash::keep_and_warn},
                   result_.warnings);
    }
  }

  void add_index(const HostedIndex& index) {
    Transfer& transfer = transfer_to(index.release);
    const OutgoingFile file = OutgoingFile::of_text(index.file, index.text, Clash::refuse);
    add_digest_file(transfer, file.name, file.sha256, transfer.add(file, result_.warnings));
    result_.indexes.push_back(host_->url(index.release, index.file));
    transfer.add_notes(index_notes(result_.indexes.back(), file.sha256), file.sha256);
  }

  void send_next(bool is_dry_run) {
    if (!is_dry_run) transfers_.front().carry_out();
    transfers_.front().report(result_.files);
    transfers_.pop_front();
  }

  std::unique_ptr<Host> host_;
  std::vector<ReleaseZip> zips_;
  Progress progress_;
  PublishResult& result_;
  std::list<Transfer> transfers_;  // The index is the last.
};

}  // namespace

std::string to_string(PublishStatus status) {
  return std::array{"uploaded", "would-upload", "up-to-date", "kept"}.at(
      static_cast<std::size_t>(status));
}

PublishResult publish(const PublishOptions& options) {
  check_names(options);
  PublishResult result;
  const std::vector<ReleaseZip> zips = zips_to_publish(options, result.warnings);
  const IndexFile own_index(options.folder / kIndexName, options.folder / kIndexName);

  std::list<Delivery> deliveries;
  const auto plan = [&](std::unique_ptr<Host> host) {
    deliveries.emplace_back(std::move(host), zips, own_index, options.progress, result);
  };
  if (!options.github.empty())
    plan(connect_to_github(options.github, options.progress, result.warnings));
  if (!options.hub.empty()) plan(connect_to_hub(options.hub, options.progress, result.warnings));
  for (Delivery& delivery : deliveries) delivery.send_models(options.dry_run);
  for (Delivery& delivery : deliveries) delivery.send_index(options.dry_run);

  // Both hosts' indexes come from the folder's, and so may give the same warning.
  std::set<std::string> seen;
  std::erase_if(result.warnings,
                [&](const std::string& text) { return !seen.insert(text).second; });
  return result;
}

}  // namespace imf
