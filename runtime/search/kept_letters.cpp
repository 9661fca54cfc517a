#include "search/kept_letters.hpp"

#include <functional>
#include <utility>

#include "search/next_byte.hpp"
#include "text/diacritics.hpp"
#include "unicode/characters.hpp"

namespace imf {

KeptLetters::KeptLetters(std::string_view source, bool is_guide)
    : rest_(source), is_guide_(is_guide) {
  copy_next_letter();
}

Tokens KeptLetters::feed(bool ahead) const {
  const std::size_t last = ahead ? tokens_.size() - (has_end() ? 1 : 0) : scored_;
  Tokens fed;
  for (std::size_t at = scored_; at <= last; ++at)
    fed.push_back(at == 0 ? kPadToken : tokens_[at - 1]);
  return fed;
}

void KeptLetters::score(double log_prob) {
  log_prob_ += log_prob;
  log_probs_.resize(scored_++);
  log_probs_.push_back(static_cast<float>(log_prob));
}

void KeptLetters::choose(int token, double log_prob) {
  if (scored_ == settled_) settled_log_prob_ = log_prob_;
  bool is_right = false;
  if (NextByte(tokens_).allows(token)) {
    tokens_.push_back(token);
    score(log_prob);
    if (token != kEndToken && NextByte(tokens_).open_bytes() > 0) return;
    const std::string character = detokenize(std::span(tokens_).subspan(settled_));
    const std::size_t owed = token == kEndToken ? std::string::npos : owed_marks_.find(character);
    if (owed != std::string::npos || (token != kEndToken && may_add(character))) {
      if (owed != std::string::npos) owed_marks_.erase(owed, character.size());
      marks_added_ += owed == std::string::npos ? 1 : 0;
      settled_ = tokens_.size();
      return;
    }
    is_right =
        owed_marks_.empty() && (token == kEndToken ? rest_.empty() : rest_.starts_with(character));
  }
  if (!is_right) {
    scored_ = settled_;
    log_prob_ = settled_log_prob_;
  }
  owed_marks_.empty() ? copy_next_letter() : put_in(std::exchange(owed_marks_, {}));
}

bool KeptLetters::may_add(std::string_view character) const {
  // Enough for a Hebrew letter's dot, dagesh, vowel and accent. A model that writes more is
  // looping.
  constexpr std::size_t kMostMarks = 4;
  const char32_t mark = first_character(character).point;
  return marks_added_ < kMostMarks && is_combining_mark(mark) &&
         given_marks_.find(character) == std::string_view::npos &&
         (!is_guide_ || may_join(code_points(given_marks_), mark));
}

void KeptLetters::put_in(std::string_view text) {
  const Tokens copied = tokenize(text);
  tokens_.resize(settled_);
  tokens_.insert(tokens_.end(), copied.begin(), copied.end() - (text.empty() ? 0 : 1));
  settled_ = tokens_.size();
}

// The letter's own marks come at once, so that the model has seen them before it adds any.
void KeptLetters::copy_next_letter() {
  const std::size_t letter = rest_.empty() ? 0 : first_character(rest_).bytes;
  const std::size_t end = end_of_run(rest_, letter, is_combining_mark);
  const std::size_t copied =
      is_guide_ ? end_of_run(rest_.substr(0, end), letter, std::not_fn(is_diacritic)) : end;
  put_in(rest_.substr(0, copied));
  given_marks_ = rest_.substr(letter, end - letter);
  owed_marks_ = rest_.substr(copied, end - copied);
  rest_.remove_prefix(end);
  marks_added_ = 0;
}

Decoded KeptLetters::hypothesis() const {
  return {{{.output = detokenize(tokens_),
            .tokens = {tokens_.begin(), tokens_.end() - 1},
            .log_prob = log_prob_,
            .score = log_prob_ / static_cast<double>(tokens_.size())}},
          log_probs_};
}

}  // namespace imf
