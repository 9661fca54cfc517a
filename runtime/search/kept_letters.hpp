// An output that is its source, with only combining marks added.
//
// The model writes each character freely, and is judged only when it is whole. Marks share lead
// bytes with letters, so masking byte by byte would force a mark wherever the model meant another
// letter.
#pragma once

#include <span>
#include <string_view>

#include "t5/tokens.hpp"
#include "text/answer.hpp"

namespace imf {

/// Tokens that the rule puts in are not yet scored: the decoder must be fed up to them first.
class KeptLetters {
 public:
  /// `source` is UTF-8, and must outlive it. Its marks are copied with their letters. If it
  /// `is_guide`, the model may write a letter's diacritics in its own order, and what it leaves
  /// out is put in.
  explicit KeptLetters(std::string_view source, bool is_guide = false);

  /// The decoder's position that it needs logits for. A replaced character moves it back.
  [[nodiscard]] std::size_t position() const { return scored_; }
  /// What to feed from there: one token, or with `ahead` all that are known.
  [[nodiscard]] Tokens feed(bool ahead) const;
  /// Whether the token at that position is the model's to choose.
  [[nodiscard]] bool is_free() const { return scored_ == tokens_.size() && !has_end(); }
  [[nodiscard]] bool is_done() const { return scored_ == tokens_.size() && has_end(); }

  /// Unless it is free: takes the log-probability of `tokens()[position()]`.
  void score(double log_prob);
  /// If it is free: takes the model's choice.
  void choose(int token, double log_prob);

  /// They end with the end token, once the source is used up.
  [[nodiscard]] const Tokens& tokens() const { return tokens_; }
  /// How many of them can no longer be replaced.
  [[nodiscard]] std::size_t settled() const { return settled_; }
  /// Once it is done.
  [[nodiscard]] Decoded hypothesis() const;

 private:
  [[nodiscard]] bool has_end() const { return tokens_.back() == kEndToken; }
  [[nodiscard]] bool may_add(std::string_view character) const;
  void put_in(std::string_view text);
  void copy_next_letter();

  std::string_view rest_, given_marks_;
  bool is_guide_;
  std::string owed_marks_;  ///< Those of the given marks that are not yet written.
  Tokens tokens_;
  std::vector<float> log_probs_;  ///< Of the tokens that are scored.
  std::size_t settled_ = 0, scored_ = 0, marks_added_ = 0;
  double log_prob_ = 0, settled_log_prob_ = 0;
};

}  // namespace imf
