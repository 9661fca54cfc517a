// GitHub Releases, through gh. A release is a draft until all of its files are there.
#include <ranges>
#include <set>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "publish/host.hpp"
#include "system/atomic_file.hpp"
#include "system/paths.hpp"
#include "system/scratch.hpp"

namespace imf {
namespace {

constexpr const char* kInstallGh = "install GitHub's CLI, and log in with 'gh auth login'";

HostedFile asset_from(const Json& asset) {
  constexpr std::string_view kScheme = "sha256:";
  // GitHub has no digest for older assets, and older versions of gh do not pass it on.
  const std::string digest = text_member(asset, "digest");
  return {.sha256 = digest.starts_with(kScheme) ? digest.substr(kScheme.size()) : "",
          .is_broken = text_member(asset, "state") != "uploaded"};
}

class GitHubHost final : public Host {
 public:
  GitHubHost(std::string repository, Progress progress, std::vector<std::string>& warnings)
      : repository_(std::move(repository)), progress_(std::move(progress)) {
    const std::string path = "repos/" + repository_;
    const std::string fix = "check the name, and your login with 'gh auth status'";
    // Through tojson the answer is a string, which gh never colours.
    const Json about = parse_json(
        output_of(gh("reading", {"api", path, "--jq", "tojson"}), repository_, "gh api", fix),
        path);
    home_ = text_member(about, "html_url");
    if (member(about, "private") == true) {
      warnings.push_back(
          fmt::format("{} is private, so the runtimes cannot download its files until it is public",
                      repository_));
    }
    const std::string tags =
        output_of(gh("reading", {"api", path + "/releases?per_page=100", "--paginate", "--jq",
                                 ".[] | [.tag_name, .draft, .immutable] | tojson"}),
                  repository_, "gh api", fix);
    for (const auto line : std::views::split(tags, '\n')) {
      if (line.empty()) continue;
      const Json tag = parse_json({line.begin(), line.end()}, path);
      // A draft may have the tag of a published release, which then counts.
      is_draft_.emplace(tag.at(0), true).first->second &= tag.at(1) == true;
      if (tag.at(2) == true) immutable_.emplace(tag.at(0));
    }
  }

  [[nodiscard]] HostLayout layout() const override { return {}; }

  [[nodiscard]] std::string url(const std::string& release,
                                const std::string& file) const override {
    return fmt::format("{}/releases/download/{}/{}", home_, release, file);
  }

  std::vector<std::string> index_releases() override {
    std::vector<std::string> tags;
    for (const auto& [tag, is_draft] : is_draft_) {
      if (!is_draft) tags.push_back(tag);
    }
    return tags;
  }

  HostedRelease look(const std::string& tag) override {
    if (!is_draft_.contains(tag)) return {.name = tag};
    const Json found = parse_json(
        on_release("view", tag, {"--json", "isDraft,body,assets", "--jq", "tojson"}), tag);
    HostedRelease release{.name = tag,
                          .exists = true,
                          .is_draft = member(found, "isDraft") == true,
                          .is_immutable = immutable_.contains(tag),
                          .notes = text_member(found, "body")};
    for (const Json& asset : member(found, "assets"))
      release.files[text_member(asset, "name")] = asset_from(asset);
    return release;
  }

  void download(const std::string& tag, const std::string& file, const fs::path& folder) override {
    on_release("download", tag, {"--pattern", file, "--dir", folder});
  }

  void upload(const HostedRelease& release, const fs::path& folder) override {
    if (!release.exists) {
      on_release("create", release.name, {"--draft", "--title", release.name, "--notes", ""});
      is_draft_[release.name] = true;
    }
    // Without --clobber, gh refuses a name that someone else has taken since we looked.
    std::vector<std::string> added, replaced{"--clobber"};
    for (const fs::path& path : list_folder(folder))
      (release.files.contains(path.filename()) ? replaced : added).push_back(path);
    if (replaced.size() > 1) on_release("upload", release.name, replaced);
    if (!added.empty()) on_release("upload", release.name, added);
  }

  void finish(const HostedRelease& release, const std::string& notes) override {
    if (!release.is_draft && notes == release.notes) return;
    const ScratchFolder scratch;
    write_file(scratch.path() / "notes.md", notes);
    std::vector<std::string> flags{"--notes-file", scratch.path() / "notes.md"};
    // The repository's "latest" release may be its software, which scripts find under that name.
    if (release.is_draft) flags.insert(flags.end(), {"--draft=false", "--latest=false"});
    on_release("edit", release.name, flags);
  }

 private:
  [[nodiscard]] ProgramResult gh(const std::string& stage, std::vector<std::string> words) const {
    Meter meter(progress_, "GitHub: " + stage, 0);
    words.insert(words.begin(), "gh");
    return run_program(words, kInstallGh, meter);
  }

  std::string on_release(const std::string& verb, const std::string& tag,
                         std::vector<std::string> words) const {
    words.insert(words.begin(), {"release", verb, tag, "--repo", repository_});
    return output_of(gh(verb + " " + tag, words), repository_,
                     fmt::format("gh release {} {}", verb, tag));
  }

  std::string repository_, home_;
  Progress progress_;
  std::map<std::string, bool> is_draft_;  // By tag.
  std::set<std::string> immutable_;
};

}  // namespace

std::unique_ptr<Host> connect_to_github(const std::string& repository, const Progress& progress,
                                        std::vector<std::string>& warnings) {
  return std::make_unique<GitHubHost>(repository, progress, warnings);
}

}  // namespace imf
