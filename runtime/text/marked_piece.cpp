#include "text/marked_piece.hpp"

#include <algorithm>
#include <span>

#include "text/diacritics.hpp"
#include "text/model_form.hpp"
#include "unicode/characters.hpp"

namespace imf {

bool MarkedPiece::Slot::is_open() const {
  return takes_marks && !is_listed && std::ranges::none_of(given, is_vowel_mark);
}

MarkedPiece::MarkedPiece(std::string_view source, const Profile& profile,
                         const Lexicon::Table* lexicon)
    : source_(source) {
  for (std::size_t at = 0; at < source.size();) at = add_cluster(at, profile);
  if (lexicon != nullptr) look_up(*lexicon, profile);
}

/// A cluster is a character with its marks, and with any tatweel after it and the marks on that.
std::size_t MarkedPiece::add_cluster(std::size_t start, const Profile& profile) {
  const auto [base, bytes] = first_character(source_.substr(start));
  const std::size_t marks_at = end_of_run(source_, start + bytes, is_combining_mark);
  const std::size_t end = end_of_run(source_, marks_at, [](char32_t point) {
    return point == kTatweel || is_combining_mark(point);
  });
  const bool keeps_form = profile.normal_form == Normalization::none;
  std::u32string letters, given;
  for (const char32_t point :
       code_points(model_form(source_.substr(start, end - start),
                              keeps_form ? Normalization::none : Normalization::automatic))) {
    if (is_diacritic(point)) {
      if (!is_one_of(point, given)) given += point;
    } else if (!is_combining_mark(point) || (!letters.empty() && !is_one_of(point, letters))) {
      letters += point;
    }
  }
  // Two letters in one sign, as lam and alef are, have room for the marks of the first.
  const bool has_room = std::ranges::count_if(letters, is_letter) <= 2;
  const std::string plain = to_utf8(letters);
  const std::size_t first = slots_.size();
  for (const char32_t point : code_points(in_normal_form(plain, profile.normal_form))) {
    if (!is_combining_mark(point)) {
      slots_.push_back({.input_start = input_.size(),
                        .marks_at = slots_.size() == first ? marks_at : end,
                        .source_end = end,
                        .point = point,
                        .is_in_word = is_letter(base)});
    }
    append_utf8(input_, point);
  }
  if (slots_.size() > first) {
    slots_[first].given = std::move(given);
    slots_[first].takes_marks = has_room && profile.role_of(base) == Role::letter;
  } else if (!slots_.empty()) {
    slots_.back().source_end = end;
  }
  return end;
}

void MarkedPiece::look_up(const Lexicon::Table& lexicon, const Profile& profile) {
  const auto slot_at = [&](std::size_t offset) {
    return std::ranges::lower_bound(slots_, offset, {}, &Slot::input_start);
  };
  for (std::size_t at = 0; const auto match = lexicon.find(input_, at, profile);) {
    at = match->range.end;
    const std::span word(slot_at(match->range.start), slot_at(at));
    const auto marks = marks_of(*match->entry);
    // If the writer gave marks that the entry lacks, the writer meant another word.
    const auto agrees = [](const Slot& slot, const std::u32string& listed) {
      return std::ranges::all_of(slot.given, [&](char32_t mark) {
        return listed.empty() || is_reading_sign(mark) || is_one_of(mark, listed);
      });
    };
    if (!marks || !std::ranges::equal(word, *marks, agrees)) continue;
    for (auto listed = marks->begin(); Slot& slot : word) {
      for (const char32_t mark : *listed++) {
        if (slot.is_open() && !is_one_of(mark, slot.given)) slot.listed += mark;
      }
      slot.is_listed = true;
    }
    ++lexicon_words_;
  }
}

std::string_view MarkedPiece::letter_of(std::size_t slot) const {
  const std::size_t end = slot + 1 < slots_.size() ? slots_[slot + 1].input_start : input_.size();
  return std::string_view(input_).substr(0, end).substr(slots_[slot].input_start);
}

std::string MarkedPiece::guide() const {
  std::string text;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    std::u32string marks = slots_[i].takes_marks ? slots_[i].given + slots_[i].listed : U"";
    std::erase_if(marks, is_reading_sign);
    std::ranges::stable_partition(marks, is_consonant_mark);
    (text += letter_of(i)) += to_utf8(marks);
  }
  return text;
}

