#pragma once

#include "base/file.hpp"
#include "base/json_fwd.hpp"

namespace imf {

inline constexpr std::size_t kMaxJsonBytes = 8 << 20;

/// Reads a file that holds one JSON object.
Json read_json_object(const fs::path& path);

}  // namespace imf
