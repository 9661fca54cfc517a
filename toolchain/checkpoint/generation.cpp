#include "checkpoint/generation.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "checkpoint/config_file.hpp"
#include "serial/json_file.hpp"
#include "t5/tokens.hpp"

namespace imf {
namespace {

constexpr const char* kGenerationFile = "generation_config.json";

// These two tables give each setting with the value at which it does nothing.

/// An end token that is forced at the cap changes no output that ends by itself. The minimum length
/// counts the start token.
const Json& token_settings() {
  static const Json settings{{"bad_words_ids", nullptr},
                             {"begin_suppress_tokens", nullptr},
                             {"constraints", nullptr},
                             {"eos_token_id", kEndToken},
                             {"force_words_ids", nullptr},
                             {"forced_bos_token_id", nullptr},
                             {"forced_decoder_ids", nullptr},
                             {"forced_eos_token_id", kEndToken},
                             {"min_length", 1},
                             {"min_new_tokens", 0},
                             {"sequence_bias", nullptr},
                             {"stop_strings", nullptr},
                             {"suppress_tokens", nullptr}};
  return settings;
}

/// Settings that only tune sampling are left out, since do_sample stands for them.
const Json& search_settings() {
  static const Json settings{{"diversity_penalty", 0},
                             {"do_sample", false},
                             {"dola_layers", nullptr},
                             {"encoder_no_repeat_ngram_size", 0},
                             {"encoder_repetition_penalty", 1},
                             {"exponential_decay_length_penalty", nullptr},
                             {"guidance_scale", 1},
                             {"length_penalty", 1},
                             {"no_repeat_ngram_size", 0},
                             {"num_beam_groups", 1},
                             {"num_beams", 1},
                             {"penalty_alpha", 0},
                             {"repetition_penalty", 1},
                             {"watermarking_config", nullptr}};
  return settings;
}

/// Lists the settings that have an effect, with their values. The list is empty if none has.
std::string settings_in_force(const Json& settings, const Json& generation, const Json& config) {
  std::vector<std::string> found;
  for (const auto& [key, neutral] : settings.items()) {
    const Json& value = member(generation.contains(key) ? generation : config, key);
    if (value.empty() || value == neutral || value == Json::array({neutral}) ||
        (key == "min_length" && value == 0))
      continue;
    found.push_back(fmt::format("{} {}", key, excerpt(dump_json(value))));
  }
  return fmt::to_string(fmt::join(found, ", "));
}

}  // namespace

int settle_start_token(Folder& folder, const Json& config, const std::string& config_name) {
  const std::optional<int> trained = parse_start_token(config, config_name);
  const std::optional<fs::path> path = folder.use(kGenerationFile);
  if (!path) return trained.value_or(0);
  const Json generation = read_json_object(*path);
  const std::optional<int> generating = parse_start_token(generation, *path);
  // A generation config that was merely derived from the config goes stale when the config is
  // edited.
  const bool is_derived = member(generation, "_from_model_config") == true;
  if (trained && generating && trained != generating && !is_derived) {
    refuse(config_name,
           "is ambiguous: decoder_start_token_id is {} here and {} in "
           "generation_config.json; settle it with `start_token`",
           *trained, *generating);
  }
  return trained.value_or(generating.value_or(0));
}

void check_generation_settings(Folder& folder, const Json& config,
                               std::vector<std::string>& warnings) {
  const std::optional<fs::path> path = folder.use(kGenerationFile);
  const Json generation = path ? read_json_object(*path) : Json();
  if (const std::string lost = settings_in_force(token_settings(), generation, config);
      !lost.empty()) {
    refuse(folder.name(),
           "its generation settings force, suppress or end on tokens ({}), but IMF runtimes decode "
           "greedily until id 1, and would answer otherwise than transformers; if the model is "
           "right without them, pass `assume_greedy=true`",
           lost);
  }
  const std::string lost = settings_in_force(search_settings(), generation, config);
  if (lost.empty()) return;
  const std::string warning = fmt::format(
      "{}: no IMF runtime applies its generation settings ({}); they decode greedily, "
      "so check that the model is good without them",
      folder.name(), lost);
  // An adapter and its base may share a folder.
  if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
}

}  // namespace imf
