#pragma once

#include <optional>

#include "archive/classes.hpp"
#include "base/file.hpp"
#include "tensors/stored_tensor.hpp"

namespace imf {

struct TorchFile {
  /// If several modules are saved side by side, `encoder` among them, each tensor's name starts
  /// with its module's key and a dot.
  StoredTensors tensors;
  /// The list under the key "classes", if there is one. It is empty unless it holds only strings.
  std::optional<Classes> classes{};
};

/// Reads what torch.save wrote, as a zip or in the form from before PyTorch 1.6.
TorchFile read_torch_save(const fs::path& path);

}  // namespace imf
