#pragma once

#include "checkpoint/stored_tensor.hpp"
#include "os/file.hpp"

namespace imf {

/// Reads the header, and checks that every tensor lies within the file.
StoredTensors read_safetensors(const fs::path& path);

}  // namespace imf
