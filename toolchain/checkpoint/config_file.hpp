// Reading config.json as transformers does.
#pragma once

#include <optional>
#include <string>

#include "base/json_fwd.hpp"
#include "t5/config.hpp"

namespace imf {

/// What a config says about the output head. The stored tensors have the last word.
struct HeadClaim {
  bool tied = true;
  /// Whether a stored head that differs from the embedding is used in spite of `tied`.
  bool stored_head_wins = false;
  /// Empty when transformers 4 and 5 would disagree.
  std::optional<bool> scaled;
};

/// Applies transformers' defaults, and refuses anything but a byte-level T5. `name` is for errors.
Config parse_config(const Json& json, const std::string& name);
/// As `parse_config`, for a model of which only the encoder is used.
Config parse_backbone_config(const Json& json, const std::string& name);
HeadClaim parse_head_claim(const Json& json, const std::string& name);
/// decoder_start_token_id, if it is given.
std::optional<int> parse_start_token(const Json& json, const std::string& name);
/// A boolean member; `fallback` when it is absent or null.
bool parse_flag(const Json& json, const std::string& key, bool fallback, const std::string& name);

}  // namespace imf
