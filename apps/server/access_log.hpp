// One line of JSON for each request.
#pragma once

#include <cstdio>
#include <memory>
#include <mutex>

#include "server/options.hpp"
#include "server/outcome.hpp"

namespace imf::server {

/// It is thread-safe.
class AccessLog {
 public:
  /// With an empty path, it writes nothing. Throws UsageError or IoError for a bad one.
  AccessLog(const Options& options, Log log);

  /// A line that cannot be written is lost, since that must not stop the service.
  void write(const Outcome& outcome);
  /// Reopens the path after the file was moved away, as logrotate does. If that fails, the old file
  /// stays in use.
  void reopen();

 private:
  void open();

  const std::filesystem::path path_;
  const Log log_;
  std::mutex mutex_;
  std::shared_ptr<std::FILE> file_;  ///< Only its descriptor is written to.
  std::size_t lost_lines_ = 0;
};

}  // namespace imf::server
