// An output that is its source, with only combining marks added.
//
// The model writes each character freely, and the character is checked only when it is complete.
// Marks share lead bytes with letters, so masking byte by byte would force a mark wherever the
// model meant another letter.
#pragma once

#include <span>
#include <string_view>

#include "t5/tokens.hpp"
#include "text/answer.hpp"

namespace imf {

/// Tokens that this rule inserts are not yet scored: the decoder must be fed up to them first.
class KeptLetters {
 public:
  /// `source` is UTF-8, and must outlive this object. Its marks are copied with their letters. With
  /// `is_guide`, the model may write a letter's given diacritics in its own order, and any that it
  /// leaves out are inserted.
  explicit KeptLetters(std::string_view source, bool is_guide = false);

  /// The decoder position whose logits are needed next. Replacing a character moves it back.
  [[nodiscard]] std::size_t position() const { return scored_; }
  /// The tokens to feed from that position: one, or with `ahead` all that are known.
  [[nodiscard]] Tokens feed(bool ahead) const;
  /// Whether the token at that position is the model's to choose.
  [[nodiscard]] bool is_free() const { return scored_ == tokens_.size() && !has_end(); }
  [[nodiscard]] bool is_done() const { return scored_ == tokens_.size() && has_end(); }

  /// When not `is_free()`, takes the log-probability of `tokens()[position()]`.
  void score(double log_prob);
  /// When `is_free()`, takes the model's choice.
  void choose(int token, double log_prob);

  /// The tokens end with the end token, once the source is used up.
  [[nodiscard]] const Tokens& tokens() const { return tokens_; }
  /// How many of the tokens can no longer be replaced.
  [[nodiscard]] std::size_t settled() const { return settled_; }
  /// Call this only once `is_done()`.
  [[nodiscard]] Decoded hypothesis() const;

 private:
  [[nodiscard]] bool has_end() const { return tokens_.back() == kEndToken; }
  [[nodiscard]] bool may_add(std::string_view character) const;
  void put_in(std::string_view text);
  void copy_next_letter();

  std::string_view rest_, given_marks_;
  bool is_guide_;
  std::string owed_marks_;  ///< The given marks that are not yet written.
  Tokens tokens_;
  std::vector<float> log_probs_;  ///< One for each scored token.
  std::size_t settled_ = 0, scored_ = 0, marks_added_ = 0;
  double log_prob_ = 0, settled_log_prob_ = 0;
};

}  // namespace imf
