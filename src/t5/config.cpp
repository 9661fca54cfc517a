#include "t5/config.hpp"

#include <array>
#include <cmath>

#include "support/json.hpp"

namespace imf {

std::string to_string(Activation activation) {
  constexpr std::array kNames{"relu", "gelu", "gelu_new", "silu"};
  return kNames.at(static_cast<std::size_t>(activation));
}

float Config::output_scale() const {
  return scaled_output ? static_cast<float>(1 / std::sqrt(static_cast<double>(d_model))) : 1;
}

OrderedJson to_json(const Config& config) {
  return {{"model_type", config.family},
          {"vocab_size", config.vocab_size},
          {"d_model", config.d_model},
          {"d_ff", config.d_ff},
          {"d_kv", config.d_kv},
          {"num_heads", config.num_heads},
          {"num_layers", config.num_layers},
          {"num_decoder_layers", config.num_decoder_layers},
          {"relative_attention_num_buckets", config.num_buckets},
          {"relative_attention_max_distance", config.max_distance},
          {"layer_norm_epsilon", config.epsilon},
          {"dense_act_fn", to_string(config.activation)},
          {"is_gated_act", config.gated},
          {"scale_decoder_outputs", config.scaled_output},
          {"decoder_start_token_id", config.start_token},
          {"input_eos", config.input_eos},
          {"prefix", config.prefix},
          {"prefix_ids", config.prefix_ids}};
}

}  // namespace imf
