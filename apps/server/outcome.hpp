#pragma once

#include <string>

#include "imf/model.hpp"

namespace imf::server {

/// A request whose client left before the answer has this status, as in nginx.
inline constexpr int kClientLeft = 499;

/// What operators hear of one request. Nothing in it is spelled by the client, so it holds no text
/// and no key. What is unknown is empty.
struct Outcome {
  std::string client{}, method{}, route{}, model{};
  int status = 0;
  double seconds = 0;
  std::size_t inputs = 0, request_bytes = 0, response_bytes = 0;
  TokenCounts tokens{};
};

}  // namespace imf::server
