// The models that are served, their names, and their reloading.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "server/options.hpp"

namespace imf::server {

struct ServedModel {
  std::string name;  ///< What clients ask for. A reload does not change it.
  Model model;
  std::string stamp;  ///< Its zip's `file_stamp`. Empty for a model from the index.
  std::size_t reloads = 0, failed_reloads = 0;
};

/// It is thread-safe.
class ServedModels {
 public:
  explicit ServedModels(const Options& options);

  /// Returns a copy, which keeps its models alive.
  [[nodiscard]] std::vector<ServedModel> all() const;
  /// Throws Refusal unless the name picks out exactly one model. With no name, only one may be
  /// served.
  [[nodiscard]] ServedModel find(const std::optional<std::string>& name) const;
  /// Loads each zip that has changed, and only then replaces the old model. Returns whether every
  /// changed zip was loaded. `progress` may throw to cancel.
  bool reload(const Log& log, const Progress& progress);

 private:
  const std::vector<std::string> given_;
  ModelOptions load_;
  mutable std::mutex mutex_;
  std::mutex reloading_;
  std::vector<ServedModel> models_;
};

std::vector<std::string> names_of(const std::vector<ServedModel>& models);

}  // namespace imf::server
