// Whether a model was trained on the UTF-8 bytes that IMF runtimes feed it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checkpoint/tokenizer.hpp"
#include "t5/config.hpp"

namespace imf {

/// The folder's tokenizer; empty if it has none, or if `assume_bytes` sets it aside. Refuses one
/// that is not known to be bytes. `config` is config.json.
std::optional<Tokenizer> read_byte_tokenizer(Folder& folder, const Json& config, bool assume_bytes);

/// Throws unless the encoder can take the prefix. `name` is for errors.
Tokens encode_prefix(const std::string& prefix, const Tokenizer& tokenizer, const Config& config,
                     const std::string& name);

/// Names the ids that no runtime can feed or write. Empty if there are none, or if the prefix shows
/// that their owner knows.
std::string added_tokens_warning(const Tokenizer& tokenizer, const Config& config);

}  // namespace imf
