#include "hub/hub.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "hub/hub_settings.hpp"
#include "net/http.hpp"
#include "system/atomic_file.hpp"
#include "system/digest.hpp"
#include "system/file_lock.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

constexpr std::size_t kGitDigits = 40;

struct RemoteFile {
  std::string etag;
  std::uint64_t size = 0;
};

/// An etag is the SHA-256 of a large file, or the Git blob id of a small one.
bool matches_etag(const fs::path& path, const RemoteFile& remote, Meter& meter) {
  const InputFile file(path);
  if (remote.size > 0 && file.size() != remote.size) return false;
  if (is_hex(remote.etag, kSha256Digits)) return sha256_of_file(path, meter) == remote.etag;
  if (!is_hex(remote.etag, kGitDigits)) return true;
  return git_blob_id(file) == remote.etag;
}

/// Without symbolic links, a new blob is moved, as in the Python client. An older one is copied,
/// since other snapshots may lead to it.
void put_in_snapshot(const fs::path& blob, const fs::path& link, bool is_new) {
  make_folder(link.parent_path());
  std::error_code error;
  fs::remove(link, error);
  fs::create_symlink(blob.lexically_relative(link.parent_path()), link, error);
  if (!error) return;
  if (is_new) return rename_file(blob, link);
  AtomicFile copy(link);
  InputFile(blob).stream([&](std::string_view piece) { copy.write(piece); });
  copy.commit();
}

class HubFolder : public Folder {
 public:
  HubFolder(const std::string& repository, const std::string& revision, fs::path subfolder,
            Progress progress)
      : Folder(repository),
        subfolder_(std::move(subfolder)),
        revision_(revision.empty() ? "main" : revision),
        progress_(std::move(progress)),
        cache_name_("models--" + std::string(repository).replace(repository.find('/'), 1, "--")),
        root_(settings_.cache / cache_name_) {
    if (revision_.find("..") != std::string::npos || revision_.starts_with('/')) {
      throw UsageError(fmt::format("'{}' is not a branch, tag or commit", excerpt(revision_)));
    }
    resolve_revision();
  }

  bool has(const std::string& file) override {
    if (is_file(snapshot(file)) || remote_.contains(file)) return true;
    if (settings_.offline || outage_ || absent_.contains(file) || is_file(absence_marker(file)))
      return false;
    or_use_cache(
        [&](Meter& meter) { record(file, ask(file, commit_, Request().attempts, meter)); });
    return remote_.contains(file);
  }

  void explain_absence(const std::string& file) const override {
    if (is_file(absence_marker(file))) return;
    if (outage_) std::rethrow_exception(outage_);
    if (settings_.offline) {
      refuse(name(), "{} is not in the cache, and HF_HUB_OFFLINE is set; unset it to download",
             file);
    }
  }

 private:
  [[nodiscard]] std::string in_repository(const std::string& file) const {
    return (subfolder_ / file).lexically_normal();
  }
  [[nodiscard]] fs::path snapshot(const std::string& file) const {
    return root_ / "snapshots" / commit_ / in_repository(file);
  }
  [[nodiscard]] fs::path absence_marker(const std::string& file) const {
    return root_ / ".no_exist" / commit_ / in_repository(file);
  }
  [[nodiscard]] Request request(const std::string& file, const std::string& revision) const {
    return {.url = fmt::format("{}/{}/resolve/{}/{}", settings_.endpoint, name(),
                               url_escape(revision, false), url_escape(in_repository(file), true)),
            .token = settings_.token,
            .stall_seconds = settings_.stall_seconds};
  }

  [[noreturn]] void refuse_status(long status, const std::string& file) const {
    if (status == 401 || status == 403) {
      refuse(name(),
             "is no folder here, and the hub refuses it (HTTP {}); check the name, and for "
             "a private or gated model set HF_TOKEN to a token that may read it",
             status);
    }
    if (status == 404) {
      refuse(name(),
             "is no folder here, and the hub has no {} for it at revision {} (HTTP 404); "
             "check the name, `revision` and `subfolder`",
             in_repository(file), excerpt(revision_));
    }
    refuse(name(), "the hub answered HTTP {} for {}; check HF_ENDPOINT", status, file);
  }

  [[nodiscard]] Response ask(const std::string& file, const std::string& revision, int attempts,
                             Meter& meter) const {
    Request head = request(file, revision);
    head.attempts = attempts;
    return http_head(head, meter);
  }

  /// As in the Python client, a cached copy serves while the hub is out of reach, refuses, or is
  /// hidden behind a captive portal.
  template <typename Work>
  void or_use_cache(const Work& work) {
    Meter meter(progress_, "asking the hub", 0);
    try {
      work(meter);
    } catch (const Error& error) {
      if (!was_cached_ || meter.is_cancelled()) throw;
      outage_ = std::current_exception();
      warn(
          fmt::format("{}: the cached copy is used, with any file that it lacks taken as absent, "
                      "since asking the hub failed: {}",
                      name(), error.what()));
    }
  }

