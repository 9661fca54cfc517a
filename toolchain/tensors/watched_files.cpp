#include "tensors/watched_files.hpp"

#include "imf/common.hpp"

namespace imf {

WatchedFiles::WatchedFiles(std::vector<fs::path> files)
    : files_(std::move(files)), times_(write_times()) {}

std::vector<fs::file_time_type> WatchedFiles::write_times() const {
  std::vector<fs::file_time_type> times;
  times.reserve(files_.size());
  for (std::error_code gone; const fs::path& file : files_)
    times.push_back(fs::last_write_time(file, gone));
  return times;
}

void WatchedFiles::require_unchanged(const std::string& name) const {
  if (write_times() != times_) {
    throw IoError(name, "changed while it was being read; run again once it is saved");
  }
}

}  // namespace imf
