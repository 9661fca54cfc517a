#include "decode/kept_letters.hpp"

#include "decode/next_byte.hpp"
#include "unicode/characters.hpp"

namespace imf {

KeptLetters::KeptLetters(std::string_view source) : rest_(source) { copy_next_letter(); }

Tokens KeptLetters::feed(bool ahead) const {
  const std::size_t last = ahead ? tokens_.size() - (has_end() ? 1 : 0) : scored_;
  Tokens fed;
  for (std::size_t at = scored_; at <= last; ++at)
    fed.push_back(at == 0 ? kPadToken : tokens_[at - 1]);
  return fed;
}

void KeptLetters::score(double log_prob) {
  log_prob_ += log_prob;
  ++scored_;
}

void KeptLetters::choose(int token, double log_prob) {
  if (scored_ == settled_) settled_log_prob_ = log_prob_;
  bool is_right = false;
  if (NextByte(tokens_).allows(token)) {
    tokens_.push_back(token);
    score(log_prob);
    if (token != kEndToken && NextByte(tokens_).open_bytes() > 0) return;
    const std::string character = detokenize(std::span(tokens_).subspan(settled_));
    if (token != kEndToken && may_add(character)) {
      ++marks_added_;
      settled_ = tokens_.size();
      return;
    }
    is_right = token == kEndToken ? rest_.empty() : rest_.starts_with(character);
  }
  if (!is_right) {
    scored_ = settled_;
    log_prob_ = settled_log_prob_;
  }
  copy_next_letter();
}

bool KeptLetters::may_add(std::string_view character) const {
  // Enough for a Hebrew letter's dot, dagesh, vowel and accent. A model that writes more is
  // looping.
  constexpr std::size_t kMostMarks = 4;
  return marks_added_ < kMostMarks && is_combining_mark(first_character(character).point) &&
         given_marks_.find(character) == std::string_view::npos;
}

// The letter's own marks come at once, so that the model has seen them before it adds any.
void KeptLetters::copy_next_letter() {
  const std::size_t letter = rest_.empty() ? 0 : first_character(rest_).bytes;
  std::size_t end = letter;
  while (end < rest_.size() && is_combining_mark(first_character(rest_.substr(end)).point))
    end += first_character(rest_.substr(end)).bytes;
  const Tokens copied = tokenize(rest_.substr(0, end));
  tokens_.resize(settled_);
  tokens_.insert(tokens_.end(), copied.begin(), copied.end() - (rest_.empty() ? 0 : 1));
  settled_ = tokens_.size();
  given_marks_ = rest_.substr(letter, end - letter);
  rest_.remove_prefix(end);
  marks_added_ = 0;
}

Hypothesis KeptLetters::hypothesis() const {
  return {.output = detokenize(tokens_),
          .tokens = {tokens_.begin(), tokens_.end() - 1},
          .log_prob = log_prob_,
          .score = log_prob_ / static_cast<double>(tokens_.size())};
}

}  // namespace imf
