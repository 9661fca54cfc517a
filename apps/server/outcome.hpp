#pragma once

#include <string>

#include "imf/model.hpp"

namespace imf::server {

/// A request whose client left before the answer has this status, as in nginx.
inline constexpr int kClientLeft = 499;

/// What the log and the metrics record of one request. No field holds the client's own bytes, so
/// none can leak a text or a key. Unknown fields are empty.
struct Outcome {
  std::string client{}, method{}, route{}, model{};
  int status = 0;
  double seconds = 0;
  std::size_t inputs = 0, request_bytes = 0, response_bytes = 0;
  TokenCounts tokens{};
};

}  // namespace imf::server
