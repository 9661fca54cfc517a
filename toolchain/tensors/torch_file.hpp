#pragma once

#include <optional>

#include "archive/classes.hpp"
#include "base/file.hpp"
#include "tensors/stored_tensor.hpp"

namespace imf {

struct TorchFile {
  /// Those of several modules that are saved side by side, `encoder` among them, have their
  /// module's key and a dot before their names.
  StoredTensors tensors;
  std::optional<Classes> classes{};  ///< What is under that key. None, if it is no list of strings.
};

/// Reads what torch.save wrote, as a zip or in the form from before PyTorch 1.6.
TorchFile read_torch_save(const fs::path& path);

}  // namespace imf
