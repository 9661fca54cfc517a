// What one client may take. docs/serving.md states these.
#pragma once

#include <cstddef>

namespace imf::server {

inline constexpr std::size_t kMaxBodyBytes = 1 << 20;
inline constexpr std::size_t kMaxHeadBytes = 1 << 20, kMaxHeaders = 100;
inline constexpr std::size_t kMaxInputs = 1000;
/// What the model gets at once, as in the service whose API this is.
inline constexpr std::size_t kMaxTextBytes = 4000;
inline constexpr int kMaxBeam = 16;
/// The cap that "auto" gives that many bytes.
inline constexpr int kMaxOutputTokens = 256 + 3 * kMaxTextBytes;

/// Requests that are decoding, or waiting for room in a pass.
inline constexpr std::size_t kMaxRequests = 128;
inline constexpr std::size_t kMaxConnections = 256;
/// For a request to arrive, and again for its response to be taken.
inline constexpr int kTransferSeconds = 10;
inline constexpr int kIdleSeconds = 5;

}  // namespace imf::server
