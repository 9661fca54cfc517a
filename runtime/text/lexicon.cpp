#include "text/lexicon.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "text/diacritics.hpp"
#include "text/model_form.hpp"
#include "text/windows.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

constexpr std::size_t kLongestWord = 256, kLongestAnswer = 4096;

/// Typeset text has no-break spaces inside names.
std::string key_of(std::string_view word) {
  std::string key = model_form(word, Normalization::nfc);
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    for (std::size_t at = 0; (at = key.find(space, at)) != std::string::npos;)
      key.replace(at, space.size(), " ");
  }
  return key;
}

/// Finds the end of a word, syllable or other atom. Entries match only at these boundaries.
std::size_t atom_end(std::string_view text, std::size_t at, const Profile& profile) {
  const auto [point, bytes] = first_character(text.substr(at));
  if (is_unspaced_letter(point)) return syllable_end(text, at);
  if (is_digit(point)) return end_of_run(text, at, is_digit);
  return profile.role_of(point) == Role::letter ? word_end(text, at, profile) : at + bytes;
}

void strip(std::string& text) {
  const std::u32string points = code_points(text);
  if (stripped(points).size() < points.size()) text = to_utf8(stripped(points));
}

std::string fault_of(const Lexicon::Entry& entry) {
  const auto is_tatweel = [](char32_t point) { return point == kTatweel; };
  if (end_of_run(entry.word, 0, is_tatweel) == entry.word.size() || entry.answer.empty())
    return "the word or its answer is empty; fill it in, or remove the entry";
  if (entry.word.size() > kLongestWord || entry.answer.size() > kLongestAnswer) {
    return fmt::format("passes the limits of {} bytes for a word and {} for its answer; split it",
                       kLongestWord, kLongestAnswer);
  }
  const auto has_line_end = [](const std::string& text) {
    return std::ranges::any_of(text, [](char c) { return c == '\n' || c == '\r'; });
  };
  if (has_line_end(entry.word) || has_line_end(entry.answer))
    return "holds a line end; give each word an entry of its own";
  return {};
}

}  // namespace

Lexicon::Lexicon(std::vector<Entry> entries, const std::string& file)
    : table_(std::make_shared<const Table>(std::move(entries), file)) {}

std::string Lexicon::file() const { return table_ ? table_->file() : ""; }

Lexicon::Table::Table(std::vector<Entry> entries, std::string file) : file_(std::move(file)) {
  for (std::size_t number = 0; Entry& entry : entries) {
    ++number;
    for (std::string* text : {&entry.word, &entry.answer}) {
      if (!is_utf8(*text)) refuse_entry(entry.line, number, "is not UTF-8; convert it first");
      strip(*text);
    }
    if (const std::string fault = fault_of(entry); !fault.empty())
      refuse_entry(entry.line, number, fault);
  }
  // Indexing costs far more than checking, so every bad entry is refused first.
  for (std::size_t number = 0; Entry& entry : entries) {
    ++number;
    if (const std::size_t at = end_of_run(entry.word, 0, std::not_fn(is_letter));
        at < entry.word.size()) {
      const std::string_view script = script_of(point_at(entry.word, at));
      if (!first_rewrites_.contains(script) && !marks_of(entry))
        first_rewrites_.try_emplace(script, entry.line, number);
    }
    std::string key = key_of(entry.word);
    by_word_.try_emplace(by_word_.end(), std::move(key), std::move(entry));
  }
}

std::optional<LexiconMatch> Lexicon::Table::find(std::string_view text, std::size_t at,
                                                 const Profile& profile) const {
  while (at < text.size()) {
    const Range atom{at, atom_end(text, at, profile)};
    if (const auto match = longest_at(text, atom, profile)) return match;
    at = atom.end;
  }
  return std::nullopt;
}

std::optional<LexiconMatch> Lexicon::Table::longest_at(std::string_view text, Range first,
                                                       const Profile& profile) const {
  std::optional<LexiconMatch> longest;
  std::string key;
  // A word may take several times its key's bytes, in another normal form or with tatweel.
  for (Range atom = first; atom.end - first.start <= 4 * kLongestWord;) {
    key += key_of(text.substr(atom.start, atom.end - atom.start));
    const auto found = by_word_.lower_bound(key);
    if (key.empty() || found == by_word_.end() || !found->first.starts_with(key)) break;
    if (found->first == key) longest = {{first.start, atom.end}, &found->second};
    if (atom.end == text.size()) break;
    atom = {atom.end, atom_end(text, atom.end, profile)};
  }
  return longest;
}

void Lexicon::Table::require_only_marks(const Scripts& scripts) const {
  for (const auto& [script, place] : first_rewrites_) {
    if (!scripts.empty() && std::ranges::count(scripts, script) == 0) continue;
    refuse_entry(place.first, place.second,
                 "this model only adds marks; give the word without marks, and as its answer the "
                 "same letters with marks");
  }
}

void Lexicon::Table::refuse_entry(std::size_t line, std::size_t number,
                                  std::string_view cause) const {
  throw InputError(file_, fmt::format("{} {}: {}", line > 0 ? "line" : "entry",
                                      line > 0 ? line : number, cause));
}

std::optional<std::vector<std::u32string>> marks_of(const Lexicon::Entry& entry) {
  const std::string word = key_of(entry.word);
  if (std::ranges::any_of(code_points(word), is_diacritic)) return std::nullopt;
  return marks_added(word, model_form(entry.answer, Normalization::automatic));
}

}  // namespace imf
