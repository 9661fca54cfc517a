// The routes of `imf serve`.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "imf/model.hpp"
#include "server/http.hpp"

namespace imf::server {

struct ServedModel {
  std::string name;  ///< What clients ask for.
  Model model;
};

class Service {
 public:
  /// `key` may be empty. `log` hears of failures, and never of a client's text.
  Service(std::vector<ServedModel> models, std::string key,
          std::function<void(const std::string&)> log);

  /// Safe on any number of threads. Throws Refusal.
  Response answer(const Request& request);

 private:
  [[nodiscard]] std::vector<std::string> names() const;
  Response infer(const Request& request);

  std::vector<ServedModel> models_;
  std::string key_;
  std::function<void(const std::string&)> log_;
  std::atomic<std::size_t> requests_ = 0;
};

}  // namespace imf::server
