#include "text/splitter.hpp"

#include <algorithm>
#include <utility>

#include "text/diacritics.hpp"
#include "text/model_form.hpp"
#include "text/quoted_latin.hpp"
#include "text/tags.hpp"
#include "text/windows.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

bool is_line_end(char32_t point) { return is_one_of(point, U"\n\v\f\r\u0085\u2028\u2029"); }

/// Line ends, tabs and other controls, and the invisible marks that set a text's direction.
bool is_layout(char32_t point) {
  return point < 0x20 || is_between(point, 0x7f, 0x9f) || is_between(point, 0x2028, 0x202e) ||
         is_between(point, 0x2066, 0x2069) || is_one_of(point, U"\u061c\u200e\u200f\ufeff");
}

}  // namespace

Splitter::Splitter(const Profile& profile, const Lexicon::Table* lexicon)
    : profile_(profile), lexicon_(lexicon) {}

void Splitter::start(std::string_view text, std::string_view prefix, bool continues) {
  text_ = text;
  given_prefix_ = prefix_ = prefix;
  match_.reset();
  at_ = word_end_ = words_end_ = plain_end_ = stretch_end_ = span_end_ = line_end_ = 0;
  if (profile_.unit != Unit::row) markup_.start(text, continues);
}

void Splitter::start_words(std::string_view line) {
  start(line, {}, false);
  words_end_ = plain_end_ = stretch_end_ = span_end_ = line.size();
}

std::optional<Piece> Splitter::next() {
  if (at_ == span_end_ && at_ < text_.size()) {
    const std::size_t kept_tag_end = take_tag();
    if (kept_tag_end > at_) return take(Treatment::copy, stretch_end_ = span_end_ = kept_tag_end);
    find_stretch();
  }
  if (at_ == text_.size()) return std::nullopt;
  if (at_ == stretch_end_) return take(Treatment::copy, span_end_);
  if (at_ >= plain_end_) {
    const std::string_view stretch = text_.substr(0, stretch_end_);
    if (!match_ && lexicon_ != nullptr && !adds_marks_to(stretch.substr(at_)))
      match_ = lexicon_->find(stretch, at_, profile_);
    if (match_ && match_->range.start == at_) {
      at_ = match_->range.end;
      return Piece{Treatment::lexicon, std::exchange(match_, {})->entry->answer};
    }
    plain_end_ = match_ ? match_->range.start : stretch_end_;
    if (profile_.unit == Unit::word) words_end_ = plain_end_;
  }
  if (at_ < words_end_) return next_in_words();
  return profile_.unit == Unit::row ? next_in_row() : next_in_line();
}

/// Skips the tag that starts a line, and returns its end. A diacritizer's output keeps all that was
/// typed, so there a typed tag is not skipped.
std::size_t Splitter::take_tag() {
  if (profile_.is_raw || !profile_.takes_tags) return at_;
  if (at_ > 0 && text_[at_ - 1] != '\n' && text_[at_ - 1] != '\r') return at_;
  const std::string_view line = text_.substr(at_);
  const std::size_t added = added_token_length(line, profile_);
  std::string_view tag = line.substr(0, added > 0 ? added : typed_tag_length(line));
  const std::string_view rest = line.substr(tag.size());
  if (!tag.empty() && added == 0 &&
      !profile_.has_letter(rest.substr(0, rest.find_first_of("\n\r"))))
    tag = {};
  const bool replaces_tag = !tag.empty() && (added_token_length(given_prefix_, profile_) > 0 ||
                                             typed_tag_length(given_prefix_) > 0);
  (prefix_ = replaces_tag ? "" : given_prefix_) += tag;
  if (added == 0 && profile_.adds_marks) return at_ + tag.size();
  return at_ += tag.size();
}

/// A model that takes a tag knows several languages, and may well read Latin letters too.
void Splitter::look_over_line() {
  line_end_ = std::min(text_.find_first_of("\n\r", at_), text_.size());
  copies_latin_ = prefix_.empty() && quotes_latin(text_, at_, line_end_, markup_);
}

void Splitter::find_stretch() {
  if (profile_.scripts.empty() && profile_.unit != Unit::row && at_ >= line_end_) look_over_line();
  stretch_end_ = profile_.unit == Unit::row ? text_.size() : at_;
  for (; stretch_end_ < text_.size();
       stretch_end_ += first_character(text_.substr(stretch_end_)).bytes) {
    span_end_ = markup_.span_end(stretch_end_);
    if (span_end_ == stretch_end_) span_end_ = copied_characters_end(stretch_end_);
    if (span_end_ > stretch_end_) return;
  }
  span_end_ = stretch_end_;
}

