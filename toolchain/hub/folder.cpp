#include "hub/folder.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "hub/hub.hpp"
#include "system/paths.hpp"
#include "system/pattern.hpp"

namespace imf {
namespace {

class LocalFolder : public Folder {
 public:
  using Folder::Folder;

  // A dangling link counts, so that reading it reports the true fault.
  bool has(const std::string& file) override {
    std::error_code ignored;
    return fs::exists(fs::symlink_status(fetch(file), ignored));
  }

 private:
  fs::path fetch(const std::string& file) override { return fs::path(name()) / file; }
};

void refuse_training_folder(const std::string& location) {
  std::vector<std::string> steps;
  for (const fs::path& entry : list_folder(location)) {
    const std::string name = entry.filename();
    if (name.starts_with("checkpoint-") && is_folder(entry)) steps.push_back(name);
  }
  if (steps.empty()) return;
  std::ranges::sort(steps, {},
                    [](const std::string& name) { return std::pair(name.size(), name); });
  refuse(location, "is a training folder with no model of its own; export one of: {}",
         fmt::join(steps, ", "));
}

}  // namespace

std::optional<fs::path> Folder::use(const std::string& file) {
  if (!has(file)) return std::nullopt;
  fs::path path = fetch(file);
  if (std::ranges::count(used_, path) == 0) used_.push_back(path);
  return path;
}

bool is_hub_name(const std::string& location, const fs::path& from) {
  static const Pattern repository(R"(\w[\w.-]*/\w[\w.-]*)");
  return repository.matches(location) && !is_folder(from / location.substr(0, location.find('/')));
}

std::unique_ptr<Folder> open_folder(const std::string& root, const std::string& revision,
                                    const fs::path& subfolder, const Progress& progress) {
  if (subfolder.is_absolute() || std::ranges::count(subfolder, fs::path("..")) > 0)
    throw UsageError("`subfolder` must be a path inside the repository or the folder");
  if (is_hub_name(root)) return open_hub(root, revision, subfolder, progress);
  const std::string location = subfolder.empty() ? root : (root / subfolder).string();
  if (is_file(location)) refuse(location, "is a file; name the folder that holds config.json");
  if (!is_folder(location)) {
    refuse(location, "no such folder; name a checkpoint's folder, or ORG/NAME on the hub");
  }
  if (!revision.empty()) {
    throw UsageError(fmt::format("`revision` is for hub names, but {} is a folder", location));
  }
  auto folder = std::make_unique<LocalFolder>(location);
  if (!folder->has("config.json") && !folder->has("adapter_config.json")) {
    refuse_training_folder(location);
  }
  return folder;
}

}  // namespace imf
