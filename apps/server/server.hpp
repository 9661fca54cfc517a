// `imf serve`, from its options to a listening port.
#pragma once

#include <atomic>

#include "server/access_log.hpp"
#include "server/service.hpp"

namespace imf::server {

class Server {
 public:
  /// Binds the port, and loads the models.
  Server(const Options& options, const Log& log);

  [[nodiscard]] std::string url() const { return http_.url(); }
  [[nodiscard]] std::vector<ServedModel> models() const { return models_.all(); }
  /// Returns the warnings of all its models.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// Returns once `should_stop` is true and the requests that have begun are answered.
  void run(const std::function<bool()>& should_stop);
  /// Reopens the access log, and then acts as `ServedModels::reload`. It may be called during
  /// `run`, on another thread.
  bool reload(const Progress& progress);

 private:
  Response answer(Request& request);

  Log log_;
  Access access_;
  AccessLog access_log_;
  HttpServer http_;
  ServedModels models_;
  Service service_;
  std::atomic<int> releases_due_ = 0;
};

}  // namespace imf::server
