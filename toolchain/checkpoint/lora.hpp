// PEFT LoRA adapters, merged into their base one tensor at a time.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json_fwd.hpp"
#include "t5/layout.hpp"
#include "tensors/stored_tensor.hpp"

namespace imf {

/// Throws for any adapter whose merge is not `W + s B A` on an unchanged base.
void require_plain_lora(const Json& config, const std::string& name);

class Adapter {
 public:
  /// `targets` are the tensors that may be adapted. `name` is the config's, for errors.
  Adapter(const Json& config, const std::string& name, StoredTensors tensors,
          const std::vector<TensorSpec>& targets);

  /// Turns the base's values into the adapted model's.
  void merge(const TensorSpec& spec, std::vector<float>& values) const;

 private:
  struct LowRank {
    StoredTensor a, b;
    float scale = 1;
    bool is_embedding = false;              // Then B A is the transpose of the update.
    std::optional<StoredTensor> magnitude;  // DoRA.
  };
  struct Change {
    std::optional<StoredTensor> replacement;
    std::optional<LowRank> low_rank;
  };

  static std::optional<LowRank> take_low_rank(const Json& config, const std::string& name,
                                              const TensorSpec& spec, StoredTensors& tensors);

  std::map<std::string, Change> changes_;
};

}  // namespace imf
