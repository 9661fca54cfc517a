#include "checkpoint/generation.hpp"

#include "checkpoint/config_file.hpp"
#include "format/tokens.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"

namespace imf {
namespace {

constexpr const char* kGenerationFile = "generation_config.json";

/// Each setting, with the value at which it does nothing. Those that only tune sampling are left
/// out, since do_sample stands for them.
const Json& neutral_settings() {
  static const Json settings{{"bad_words_ids", nullptr},
                             {"begin_suppress_tokens", nullptr},
                             {"constraints", nullptr},
                             {"diversity_penalty", 0},
                             {"do_sample", false},
                             {"dola_layers", nullptr},
                             {"encoder_no_repeat_ngram_size", 0},
                             {"encoder_repetition_penalty", 1},
                             {"eos_token_id", kEndToken},
                             {"exponential_decay_length_penalty", nullptr},
                             {"force_words_ids", nullptr},
                             {"forced_bos_token_id", nullptr},
                             {"forced_decoder_ids", nullptr},
                             {"forced_eos_token_id", nullptr},
                             {"guidance_scale", 1},
                             {"length_penalty", 1},
                             {"min_length", 0},
                             {"min_new_tokens", 0},
                             {"no_repeat_ngram_size", 0},
                             {"num_beam_groups", 1},
                             {"num_beams", 1},
                             {"penalty_alpha", 0},
                             {"repetition_penalty", 1},
                             {"sequence_bias", nullptr},
                             {"stop_strings", nullptr},
                             {"suppress_tokens", nullptr},
                             {"watermarking_config", nullptr}};
  return settings;
}

}  // namespace

int settle_start_token(Folder& folder, const Json& config, const std::string& config_name) {
  const std::optional<int> trained = parse_start_token(config, config_name);
  const std::optional<fs::path> path = folder.use(kGenerationFile);
  if (!path) return trained.value_or(0);
  const Json generation = read_json_object(*path);
  const std::optional<int> generating = parse_start_token(generation, *path);
  // One that was merely derived from the config goes stale when the config is edited.
  const bool is_derived = member(generation, "_from_model_config") == true;
  if (trained && generating && trained != generating && !is_derived) {
    refuse(config_name,
           "is ambiguous: decoder_start_token_id is {} here and {} in "
           "generation_config.json; settle it with `start_token`",
           *trained, *generating);
  }
  return trained.value_or(generating.value_or(0));
}

void warn_of_generation_settings(Folder& folder, const Json& config,
                                 std::vector<std::string>& warnings) {
  const std::optional<fs::path> path = folder.use(kGenerationFile);
  const Json generation = path ? read_json_object(*path) : Json();
  std::vector<std::string> lost;
  for (const auto& [key, neutral] : neutral_settings().items()) {
    const Json& value = member(generation.contains(key) ? generation : config, key);
    if (value.empty() || value == neutral || value == Json::array({neutral})) continue;
    lost.push_back(fmt::format("{} {}", key, excerpt(dump_json(value))));
  }
  if (lost.empty()) return;
  warnings.push_back(fmt::format(
      "{}: no IMF runtime applies its generation settings ({}); they decode greedily until id 1, "
      "so check that the model is good without them",
      folder.name(), fmt::join(lost, ", ")));
}

}  // namespace imf
