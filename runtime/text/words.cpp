#include "text/words.hpp"

#include <algorithm>
#include <array>

#include "unicode/characters.hpp"

namespace imf {
namespace {

/// Whether `joiner` is part of the word that it stands in.
bool joins(char32_t before, char32_t joiner, char32_t after, const Profile& profile) {
  if (profile.in_words)
    return is_one_of(joiner, *profile.in_words) ||
           (joiner == U'’' && profile.straightens_apostrophes());
  if (is_one_of(joiner, U"\u200c\u200d\u05f3\u05f4")) return true;
  // An apostrophe changes how an English word sounds, but a transliterator would only copy it.
  return is_one_of(joiner, U"'’") &&
         (profile.is_g2p || (is_latin_letter(before) && is_latin_letter(after)));
}

/// A vowel sign of the model's script may start a word, as it does in text typed in visual order.
bool starts_word(char32_t point, Role role, const Profile& profile) {
  if (role != Role::mark) return role == Role::letter;
  const std::string_view script = script_of(point);
  return !script.empty() &&
         (profile.scripts.empty() || std::ranges::count(profile.scripts, script) > 0);
}

struct WordCount {
  std::size_t words = 0, letters = 0, longest = 0;
};

WordCount count_words(std::string_view text, const Profile& profile) {
  WordCount count;
  for (Range word; (word = next_word(text, word.end, profile)).start < text.size();) {
    ++count.words;
    count.longest = std::max(count.longest, word.end - word.start);
  }
  count.letters = std::ranges::count_if(code_points(text), is_letter);
  return count;
}

}  // namespace

Range next_word(std::string_view text, std::size_t at, const Profile& profile) {
  for (std::size_t start = at; at < text.size();) {
    const auto [point, bytes] = first_character(text.substr(at));
    const Role role = profile.role_of(point);
    if (starts_word(point, role, profile)) return {start, word_end(text, at, profile)};
    at += bytes;
    if (role != Role::shared && !is_one_of(point, profile.at_word_ends)) start = at;
  }
  return {text.size(), text.size()};
}

std::size_t word_end(std::string_view text, std::size_t at, const Profile& profile) {
  for (char32_t last_letter = 0; at < text.size();) {
    const auto [point, bytes] = first_character(text.substr(at));
    const Role role = profile.role_of(point);
    if (role == Role::foreign) break;
    if (role == Role::letter) last_letter = point;
    if (role == Role::other && !is_one_of(point, profile.at_word_ends)) {
      const char32_t next = at + bytes < text.size() ? point_at(text, at + bytes) : 0;
      if (!joins(last_letter, point, next, profile) ||
          !starts_word(next, profile.role_of(next), profile))
        break;
    }
    at += bytes;
  }
  return at;
}

bool is_latin_letter(char32_t point) { return is_letter(point) && script_of(point) == "Latn"; }

bool is_unspaced_letter(char32_t point) {
  constexpr auto kScripts = std::to_array<std::string_view>(
      {"Bali", "Hani", "Hira", "Java", "Kana", "Khmr", "Lana", "Laoo", "Mymr", "Talu", "Thai"});
  return is_letter(point) && std::ranges::count(kScripts, script_of(point)) > 0;
}

LineVerdict judge_line(std::string_view line, const Hypothesis& answer, const Profile& profile) {
  // A model that is given its own kind of input is far surer of each token than this.
  constexpr double kDoubtfulScore = -0.05;
  const WordCount asked = count_words(line, profile), given = count_words(answer.output, Profile());
  if (answer.truncated && given.words > 1) return LineVerdict::answered;  // `max_len` shortened it.
  const bool has_long_run = asked.longest > profile.limit(Unit::word);
  if (answer.loops || 3 * given.words < 2 * asked.words ||
      (has_long_run && 3 * given.letters < 2 * asked.letters))
    return LineVerdict::failed;
  return answer.score < kDoubtfulScore ? LineVerdict::doubtful : LineVerdict::answered;
}

bool are_words_better(std::string_view line, const Hypothesis& whole, const Hypothesis& by_words,
                      const Profile& profile) {
  const WordCount one = count_words(whole.output, Profile());
  const std::size_t letters = count_words(by_words.output, Profile()).letters;
  const std::size_t difference = std::max(one.letters, letters) - std::min(one.letters, letters);
  return by_words.score > whole.score &&
         (one.words != count_words(line, profile).words || 10 * difference > letters);
}

}  // namespace imf
