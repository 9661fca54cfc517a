#include "publish/transfer.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/system_error.hpp"
#include "system/atomic_file.hpp"
#include "system/digest.hpp"
#include "system/paths.hpp"
#include "system/scratch.hpp"

namespace imf {
namespace {

std::string git_blob_of(const OutgoingFile& file) {
  return file.path.empty() ? git_blob_id(file.text) : git_blob_id(InputFile(file.path));
}

/// The programs get links in a folder of ours, since gh reads a # or a * in a path as its own
/// syntax.
void stage(const OutgoingFile& file, const fs::path& folder) {
  if (file.path.empty()) return write_file(folder / file.name, file.text);
  std::error_code error;
  fs::create_symlink(real_path(file.path), folder / file.name, error);
  if (error) fail_system(folder, "make a link in it", error.value());
}

}  // namespace

OutgoingFile OutgoingFile::of_text(std::string name, std::string text, Clash clash) {
  std::string digest = imf::sha256(text);
  return {.name = std::move(name),
          .sha256 = std::move(digest),
          .text = std::move(text),
          .clash = clash};
}

bool Transfer::host_has(const OutgoingFile& file) {
  const auto found = release_.files.find(file.name);
  if (found == release_.files.end() || found->second.is_broken) return false;
  const HostedFile& hosted = found->second;
  if (!hosted.sha256.empty()) return hosted.sha256 == file.sha256;
  if (!hosted.git_blob.empty() && hosted.git_blob == git_blob_of(file)) return true;
  const ScratchFolder scratch;
  host_.download(release_.name, file.name, scratch.path());
  Meter meter(progress_, "hashing " + file.name, 0);
  return sha256_of_file(scratch.path() / file.name, meter) == file.sha256;
}

PublishStatus Transfer::add(OutgoingFile file, std::vector<std::string>& warnings) {
  const auto found = release_.files.find(file.name);
  const std::string url = host_.url(release_.name, file.name);
  if (host_has(file)) {
    file.status = PublishStatus::up_to_date;
  } else if (found != release_.files.end() && !found->second.is_broken && !release_.is_draft) {
    if (file.clash == OutgoingFile::Clash::refuse) {
      refuse(url,
             "is published with other bytes than {}, and is never replaced; move that out of the "
             "folder, and export the model with a new version in its id. Nothing was uploaded",
             file.path.empty() ? "imf would write" : file.path.string());
    }
    if (file.clash == OutgoingFile::Clash::keep_and_warn) {
      warnings.push_back(fmt::format(
          "{} differs from what imf would upload, and is kept; delete it there to have it replaced",
          url));
    }
    file.status = PublishStatus::kept;
  } else if (release_.is_immutable) {
    if (file.clash == OutgoingFile::Clash::refuse) {
      refuse(url,
             "cannot be added, since its release is immutable; export all the precisions with a "
             "new version in their id. Nothing was uploaded");
    }
    warnings.push_back(fmt::format("{} cannot be added, since its release is immutable", url));
    return PublishStatus::kept;
  }
  return files_.emplace_back(std::move(file)).status;
}

void Transfer::add_notes(const std::string& section, const std::string& sha256) {
  if (release_.notes.find(sha256) != std::string::npos) return;
  const std::string& before = new_notes_.empty() ? release_.notes : new_notes_;
  new_notes_ += (before.empty() ? "" : before.ends_with('\n') ? "\n" : "\n\n") + section;
}

void Transfer::require_no_strangers() const {
  for (const auto& [name, file] : release_.files) {
    if (release_.is_draft && std::ranges::count(files_, name, &OutgoingFile::name) == 0) {
      refuse(host_.url(release_.name, excerpt(name)),
             "is in a draft, but not in the folder; delete the draft {}, and run this again",
             release_.name);
    }
  }
}

void Transfer::carry_out() {
  const auto is_missing = [](const OutgoingFile& file) {
    return file.status == PublishStatus::would_upload;
  };
  if (std::ranges::any_of(files_, is_missing)) {
    const ScratchFolder scratch;
    for (const OutgoingFile& file : files_) {
      if (is_missing(file)) stage(file, scratch.path());
    }
    host_.upload(release_, scratch.path());
    release_ = host_.look(release_.name);
  }
  for (OutgoingFile& file : files_) {
    if (!is_missing(file)) continue;
    if (!host_has(file)) {
      throw IoError(host_.url(release_.name, file.name),
                    fmt::format("does not have the digest that it should after its upload; {}run "
                                "the same command again",
                                release_.is_draft ? "" : "delete it there, and "));
    }
    file.status = PublishStatus::uploaded;
  }
  host_.finish(release_, release_.notes + new_notes_);
}

void Transfer::report(std::vector<PublishedFile>& files) const {
  for (const OutgoingFile& file : files_)
    files.push_back({.url = host_.url(release_.name, file.name), .status = file.status});
}

}  // namespace imf
