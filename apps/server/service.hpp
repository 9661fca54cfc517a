// The routes of `imf serve`.
#pragma once

#include <atomic>

#include "server/access.hpp"
#include "server/metrics.hpp"

namespace imf::server {

class Service {
 public:
  /// `access` and `models` must outlive the service.
  Service(const Access& access, const ServedModels& models, Log log)
      : access_(access), models_(models), log_(std::move(log)) {}

  /// It is thread-safe. A refusal or a failure is returned as a response too.
  Response answer(Request& request, Outcome& outcome);

 private:
  Response route(Request& request, Outcome& outcome);
  [[nodiscard]] Response health(const Request& request) const;
  [[nodiscard]] Response list_models() const;
  Response infer(Request& request, Outcome& outcome);
  [[nodiscard]] Response with_usual_headers(Response response, const Request& request) const;

  const Access& access_;
  const ServedModels& models_;
  Log log_;
  Metrics metrics_;
  std::atomic<std::size_t> requests_ = 0;
};

}  // namespace imf::server
