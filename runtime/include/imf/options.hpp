// The one table of decoding options. The program's flags, the server's keys and Python's keywords
// follow from it, and each default is that of the field in `TranslateOptions`.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "imf/model.hpp"

namespace imf {

struct DecodingOption {
  template <typename... Types>
  using FieldOf = std::variant<Types TranslateOptions::*...>;

  std::string_view name;
  FieldOf<bool, int, std::size_t, std::string, Normalization, Unit, Lexicon> field;
  std::string_view value_name;  ///< For the help. A switch has none.
  std::string_view help;
  std::string_view only_for{};  ///< A kind of model, as `Model::kind` names it. Empty: all kinds.
  bool is_local = false;        ///< A server's clients may not set it.

  template <typename Type>
  [[nodiscard]] constexpr bool is() const {
    return std::holds_alternative<Type TranslateOptions::*>(field);
  }
  [[nodiscard]] constexpr bool is_number() const { return is<int>() || is<std::size_t>(); }
  /// Whether the word "auto" may stand for its number.
  [[nodiscard]] constexpr bool takes_auto() const { return value_name.ends_with("|auto"); }
};

inline constexpr auto kDecodingOptions = std::to_array<DecodingOption>({
    {"raw", &TranslateOptions::raw, "",
     "Give the model each input untouched, as the format's other runtimes do"},
    {"unit", &TranslateOptions::unit, "word|line|row",
     "What the model is given at once (default: as its profile says)"},
    {"lexicon", &TranslateOptions::lexicon, "FILE",
     "A data file of words with their answers, which come before the model's"},
    {"window", &TranslateOptions::window, "BYTES",
     "Split longer pieces at sentence or word boundaries (default: as the profile says)"},
    {"prefix", &TranslateOptions::prefix, "TEXT", "A tag or other text to put before each piece",
     "seq2seq"},
    {"normalize", &TranslateOptions::normalize, "nfc|nfd|none",
     "Put each input in this normal form (default: only what the model reads, in its own)"},
    {"keep_letters", &TranslateOptions::keep_letters, "",
     "Treat the model as a diacritizer: the output is the input, with only marks added", "seq2seq"},
    {"keep_marks", &TranslateOptions::keep_marks, "",
     "A plane model keeps the input's marks even when it runs raw", "plane"},
    {"valid_utf8", &TranslateOptions::valid_utf8, "",
     "Write only whole characters even when running raw", "seq2seq"},
    {"loop_guard", &TranslateOptions::loop_guard, "",
     "Stop an output that repeats itself, as the TypeScript runtime does", "seq2seq"},
    {"max_len", &TranslateOptions::max_len, "N|auto",
     "The cap on each piece's output tokens (default: it grows with the piece, or 256 if raw)",
     "seq2seq"},
    {"n_best", &TranslateOptions::n_best, "K",
     "Give the K best outputs with their log-probabilities, from a beam of at least K", "seq2seq"},
    {"beam", &TranslateOptions::beam, "N", "The beam's width (default: greedy decoding)",
     "seq2seq"},
    {"batch_size", &TranslateOptions::batch_size, "N",
     "How many pieces are decoded at once (default: within a 1 GiB budget)", "", true},
    {"draft", &TranslateOptions::draft, "",
     "Turn off speculative decoding; the answers are the same", "seq2seq"},
});

/// Null if no decoding option has that name.
constexpr const DecodingOption* find_decoding_option(std::string_view name) {
  for (const DecodingOption& option : kDecodingOptions) {
    if (option.name == name) return &option;
  }
  return nullptr;
}

using OptionValue = std::variant<bool, std::uint64_t, std::string, Lexicon>;
using OptionValues = std::map<std::string, OptionValue, std::less<>>;

/// The defaults, with these values in their place. Without a beam, it is as wide as `n_best`.
/// Throws UsageError for an unknown name, and for a value of the wrong type or out of range.
IMF_API TranslateOptions decoding_options(const OptionValues& values);

}  // namespace imf