std::size_t Splitter::copied_characters_end(std::size_t at) const {
  const auto [point, bytes] = first_character(text_.substr(at));
  const Role role = profile_.role_of(point);
  if (role == Role::letter) return copies_latin_ ? latin_word_end(text_, at) : at;
  if (role == Role::foreign) {
    return end_of_run(text_, at + bytes, [&](char32_t next) {
      const Role own = profile_.role_of(next);
      return own == Role::mark || own == Role::shared;
    });
  }
  const std::string_view after = text_.substr(at + bytes);
  const bool is_keycap =
      role == Role::other && (after.starts_with("\ufe0f") || after.starts_with("\u20e3"));
  if (is_layout(point) || is_line_end(point) || is_emoji(point) || is_keycap) return at + bytes;
  // A model that writes whole lines could drop Markdown syntax. Other models never touch it.
  if (profile_.adds_marks || profile_.unit == Unit::word) return at;
  return is_one_of(point, U"#*[\\]_|~") ? at + bytes : list_marker_end(at);
}

std::size_t Splitter::list_marker_end(std::size_t at) const {
  if (!is_one_of(text_[at], U">-+0123456789") || !markup_.starts_line(at)) return at;
  if (text_[at] == '>') return std::min(text_.find_first_not_of("> ", at), text_.size());
  const std::size_t digits = end_of_run(text_, at, is_digit);
  const std::string_view sign = text_.substr(digits, 2);
  return (digits > at ? sign == ". " || sign == ") " : sign.ends_with(' ')) ? digits + 2 : at;
}

Piece Splitter::next_in_row() {
  const std::size_t end = window_end(plain_end_, Unit::row);
  const std::size_t spaces = end_of_run(text_.substr(0, plain_end_), at_, parts_words);
  if (spaces > at_ && (at_ > 0 || end < text_.size())) return take(Treatment::copy, spaces);
  const std::string_view row = text_.substr(at_, end - at_);
  const bool is_beside_match = lexicon_ != nullptr && row.size() < text_.size();
  if (is_beside_match && !profile_.has_letter(row)) return take(Treatment::copy, end);
  return take(adds_marks_to(row) ? Treatment::marks : Treatment::line, end);
}

Piece Splitter::next_in_line() {
  const std::size_t start = end_of_run(text_.substr(0, plain_end_), at_, is_white_space);
  if (start > at_) return take(Treatment::copy, start);
  const std::size_t window = window_end(plain_end_, Unit::line);
  std::size_t end = window;
  for (std::size_t at = end; at > at_ && end - at < 4; --at) {
    if (!starts_character(text_[at - 1])) continue;
    if (!is_white_space(point_at(text_, at - 1))) break;
    end = at - 1;
  }
  const Treatment treatment = treatment_of_line(text_.substr(at_, end - at_));
  if (treatment != Treatment::word) return take(treatment, end);
  words_end_ = end;
  return next_in_words();
}

Treatment Splitter::treatment_of_line(std::string_view line) const {
  if (!profile_.has_letter(line)) return Treatment::copy;
  if (adds_marks_to(line)) return Treatment::marks;
  if (profile_.unit == Unit::line) return Treatment::line;
  const Range word = next_word(line, 0, profile_);
  const bool is_one_word = word.end - word.start <= profile_.limit(Unit::word) &&
                           next_word(line, word.end, profile_).start == line.size();
  return is_one_word ? Treatment::word : Treatment::guess;
}

Piece Splitter::next_in_words() {
  const bool is_cut_word = at_ < word_end_;
  if (!is_cut_word) {
    const Range word = next_word(text_.substr(0, words_end_), at_, profile_);
    if (word.start > at_) return take(Treatment::copy, word.start);
    word_end_ = word.end;
  }
  const std::size_t end = window_end(word_end_, Unit::word);
  const std::string_view word = text_.substr(at_, end - at_);
  if (is_cut_word && !profile_.has_letter(word)) return take(Treatment::copy, end);
  return take(adds_marks_to(word) ? Treatment::marks : Treatment::word, end);
}

bool Splitter::adds_marks_to(std::string_view text) const {
  return profile_.adds_marks || (!profile_.marked_scripts.empty() &&
                                 Profile{.scripts = profile_.marked_scripts}.has_letter(text));
}

std::size_t Splitter::window_end(std::size_t end, Unit unit) const {
  const auto weigh = [this](std::string_view character) -> std::size_t {
    if (profile_.skips_marks && is_diacritic(point_at(character, 0))) return 0;
    return profile_.is_raw ? character.size() : model_bytes(character, profile_.normal_form);
  };
  return at_ + window_length(text_.substr(at_, end - at_), profile_.limit(unit),
                             profile_.cuts_at_sentences ? Cuts::at_sentences : Cuts::at_words,
                             weigh);
}

Piece Splitter::take(Treatment treatment, std::size_t end) {
  const std::size_t start = std::exchange(at_, end);
  return {treatment, text_.substr(start, end - start)};
}

}  // namespace imf
