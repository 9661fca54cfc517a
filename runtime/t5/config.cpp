#include "t5/config.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/json.hpp"

namespace imf {
namespace {

constexpr std::array kActivationNames{"relu", "gelu", "gelu_new", "silu"};

bool is_plausible(const Config& config) {
  constexpr std::int64_t kLargestSize = 1 << 24, kMostLayers = 1 << 12;
  const auto is_size = [](std::int64_t size) { return size >= 1 && size <= kLargestSize; };
  const auto is_token = [&](int id) { return id >= 0 && id < config.vocab_size; };
  return std::ranges::all_of(std::array{config.vocab_size, config.d_model, config.d_ff, config.d_kv,
                                        config.num_heads, config.max_distance, config.num_layers,
                                        config.num_decoder_layers + config.num_classes},
                             is_size) &&
         is_size(config.d_inner()) &&
         std::min(config.num_decoder_layers, config.num_classes) == 0 &&
         std::max(config.num_layers, config.num_decoder_layers) <= kMostLayers &&
         is_token(config.start_token) && std::ranges::all_of(config.prefix_ids, is_token);
}

}  // namespace

std::string to_string(Activation activation) {
  return kActivationNames.at(static_cast<std::size_t>(activation));
}

float Config::output_scale() const {
  return scaled_output ? static_cast<float>(1 / std::sqrt(static_cast<double>(d_model))) : 1;
}

OrderedJson to_json(const Config& config) {
  OrderedJson json{{"model_type", config.family},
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
  if (config.num_classes > 0) json["num_classes"] = config.num_classes;
  return json;
}

std::optional<Config> config_from_record(const Json& record) try {
  const auto activation =
      std::ranges::find(kActivationNames, record.at("dense_act_fn").get<std::string>());
  Config config{.family = record.at("model_type"),
                .vocab_size = record.at("vocab_size"),
                .d_model = record.at("d_model"),
                .d_ff = record.at("d_ff"),
                .d_kv = record.at("d_kv"),
                .num_heads = record.at("num_heads"),
                .num_layers = record.at("num_layers"),
                .num_decoder_layers = record.at("num_decoder_layers"),
                .num_buckets = record.at("relative_attention_num_buckets"),
                .max_distance = record.at("relative_attention_max_distance"),
                .epsilon = record.at("layer_norm_epsilon"),
                .activation = static_cast<Activation>(activation - kActivationNames.begin()),
                .gated = record.at("is_gated_act"),
                .scaled_output = record.at("scale_decoder_outputs"),
                .start_token = record.at("decoder_start_token_id"),
                .input_eos = record.at("input_eos"),
                .prefix = record.at("prefix"),
                .prefix_ids = record.at("prefix_ids"),
                .num_classes = record.value("num_classes", std::int64_t{0})};
  if (activation == kActivationNames.end() || !is_plausible(config)) return std::nullopt;
  return config;
} catch (const Json::exception&) {
  return std::nullopt;
}

}  // namespace imf