  /// Notes what the hub said of a file.
  void record(const std::string& file, const Response& response) {
    if (response.status == 404) {
      absent_.insert(file);
      // Every client trusts an absence marker forever, so one is written only if the hub itself
      // says so.
      if (response.header("x-error-code") != "EntryNotFound") return;
      // The marker only saves a request, so a read-only cache may go without.
      std::error_code ignored;
      fs::create_directories(absence_marker(file).parent_path(), ignored);
      std::ofstream(absence_marker(file)).close();
      return;
    }
    if (response.status >= 400) refuse_status(response.status, file);
    const bool is_linked = response.headers.contains("x-linked-etag");
    std::string etag = response.header(is_linked ? "x-linked-etag" : "etag");
    if (etag.starts_with("W/")) etag.erase(0, 2);
    std::erase(etag, '"');
    if (!is_plain_file_name(etag)) {
      refuse(name(), "the hub gave no usable ETag for {}; check HF_ENDPOINT", file);
    }
    std::string size = response.header("x-linked-size");
    if (size.empty() && response.status == 200) size = response.header("content-length");
    remote_[file] = {.etag = etag, .size = is_digits(size) ? std::stoull(size.substr(0, 18)) : 0};
  }

  // Every file then comes from one commit, even if the branch moves meanwhile.
  void resolve_revision() {
    const bool is_pinned = is_hex(revision_, kGitDigits);
    const fs::path ref = root_ / "refs" / revision_;
    if (is_pinned) commit_ = revision_;
    if (is_file(ref)) commit_ = std::string(trim(read_file(ref, 1024)));
    was_cached_ = is_hex(commit_, kGitDigits) && is_folder(snapshot(""));
    if (settings_.offline && !was_cached_) {
      refuse(name(),
             "is no folder here, is not in the cache at {}, and HF_HUB_OFFLINE is set; "
             "unset it to download",
             settings_.cache.string());
    }
    if (settings_.offline || (is_pinned && was_cached_)) return;

    or_use_cache([&](Meter& meter) {
      for (const char* file : {"config.json", "adapter_config.json"}) {
        const Response response = ask(file, revision_, was_cached_ ? 1 : Request().attempts, meter);
        if (response.status == 404) continue;
        if (response.status >= 400) refuse_status(response.status, file);
        const std::string commit = response.header("x-repo-commit");
        if (!is_hex(commit, kGitDigits)) {
          refuse(name(), "{} did not answer as a hub does; check HF_ENDPOINT", settings_.endpoint);
        }
        was_cached_ &= commit == commit_;
        if (commit != commit_ && !is_pinned) write_file(ref, commit);
        commit_ = commit;
        return record(file, response);
      }
      refuse_status(404, "config.json");
    });
  }

  void download(const std::string& file, const RemoteFile& remote, const fs::path& blob) const {
    const fs::path partial = blob.string() + ".incomplete";
    make_folder(blob.parent_path());
    // The second try starts afresh, in case resumed bytes were the damaged ones.
    for (int tries = 0; tries < 2; ++tries) {
      Meter meter(progress_, "downloading " + file, remote.size);
      const long status = http_download(request(file, commit_), partial, remote.size, meter);
      if (status != 200 && status != 416) refuse_status(status, file);
      Meter check(progress_, "verifying " + file, remote.size);
      if (status == 200 && matches_etag(partial, remote, check)) return rename_file(partial, blob);
      remove_file(partial);
    }
    throw IoError(name(),
                  fmt::format("{} arrived twice with a wrong digest and was discarded; check "
                              "HF_ENDPOINT and any proxy, then run again",
                              file));
  }

  fs::path fetch(const std::string& file) override {
    const fs::path link = snapshot(file);
    if (is_file(link)) return link;
    const RemoteFile& remote = remote_.at(file);
    const fs::path blob = root_ / "blobs" / remote.etag;
    Meter waiting(progress_, "waiting for another download", 0);
    const FileLock lock(settings_.cache / ".locks" / cache_name_ / (remote.etag + ".lock"),
                        waiting.ticker());
    if (is_file(link)) return link;
    const bool is_new = !is_file(blob);
    if (is_new) download(file, remote, blob);
    put_in_snapshot(blob, link, is_new);
    return link;
  }

  HubSettings settings_;
  fs::path subfolder_;
  std::string revision_;
  Progress progress_;
  std::string cache_name_;
  fs::path root_;
  std::string commit_;
  std::exception_ptr outage_;
  bool was_cached_ = false;
  std::map<std::string, RemoteFile> remote_;
  std::set<std::string> absent_;
};

}  // namespace

std::unique_ptr<Folder> open_hub(const std::string& repository, const std::string& revision,
                                 const fs::path& subfolder, const Progress& progress) {
  return std::make_unique<HubFolder>(repository, revision, subfolder, progress);
}

}  // namespace imf
