// A diacritizer's piece. The model reads plain letters, and its marks are then put on the writer's
// own characters, so that taking them off gives the piece back.
#pragma once

#include <string>
#include <vector>

#include "text/answer.hpp"
#include "text/lexicon.hpp"

namespace imf {

class MarkedPiece {
 public:
  /// `source` must outlive this object. `lexicon` may be null.
  MarkedPiece(std::string_view source, const Profile& profile, const Lexicon::Table* lexicon);

  /// What the model reads, which has no diacritics.
  [[nodiscard]] const std::string& input() const { return input_; }
  /// The input, with the marks that the writer and the lexicon gave.
  [[nodiscard]] std::string guide() const;
  /// Whether any letter may still get a mark.
  [[nodiscard]] bool needs_model() const;

  /// `decoded` is the guide with marks added. It is null if the model was not asked.
  [[nodiscard]] PieceAnswer answer(const Decoded* decoded, bool keeps_spans) const;
  /// The start of the answer that is already decided by this start of the model's output.
  [[nodiscard]] std::string settled(const Decoded& begun) const;

 private:
  /// A base character of the input.
  struct Slot {
    std::size_t input_start = 0;
    /// In the source: where new marks go, and where the next slot's text starts.
    std::size_t marks_at = 0, source_end = 0;
    char32_t point = 0;
    std::u32string given{};   ///< The writer's diacritics.
    std::u32string listed{};  ///< The diacritics that the lexicon adds.
    bool is_in_word = false, takes_marks = false, is_listed = false;

    [[nodiscard]] bool is_open() const;
  };
  /// What the model made of a slot.
  struct Choice {
    std::u32string marks;
    double sureness = 1;
  };

  std::size_t add_cluster(std::size_t start, const Profile& profile);
  void look_up(const Lexicon::Table& lexicon, const Profile& profile);
  [[nodiscard]] std::string_view letter_of(std::size_t slot) const;
  [[nodiscard]] bool accepts(std::size_t slot, const Choice& choice, char32_t mark) const;
  [[nodiscard]] std::vector<Choice> choices_in(const Decoded& decoded) const;
  [[nodiscard]] std::string text_of(std::size_t slot, const Choice& choice) const;

  std::string_view source_;
  std::string input_;
  std::vector<Slot> slots_;
  std::size_t lexicon_words_ = 0;
};

}  // namespace imf
