// Finding a folder's weight files, and the tensors in them by transformers' names.
#pragma once

#include <string>
#include <vector>

#include "archive/classes.hpp"
#include "hub/folder.hpp"
#include "tensors/stored_tensor.hpp"

namespace imf {

struct WeightFiles {
  std::string form;
  StoredTensors tensors;  ///< Without the prefixes that wrappers add.
  std::optional<Classes> classes{};
};

/// Strips the prefixes that torch.compile, DataParallel and PEFT put before a tensor's name.
std::string without_prefixes(std::string name);

/// Reads one file, and leaves its tensors' names as they are.
WeightFiles read_weight_file(const fs::path& path);
bool has_model_weights(Folder& folder);
WeightFiles read_model_weights(Folder& folder);
/// Reads a file that a trainer saved, with no folder around it.
WeightFiles read_lone_weights(const fs::path& path, bool drop_tensors);
/// Throws if one of these tensors, which lie outside the model, may be a layer that its answers
/// need. The gate could not tell, since its reference would lack that layer too.
void refuse_further_tensors(const std::string& file, std::vector<std::string> names);
WeightFiles read_adapter_weights(Folder& folder);

}  // namespace imf
