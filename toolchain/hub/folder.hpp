// Where a checkpoint's files are: a local folder, or a hub repository behind its cache.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "imf/common.hpp"

namespace imf {

class Folder {
 public:
  explicit Folder(std::string name) : name_(std::move(name)) {}
  virtual ~Folder() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Whether the file exists, without downloading it.
  virtual bool has(const std::string& file) = 0;
  /// The local path of the file, downloaded if need be. Empty if there is no such file.
  std::optional<fs::path> use(const std::string& file);
  /// Throws if a needed file may exist after all, but is out of reach.
  virtual void explain_absence(const std::string& /*file*/) const {}
  /// Every path that `use` has returned.
  [[nodiscard]] const std::vector<fs::path>& used() const { return used_; }

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 protected:
  void warn(std::string warning) { warnings_.push_back(std::move(warning)); }

 private:
  virtual fs::path fetch(const std::string& file) = 0;

  std::string name_;
  std::vector<fs::path> used_;
  std::vector<std::string> warnings_;
};

/// Whether `location` names a hub repository, and is no path or mistyped path under `from`.
bool is_hub_name(const std::string& location, const fs::path& from = {});

std::unique_ptr<Folder> open_folder(const std::string& root, const std::string& revision,
                                    const fs::path& subfolder, const Progress& progress);

}  // namespace imf
