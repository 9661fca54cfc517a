// The numbers and choices that decide a T5's logits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json_fwd.hpp"

namespace imf {

enum class Activation : std::uint8_t { relu, gelu, gelu_tanh, silu };

std::string to_string(Activation activation);

struct Config {
  std::string family = "t5";
  std::int64_t vocab_size = 0, d_model = 0, d_ff = 0, d_kv = 0, num_heads = 0;
  std::int64_t num_layers = 0, num_decoder_layers = 0;
  std::int64_t num_buckets = 32, max_distance = 128;
  float epsilon = 1e-6F;
  Activation activation = Activation::relu;
  bool gated = false;

  // The checkpoint settles these from the config, its weights and the user's options.
  bool tied_head = false;
  bool scaled_output = false;
  int start_token = 0;
  bool input_eos = true;
  std::string prefix;
  std::vector<int> prefix_ids;
  /// The classes of a per-byte classifier, which replaces the decoder. 0 if there is no classifier.
  std::int64_t num_classes = 0;

  [[nodiscard]] std::int64_t d_inner() const { return num_heads * d_kv; }
  [[nodiscard]] bool has_bias_per_layer() const { return family == "umt5"; }
  [[nodiscard]] float output_scale() const;
};

/// All that a reader of the graphs needs to know, under transformers' names where it has them.
OrderedJson to_json(const Config& config);
/// Reverses `to_json`, except for `tied_head`. Empty if a value is missing, or is one that no
/// export writes.
std::optional<Config> config_from_record(const Json& record);

}  // namespace imf
