#include "checkpoint/config_file.hpp"

#include <cmath>
#include <map>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "t5/tokens.hpp"

namespace imf {
namespace {

constexpr std::int64_t kMaxVocabulary = 1024;
constexpr std::string_view kSupported = "imf exports byte-level t5, mt5 and umt5 models only";

std::int64_t parse_integer(const Json& json, const std::string& key, std::int64_t fallback,
                           std::int64_t least, std::int64_t most, const std::string& name) {
  const Json& value = member(json, key);
  if (value.is_null()) return fallback;
  const double number = value.is_number() ? value.get<double>() : NAN;
  if (number != std::floor(number) || number < static_cast<double>(least) ||
      number > static_cast<double>(most)) {
    refuse(name, "{} is {}; it must be a whole number from {} to {}", key,
           excerpt(dump_json(value)), least, most);
  }
  return static_cast<std::int64_t>(number);
}

std::string architecture_of(const Json& json) {
  const Json& list = member(json, "architectures");
  return list.is_array() && !list.empty() && list[0].is_string() ? list[0].get<std::string>() : "";
}

std::string parse_family(const Json& json, const std::string& name) {
  const std::string architecture = architecture_of(json);
  std::string family = text_member(json, "model_type");
  for (const auto& [prefix, type] : {std::pair{"T5", "t5"}, {"MT5", "mt5"}, {"UMT5", "umt5"}}) {
    if (family.empty() && architecture.starts_with(prefix)) family = type;
  }
  if (family == "mrt5" || architecture.starts_with("MrT5") || json.contains("deletion_type") ||
      json.contains("delete_gate_layer")) {
    refuse(name, "is a MrT5 model, which deletes tokens inside its encoder; {}", kSupported);
  }
  if (family.empty()) refuse(name, "has no model_type; add \"model_type\": \"t5\" if it is a ByT5");
  if (family != "t5" && family != "mt5" && family != "umt5") {
    refuse(name, "is a {} model{}; {}", excerpt(family),
           architecture.empty() ? "" : " (" + excerpt(architecture) + ")", kSupported);
  }
  return family;
}

void require_decoder(const Json& json, const std::string& name) {
  const std::string architecture = architecture_of(json);
  if (architecture.ends_with("EncoderModel") ||
      !parse_flag(json, "is_encoder_decoder", true, name)) {
    refuse(name,
           "is an encoder-only model; export the checkpoint that has the decoder too, or a plane "
           "model with its plane_emb and head");
  }
  if (architecture.ends_with("Classification") || architecture.ends_with("QuestionAnswering")) {
    refuse(name, "is a {}, which generates no text; export a ForConditionalGeneration checkpoint",
           excerpt(architecture));
  }
}

void parse_feed_forward(const Json& json, const std::string& name, Config& config) {
  std::string kind = config.family == "t5" ? "relu" : "gated-gelu";
  std::string function;
  for (const auto& [key, text] :
       {std::pair{"feed_forward_proj", &kind}, {"dense_act_fn", &function}}) {
    const Json& value = member(json, key);
    if (!value.is_null() && !value.is_string()) refuse(name, "{} must be a string", key);
    if (value.is_string()) *text = value.get<std::string>();
  }
  const bool is_gated = kind.starts_with("gated-");
  if (function.empty()) {
    function = kind == "gated-gelu" ? "gelu_new" : kind.substr(is_gated ? 6 : 0);
  }
  config.gated = parse_flag(json, "is_gated_act", is_gated, name);

  using enum Activation;
  static const std::map<std::string, Activation> known{
      {"relu", relu},           {"gelu", gelu},
      {"gelu_python", gelu},    {"gelu_new", gelu_tanh},
      {"gelu_fast", gelu_tanh}, {"gelu_accurate", gelu_tanh},
      {"silu", silu},           {"gelu_pytorch_tanh", gelu_tanh},
      {"swish", silu},          {"gelu_python_tanh", gelu_tanh}};
  if (!known.contains(function)) {
    refuse(name, "the activation '{}' is not supported; imf exports relu, gelu, gelu_new and silu",
           excerpt(function));
  }
  config.activation = known.at(function);
}

void require_byte_ids(const Json& json, const std::string& name, std::int64_t vocab_size) {
  if (vocab_size > kMaxVocabulary) {
    refuse(name,
           "is a subword model with a vocabulary of {}, but IMF runtimes feed UTF-8 bytes; "
           "train from a byte-level model such as ByT5",
           vocab_size);
  }
  if (vocab_size < kByteVocabulary) {
    refuse(name, "has a vocabulary of {}, too small for 3 special ids and 256 bytes; {}",
           vocab_size, kSupported);
  }
  for (const auto& [key, id] :
       {std::pair{"pad_token_id", kPadToken}, {"eos_token_id", kEndToken}}) {
    const Json& value = member(json, key);
    if (!value.is_null() && value != id && value != Json::array({id})) {
      refuse(name, "{} is {}, but IMF runtimes use {}; train with ByT5's ids", key,
             excerpt(dump_json(value)), id);
    }
  }
}

}  // namespace

bool parse_flag(const Json& json, const std::string& key, bool fallback, const std::string& name) {
  const Json& value = member(json, key);
  if (value.is_null()) return fallback;
  if (!value.is_boolean()) {
    refuse(name, "{} is {}; it must be true or false", key, excerpt(dump_json(value)));
  }
  return value.get<bool>();
}

Config parse_config(const Json& json, const std::string& name) {
  parse_family(json, name);
  require_decoder(json, name);
  return parse_backbone_config(json, name);
}

Config parse_backbone_config(const Json& json, const std::string& name) {
  Config config;
  config.family = parse_family(json, name);
  const bool is_t5 = config.family == "t5";
  const auto size = [&](const char* key, std::int64_t fallback, std::int64_t most) {
    return parse_integer(json, key, fallback, 1, most, name);
  };
  config.vocab_size = size("vocab_size", is_t5 ? 32128 : 250112, INT32_MAX);
  require_byte_ids(json, name, config.vocab_size);
  // transformers lets the generic names override T5's own.
  config.d_model = size("hidden_size", size("d_model", 512, 8192), 8192);
  config.d_kv = size("head_dim", size("d_kv", 64, 512), 512);
  config.num_heads = size("num_attention_heads", size("num_heads", is_t5 ? 8 : 6, 128), 128);
  config.d_ff = size("d_ff", is_t5 ? 2048 : 1024, 32768);
  config.num_layers = size("num_layers", is_t5 ? 6 : 8, 128);
  config.num_decoder_layers = size("num_decoder_layers", config.num_layers, 128);
  config.num_layers = size("num_hidden_layers", config.num_layers, 128);
  config.num_buckets = parse_integer(json, "relative_attention_num_buckets", 32, 4, 4096, name);
  config.max_distance = size("relative_attention_max_distance", 128, 16384);
  if (config.max_distance <= config.num_buckets / 2) {
    refuse(name, "relative_attention_max_distance must be more than half of the {} buckets",
           config.num_buckets);
  }
  if (const Json& epsilon = member(json, "layer_norm_epsilon"); !epsilon.is_null()) {
    if (!epsilon.is_number() || epsilon < 1e-30 || epsilon > 1) {
      refuse(name, "layer_norm_epsilon must be a number from 1e-30 to 1");
    }
    config.epsilon = epsilon.get<float>();
  }
  parse_feed_forward(json, name, config);
  return config;
}

HeadClaim parse_head_claim(const Json& json, const std::string& name) {
  const std::string family = parse_family(json, name);
  const bool tied = parse_flag(json, "tie_word_embeddings", family != "mt5", name);

  // transformers 4 scales exactly when it ties. transformers 5 says "tied" of every model.
  const bool scaled_by_4 = tied;
  const bool scaled_by_5 =
      family != "mt5" && parse_flag(json, "scale_decoder_outputs", tied || family == "umt5", name);
  const std::string version = text_member(json, "transformers_version");
  const bool is_old = version.size() > 1 && version[0] < '5' && version[1] == '.';
  const bool has_new_key = json.contains("scale_decoder_outputs");
  const bool is_new = !is_old && (!version.empty() || has_new_key);

  HeadClaim claim{.tied = tied, .stored_head_wins = is_new, .scaled = std::nullopt};
  if (is_new) {
    claim.scaled = scaled_by_5;
  } else if (scaled_by_4 == scaled_by_5 || (!has_new_key && (is_old || !tied))) {
    claim.scaled = scaled_by_4;
  }
  return claim;
}

std::optional<int> parse_start_token(const Json& json, const std::string& name) {
  const std::int64_t id =
      parse_integer(json, "decoder_start_token_id", -1, 0, kMaxVocabulary - 1, name);
  return id < 0 ? std::nullopt : std::optional(static_cast<int>(id));
}

}  // namespace imf