bool MarkedPiece::needs_model() const { return std::ranges::any_of(slots_, &Slot::is_open); }

bool MarkedPiece::accepts(std::size_t slot, const Choice& choice, char32_t mark) const {
  const Slot& own = slots_[slot];
  if (!own.is_open() || is_one_of(mark, choice.marks) ||
      letter_of(slot).find(to_utf8({&mark, 1})) != std::string_view::npos)
    return false;
  if (!own.given.empty() && !may_join(own.given + choice.marks, mark)) return false;
  // Only a plane model's classes hold other characters than marks.
  if (!is_combining_mark(mark)) return true;
  return may_be_added(mark) && (script_of(mark).empty() || script_of(mark) == script_of(own.point));
}

// Writing the next letter is a choice too: it says that the current letter has no more marks.
std::vector<MarkedPiece::Choice> MarkedPiece::choices_in(const Decoded& decoded) const {
  std::vector<Choice> choices;
  const std::string_view text = decoded.output;
  const auto count = [&](std::size_t start, std::size_t end) {
    if (choices.empty() || !slots_[choices.size() - 1].is_open()) return;
    choices.back().sureness = std::min(choices.back().sureness, decoded.least_sure(start, end));
  };
  for (std::size_t at = 0; at < text.size();) {
    const auto [point, bytes] = first_character(text.substr(at));
    if (choices.size() < slots_.size() && point == slots_[choices.size()].point) {
      count(at, at + bytes);
      choices.emplace_back();
    } else if (!choices.empty() && accepts(choices.size() - 1, choices.back(), point)) {
      count(at, at + bytes);
      choices.back().marks += point;
    }
    at += bytes;
  }
  count(text.size(), text.size() + 1);
  return choices;
}

std::string MarkedPiece::text_of(std::size_t slot, const Choice& choice) const {
  const Slot& own = slots_[slot];
  const std::size_t start = slot == 0 ? 0 : slots_[slot - 1].source_end;
  const std::size_t marks_at = std::max(own.marks_at, start);
  return std::string(source_.substr(start, marks_at - start)) +
             to_utf8(own.listed + choice.marks) +=
         source_.substr(marks_at, own.source_end - marks_at);
}

PieceAnswer MarkedPiece::answer(const Decoded* decoded, bool keeps_spans) const {
  PieceAnswer answer = decoded != nullptr ? PieceAnswer::scored_as(*decoded) : PieceAnswer();
  std::vector<Choice> choices = decoded != nullptr ? choices_in(*decoded) : std::vector<Choice>();
  choices.resize(slots_.size());
  answer.lexicon_words = lexicon_words_;
  answer.model_pieces = 1;
  if (slots_.empty()) answer.append(source_, SpanSource::copy, 1, keeps_spans);
  for (std::size_t i = 0; i < slots_.size();) {
    const Slot& first = slots_[i];
    SpanSource source = first.is_listed ? SpanSource::lexicon : SpanSource::copy;
    std::string word;
    double sureness = 1;
    for (; i < slots_.size() && slots_[i].is_in_word == first.is_in_word &&
           slots_[i].is_listed == first.is_listed;
         ++i) {
      word += text_of(i, choices[i]);
      sureness = std::min(sureness, choices[i].sureness);
      if (slots_[i].is_open()) source = SpanSource::model;
    }
    answer.append(word, source, sureness, keeps_spans);
  }
  return answer;
}

std::string MarkedPiece::settled(const Decoded& begun) const {
  const std::vector<Choice> choices = choices_in(begun);
  std::string text;
  for (std::size_t i = 0; i + 1 < choices.size(); ++i) text += text_of(i, choices[i]);
  return text;
}

}  // namespace imf
