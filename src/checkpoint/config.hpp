// config.json, as the numbers and choices that decide a T5's logits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/json.hpp"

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

  [[nodiscard]] std::int64_t d_inner() const { return num_heads * d_kv; }
  [[nodiscard]] bool has_bias_per_layer() const { return family == "umt5"; }
  [[nodiscard]] float output_scale() const;
};

/// What a config says about the output head. The stored tensors have the last word.
struct HeadClaim {
  bool tied = true;
  /// Whether a stored head that differs from the embedding is used in spite of `tied`.
  bool stored_head_wins = false;
  /// Empty when transformers 4 and 5 would disagree.
  std::optional<bool> scaled;
};

/// All that a reader of the graphs needs to know, under transformers' names where it has them.
OrderedJson to_json(const Config& config);

/// Applies transformers' defaults, and refuses anything but a byte-level T5. `name` is for errors.
Config parse_config(const Json& json, const std::string& name);
HeadClaim parse_head_claim(const Json& json, const std::string& name);
/// decoder_start_token_id, if it is given.
std::optional<int> parse_start_token(const Json& json, const std::string& name);
/// A boolean member; `fallback` when it is absent or null.
bool parse_flag(const Json& json, const std::string& key, bool fallback, const std::string& name);

}  // namespace imf
