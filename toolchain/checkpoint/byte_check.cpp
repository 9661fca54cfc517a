#include "checkpoint/byte_check.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "serial/json_file.hpp"

namespace imf {
namespace {

constexpr std::int64_t kByT5Vocabulary = 384;
constexpr std::size_t kMostTokensNamed = 20;
constexpr std::string_view kOverride = "if it does take bytes, pass `assume_bytes=true`";

/// The class's name without "Tokenizer" and what follows.
std::string family_of(const std::string& name) { return name.substr(0, name.find("Tokenizer")); }

// Canine's ids are code points, and Perceiver's bytes start at another id.
bool is_known_not_to_be_bytes(const std::string& name) {
  constexpr std::array<std::string_view, 31> kFamilies{
      "Albert",  "Bart",       "Bert",      "BertJapanese", "Bloom",   "Camembert", "Canine",
      "CLIP",    "Deberta",    "DebertaV2", "DistilBert",   "Electra", "Esm",       "Gemma",
      "GPT2",    "GPTNeoX",    "Llama",     "M2M100",       "Marian",  "MBart",     "MBart50",
      "Nllb",    "Pegasus",    "Perceiver", "Qwen2",        "Roberta", "SpeechT5",  "Wav2Vec2CTC",
      "Whisper", "XLMRoberta", "XLNet"};
  return std::ranges::count(kFamilies, family_of(name)) > 0;
}

/// Why the folder's tokenizer cannot be ByT5's; empty if it may be.
std::string why_not_bytes(Folder& folder, const std::string& name) {
  if (name.find("MyT5") != std::string::npos || folder.has("byte_maps.json"))
    return "is a MyT5 model, whose tokenizer rewrites bytes";
  for (const char* file : {"spiece.model", "tokenizer.model", "tokenizer.json", "vocab.json"}) {
    if (folder.has(file)) return fmt::format("is a subword model (it has {})", file);
  }
  return is_known_not_to_be_bytes(name) ? "has a " + excerpt(name) : "";
}

}  // namespace

std::optional<Tokenizer> read_byte_tokenizer(Folder& folder, const Json& config,
                                             bool assume_bytes) {
  const std::optional<fs::path> path = folder.use("tokenizer_config.json");
  const Json settings = path ? read_json_object(*path) : Json();
  std::string name = text_member(settings, "tokenizer_class");
  if (name.empty()) name = text_member(config, "tokenizer_class");

  if (const std::string cause = why_not_bytes(folder, name); !cause.empty()) {
    if (!assume_bytes) {
      refuse(folder.name(), "{}, but IMF runtimes feed plain UTF-8; train from ByT5, or {}", cause,
             kOverride);
    }
    if (family_of(name) != "ByT5") return std::nullopt;
  }
  // Byte-level models often keep the T5Tokenizer of the config that they started from.
  const bool is_usual =
      name.empty() || name == "ByT5Tokenizer" || name == "T5Tokenizer" || name == "T5TokenizerFast";
  if (!is_usual && !assume_bytes) {
    refuse(folder.name(), "its tokenizer is {}, not ByT5's, and IMF runtimes feed plain UTF-8; {}",
           excerpt(name), kOverride);
  }
  return has_tokenizer_files(folder) ? std::optional(Tokenizer(folder)) : std::nullopt;
}

Tokens encode_prefix(const std::string& prefix, const Tokenizer& tokenizer, const Config& config,
                     const std::string& name) {
  check_prefix(prefix);
  Tokens ids = tokenizer.encode(prefix);
  for (const int id : ids) {
    if (id == kPadToken || (id == kEndToken && !config.input_eos))
      throw UsageError("`prefix` holds a token that the encoder takes for padding; leave it out");
    if (id >= config.vocab_size) {
      refuse(name,
             "its tokenizer gives the prefix the id {}, but the model has only {} ids; save the "
             "tokenizer that it was trained with",
             id, config.vocab_size);
    }
  }
  return ids;
}

std::string added_tokens_warning(const Tokenizer& tokenizer, const Config& config) {
  const std::vector<AddedToken> own = tokenizer.own_tokens();
  if (own.empty() && config.vocab_size > kByT5Vocabulary) {
    return fmt::format(
        "has {} ids, more than ByT5's {}, and no tokenizer file names the others; if they are "
        "tags that inputs need, save the tokenizer beside the model and give one with `prefix`",
        config.vocab_size, kByT5Vocabulary);
  }
  std::vector<std::string> named;
  for (const AddedToken& token : own) {
    if (std::ranges::count(config.prefix_ids, token.id) > 0) return {};
    if (named.size() < kMostTokensNamed) named.push_back(excerpt(token.text));
  }
  if (named.empty()) return {};
  if (own.size() > named.size())
    named.push_back(fmt::format("and {} more", own.size() - named.size()));
  return fmt::format(
      "its tokenizer has added tokens ({}), which imf feeds as tags, but other IMF runtimes can "
      "neither feed nor write; for those, build one in with `prefix`",
      fmt::join(named, ", "));
}

}  // namespace imf
