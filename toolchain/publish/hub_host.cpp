// The Hugging Face hub, through hf. Each index is a folder of one repository.
#include <set>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "hub/hub_settings.hpp"
#include "publish/host.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

constexpr const char* kInstallHf =
    "install a recent huggingface_hub, and log in with 'hf auth login'";
constexpr const char* kIndexRepository = "imf-index";

class HubHost final : public Host {
 public:
  HubHost(std::string owner, Progress progress, std::vector<std::string>& warnings)
      : owner_(std::move(owner)), progress_(std::move(progress)) {
    // The hub tells a stranger that a private repository does not exist.
    const Json login = parse_json(
        output_of(hf("reading", {"auth", "whoami", "--format", "json"}), owner_, "hf auth whoami",
                  "log in with 'hf auth login', or upgrade huggingface_hub if hf lacks that flag"),
        "hf auth whoami");
    const std::string user = text_member(login, "user");
    const std::string owners =
        ascii_lower(fmt::format(",{},{},", user, text_member(login, "orgs")));
    if (owners.find("," + ascii_lower(owner_) + ",") == std::string::npos) {
      warnings.push_back(fmt::format("hf is logged in as {}, who is not listed as a member of {}",
                                     excerpt(user), owner_));
    }
  }

  [[nodiscard]] HostLayout layout() const override {
    return {.is_by_key = true, .takes_parts = false};
  }

  [[nodiscard]] std::string url(const std::string& release,
                                const std::string& file) const override {
    return fmt::format("{}/{}/resolve/main/{}{}", endpoint_, repository_of(release),
                       folder_of(release), file);
  }

  std::vector<std::string> index_releases() override {
    std::set<std::string> folders;
    for (const auto& [path, file] : files_of(std::string(kIndexReleasePrefix)))
      folders.insert(path.substr(0, path.find('/')));
    return {folders.begin(), folders.end()};
  }

  HostedRelease look(const std::string& name) override {
    HostedRelease release{.name = name};
    const std::string folder = folder_of(name);
    for (const auto& [path, file] : files_of(name)) {
      if (path.starts_with(folder)) release.files[path.substr(folder.size())] = file;
    }
    release.exists = !release.files.empty();
    return release;
  }

  void download(const std::string& release, const std::string& file,
                const fs::path& folder) override {
    const std::string path = folder_of(release) + file, repository = repository_of(release);
    output_of(hf("download " + release, {"download", repository, path, "--local-dir", folder}),
              repository, "hf download");
    if (path != file) rename_file(folder / path, folder / file);
  }

  void upload(const HostedRelease& release, const fs::path& folder) override {
    const std::string repository = repository_of(release.name), inner = folder_of(release.name);
    listings_.erase(repository);
    output_of(hf("upload " + release.name,
                 {"upload", repository, folder, inner.empty() ? "." : release.name,
                  "--commit-message", "Publish " + release.name}),
              repository, "hf upload");
  }

  /// A commit is public at once, and the model card is one of its files.
  void finish(const HostedRelease& /*release*/, const std::string& /*notes*/) override {}

 private:
  using Files = std::map<std::string, HostedFile>;

  /// A model's key has a dot before its minor version, so none is taken for an index.
  static bool is_index(const std::string& release) {
    return release.starts_with(kIndexReleasePrefix) && release.find('.') == std::string::npos;
  }
  static std::string folder_of(const std::string& release) {
    return is_index(release) ? release + "/" : "";
  }
  [[nodiscard]] std::string repository_of(const std::string& release) const {
    return owner_ + "/" + (is_index(release) ? kIndexRepository : release);
  }

  const Files& files_of(const std::string& release) {
    const std::string repository = repository_of(release);
    if (const auto known = listings_.find(repository); known != listings_.end())
      return known->second;
    const ProgramResult result = hf(
        "reading " + repository, {"models", "ls", repository, "--recursive", "--format", "json"});
    const bool is_absent =
        !result.succeeded &&
        result.errors.find("'" + repository + "' not found") != std::string::npos;
    const std::string listing = is_absent ? "" : output_of(result, repository, "hf models ls");
    Files& files = listings_[repository];
    if (trim(listing).empty()) return files;
    for (const Json& file : parse_json(listing, repository)) {
      if (member(file, "blob_id").is_null()) continue;  // This is a folder.
      files[text_member(file, "path")] = {.sha256 = text_member(member(file, "lfs"), "sha256"),
                                          .git_blob = text_member(file, "blob_id")};
    }
    return files;
  }

  [[nodiscard]] ProgramResult hf(const std::string& stage, std::vector<std::string> words) const {
    Meter meter(progress_, "hub: " + stage, 0);
    words.insert(words.begin(), "hf");
    return run_program(words, kInstallHf, meter);
  }

  std::string owner_, endpoint_ = HubSettings().endpoint;
  Progress progress_;
  std::map<std::string, Files> listings_;  // By repository.
};

}  // namespace

std::unique_ptr<Host> connect_to_hub(const std::string& owner, const Progress& progress,
                                     std::vector<std::string>& warnings) {
  return std::make_unique<HubHost>(owner, progress, warnings);
}

}  // namespace imf
