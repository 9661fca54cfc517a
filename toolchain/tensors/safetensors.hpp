#pragma once

#include "base/file.hpp"
#include "tensors/stored_tensor.hpp"

namespace imf {

/// Reads the header, and checks that every tensor lies within the file.
StoredTensors read_safetensors(const fs::path& path);

}  // namespace imf
