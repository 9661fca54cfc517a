// The limits on what one client may use. docs/reference/http.md lists them.
#pragma once

#include <cstddef>

namespace imf::server {

inline constexpr std::size_t kMaxBodyBytes = 1 << 20;
inline constexpr std::size_t kMaxHeadBytes = 1 << 20, kMaxHeaders = 100;
inline constexpr std::size_t kMaxInputs = 1000;
/// The most text that the model gets at once, as in the service whose API this server implements.
inline constexpr std::size_t kMaxTextBytes = 4000;
inline constexpr int kMaxBeam = 16;
/// The cap that "auto" gives a text of kMaxTextBytes.
inline constexpr int kMaxOutputTokens = 256 + 3 * kMaxTextBytes;

/// The most requests that may be decoding, or waiting for room in a batch.
inline constexpr std::size_t kMaxRequests = 128;
inline constexpr std::size_t kMaxConnections = 256;
/// The time allowed for a request to arrive, and again for its response to be read.
inline constexpr int kTransferSeconds = 10;
inline constexpr int kIdleSeconds = 5;

}  // namespace imf::server
