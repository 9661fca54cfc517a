#include "calibrate/stored_weights.hpp"

namespace imf {

std::vector<StoredWeights> stored_weights(const Layout& layout) {
  std::vector<StoredWeights> all;
  bool is_in_decoder = false;
  const auto add = [&](const TensorSpec& spec, WeightRole role) {
    all.push_back({MatrixSpec::of(spec), {spec}, role, is_in_decoder});
  };
  for (const StackLayout* stack : {&layout.encoder, &layout.decoder}) {
    if (stack->layers.empty()) continue;
    is_in_decoder = stack == &layout.decoder;
    add(stack->embedding, WeightRole::embedding);
    for (const auto& [self, bias, cross, dense] : stack->layers) {
      all.push_back(
          {MatrixSpec::of(self), {self.q, self.k, self.v}, WeightRole::attention, is_in_decoder});
      add(self.o, WeightRole::attention);
      if (cross) {
        for (const TensorSpec& spec : {cross->q, cross->k, cross->v, cross->o})
          add(spec, WeightRole::attention);
      }
      add(dense.activated, WeightRole::feed_forward);
      if (dense.up) add(*dense.up, WeightRole::feed_forward);
      add(dense.down, WeightRole::feed_forward);
    }
  }
  add(layout.head, WeightRole::head);
  return all;
}

}  // namespace imf
