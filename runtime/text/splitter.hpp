// Dividing a text into the pieces that a model sees, and the rest, which is copied.
#pragma once

#include <optional>
#include <string>

#include "text/lexicon.hpp"
#include "text/markup.hpp"

namespace imf {

enum class Treatment : std::uint8_t {
  copy,
  lexicon,
  word,   ///< The model's answer is one span.
  line,   ///< Each word of the model's answer is a span.
  guess,  ///< As a line, and then word by word if the model turns out to know only words.
  marks,  ///< The model only adds marks.
};

struct Piece {
  Treatment treatment = Treatment::copy;
  std::string_view text;  ///< As the writer has it. For the lexicon, it is the answer.
};

/// Yields one piece at a time, so that splitting a text of any length takes no extra memory.
class Splitter {
 public:
  /// Both arguments must outlive the splitter. `lexicon` may be null.
  Splitter(const Profile& profile, const Lexicon::Table* lexicon);

  /// `text` must outlive its pieces. `continues` is as in `TextContext`.
  void start(std::string_view text, std::string_view prefix, bool continues);
  /// Like `start`, for a line that was a `guess` and is now split word by word.
  void start_words(std::string_view line);
  /// Gives nothing once the text is used up.
  std::optional<Piece> next();
  /// What goes before the last piece: the text's prefix, and its line's tag.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }

 private:
  std::size_t take_tag();
  void look_over_line();
  void find_stretch();
  [[nodiscard]] std::size_t copied_characters_end(std::size_t at) const;
  [[nodiscard]] std::size_t list_marker_end(std::size_t at) const;
  Piece next_in_row();
  Piece next_in_line();
  Piece next_in_words();
  [[nodiscard]] Treatment treatment_of_line(std::string_view line) const;
  [[nodiscard]] bool adds_marks_to(std::string_view text) const;
  [[nodiscard]] std::size_t window_end(std::size_t end, Unit unit) const;
  Piece take(Treatment treatment, std::size_t end);

  const Profile& profile_;
  const Lexicon::Table* lexicon_;
  Markup markup_;
  std::string_view text_;
  std::string given_prefix_, prefix_;
  std::optional<LexiconMatch> match_;  ///< The next match in the stretch.
  /// These are the ends of nested ranges, from the innermost: a word, text that is split by words,
  /// text without the lexicon's words, a stretch without copied spans, and that stretch with the
  /// span after it.
  std::size_t at_ = 0, word_end_ = 0, words_end_ = 0, plain_end_ = 0, stretch_end_ = 0,
              span_end_ = 0;
  /// These two are only for a model whose scripts are unknown.
  std::size_t line_end_ = 0;
  bool copies_latin_ = false;
};

}  // namespace imf
