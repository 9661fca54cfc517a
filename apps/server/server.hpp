// `imf serve`, from its options to a listening port.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "server/service.hpp"

namespace imf::server {

struct Options {
  std::vector<std::string> models{};  ///< Zips, or ids from the index.
  std::string host = "127.0.0.1";
  int port = 8000;
  std::filesystem::path key_file{};
  std::string key{};  ///< Empty, with no `key_file`: $IMF_API_KEY.
  ModelOptions load{};
};

class Server {
 public:
  /// Binds the port, and loads the models. `log` hears of failures, on any thread.
  Server(const Options& options, std::function<void(const std::string&)> log);

  [[nodiscard]] std::string url() const { return http_.url(); }
  [[nodiscard]] const std::vector<ServedModel>& models() const { return models_; }
  /// Those of all its models.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  /// Returns once `should_stop`, and the requests that have begun are answered.
  void run(const std::function<bool()>& should_stop);

 private:
  std::string key_;
  HttpServer http_;
  std::vector<ServedModel> models_;
  std::vector<std::string> warnings_;
  Service service_;
};

}  // namespace imf::server
