#pragma once

#include <string>
#include <vector>

#include "system/paths.hpp"

namespace imf {

/// Remembers when files were last written.
class WatchedFiles {
 public:
  explicit WatchedFiles(std::vector<fs::path> files = {});

  /// `name` is for the error.
  void require_unchanged(const std::string& name) const;

 private:
  [[nodiscard]] std::vector<fs::file_time_type> write_times() const;

  std::vector<fs::path> files_;
  std::vector<fs::file_time_type> times_;
};

}  // namespace imf
