// Whether a model was trained on the UTF-8 bytes that IMF runtimes feed it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checkpoint/tokenizer.hpp"
#include "t5/config.hpp"

namespace imf {

/// Returns the folder's tokenizer, or nothing if it has none or `assume_bytes` overrides it.
/// Refuses a tokenizer that is not known to be byte-level. `config` is config.json.
std::optional<Tokenizer> read_byte_tokenizer(Folder& folder, const Json& config, bool assume_bytes);

/// Throws unless the encoder can take the prefix. `name` is for errors.
Tokens encode_prefix(const std::string& prefix, const Tokenizer& tokenizer, const Config& config,
                     const std::string& name);

/// Returns a warning that names the ids that no runtime can feed or write. It is empty if there are
/// none, or if the prefix shows that the model's owner knows of them.
std::string added_tokens_warning(const Tokenizer& tokenizer, const Config& config);

}  // namespace imf
