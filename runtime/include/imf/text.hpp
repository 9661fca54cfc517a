// How a text is divided for a model, and where each part of its answer came from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "imf/common.hpp"

namespace imf {

/// A normal form of Unicode. `automatic` is the one that the model's profile names.
enum class Normalization : std::uint8_t { none, nfc, nfd, automatic };

/// Takes none, nfc or nfd. Throws UsageError otherwise.
IMF_API Normalization parse_normalization(std::string_view name);

/// What a model is given at once: each word, each line, or the input as it is. `automatic` is
/// what the model's profile says.
enum class Unit : std::uint8_t { automatic, word, line, row };

/// Takes auto, word, line or row. Throws UsageError otherwise.
IMF_API Unit parse_unit(std::string_view name);

/// Words with fixed answers, which never go to the model. Copies of a lexicon share its entries.
class IMF_API Lexicon {
 public:
  struct Entry {
    std::string word, answer;
    std::size_t line = 0;  ///< The line number for errors, or 0 if the entry is not from a file.
  };
  class Table;

  Lexicon() = default;
  /// A word that comes twice keeps its first answer. Throws InputError, which names `file`, for
  /// an entry that is empty or too long, or that holds a line end.
  explicit Lexicon(std::vector<Entry> entries, const std::string& file = "the lexicon");

  /// The name that errors use for this lexicon.
  [[nodiscard]] std::string file() const;
  /// Null for a default-constructed lexicon.
  [[nodiscard]] const Table* table() const { return table_.get(); }
  bool operator==(const Lexicon&) const = default;

 private:
  std::shared_ptr<const Table> table_;
};

enum class SpanSource : std::uint8_t { copy, model, lexicon };

/// One word of an output, or all the text between two words.
struct TextSpan {
  std::size_t start = 0, end = 0;  ///< Byte offsets in the output.
  SpanSource source = SpanSource::copy;
  double confidence = 1;  ///< The probability of the model's least sure choice in this span.
};

}  // namespace imf
