#pragma once

#include "checkpoint/stored_tensor.hpp"
#include "os/file.hpp"

namespace imf {

/// Reads the state dict that torch.save wrote, as a zip or in the form from before PyTorch 1.6.
StoredTensors read_torch_file(const fs::path& path);

}  // namespace imf
