#include "gate/learning.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "text/diacritics.hpp"
#include "text/model_form.hpp"
#include "text/tags.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

/// In how many rows each thing occurs.
template <typename Key>
class RowCounts {
 public:
  void add(const std::set<Key>& of_row) {
    for (const Key& key : of_row) ++rows_[key];
  }
  template <typename List>
  [[nodiscard]] List in_at_least(double rows) const {
    List keys;
    for (const auto& [key, count] : rows_) {
      if (count >= rows) keys.push_back(key);
    }
    return keys;
  }

 private:
  std::map<Key, double> rows_;
};

std::set<std::string_view> scripts_in(std::u32string_view text) {
  std::set<std::string_view> scripts;
  for (const char32_t point : text) {
    if (is_letter(point)) scripts.insert(known_script(script_of(point)));
  }
  scripts.erase("");
  return scripts;
}

bool is_in_letter(char32_t point) { return is_letter(point) || is_combining_mark(point); }

/// The letters, and the signs of stress and length, that only phonetic alphabets have.
bool is_phonetic(char32_t point) {
  return is_between(point, 0x250, 0x2b7) || is_between(point, 0x2c8, 0x2d1) ||
         is_between(point, 0x2e5, 0x2e9);
}

/// How many rows have each trait.
struct Census {
  double rows = 0, spaced = 0, in_nfc = 0, in_nfd = 0, only_marked = 0, with_new_marks = 0;
  double phonetic = 0, spelled_out = 0, same_script = 0;
  RowCounts<std::string_view> scripts, marked_scripts, target_scripts;
  RowCounts<char32_t> inner_signs, outer_signs;
  std::size_t longest = 0;

  void add(const std::string& input, const std::string& target) {
    const std::u32string points = code_points(input), answer = code_points(target);
    const auto spaces = std::ranges::count_if(points, is_white_space);
    ++rows;
    spaced += spaces > 0 ? 1 : 0;
    in_nfc += in_normal_form(input, Normalization::nfc) == input ? 1 : 0;
    in_nfd += in_normal_form(input, Normalization::nfd) == input ? 1 : 0;
    longest = std::max(longest, input.size());
    scripts.add(scripts_in(points));
    target_scripts.add(scripts_in(answer));
    phonetic += std::ranges::any_of(answer, is_phonetic) ? 1 : 0;
    // Phonemes are written with a space after every one to three characters.
    const auto new_spaces = std::ranges::count_if(answer, is_white_space) - spaces;
    spelled_out += new_spaces > 0 && 4 * (new_spaces + 1) > std::ssize(answer) ? 1 : 0;
    same_script += scripts_in(points) == scripts_in(answer) && points.size() <= answer.size() &&
                           bare_letters(input) == bare_letters(target)
                       ? 1
                       : 0;
    add_marks(input, target, points);
    add_signs(points);
  }

 private:
  static std::u32string bare_letters(std::string_view text) {
    std::u32string points = code_points(in_normal_form(text, Normalization::nfd));
    std::erase_if(points, is_combining_mark);
    return points;
  }

  void add_marks(std::string_view input, std::string_view target, std::u32string bases) {
    const auto marks = marks_added(input, target);
    if (!marks) return;
    std::erase_if(bases, is_combining_mark);
    std::u32string marked;
    for (std::size_t i = 0; i < bases.size(); ++i) {
      if (!(*marks)[i].empty()) marked += bases[i];
    }
    ++only_marked;
    with_new_marks += marked.empty() ? 0 : 1;
    marked_scripts.add(scripts_in(marked));
  }

  void add_signs(std::u32string_view points) {
    std::set<char32_t> inner, outer;
    for (std::size_t at = 0; at < points.size(); ++at) {
      if (is_in_letter(points[at]) || is_white_space(points[at])) continue;
      const bool is_inner = at > 0 && at + 1 < points.size() && is_in_letter(points[at - 1]) &&
                            is_in_letter(points[at + 1]) && !is_digit(points[at]);
      (is_inner ? inner : outer).insert(points[at]);
    }
    inner_signs.add(inner);
    outer_signs.add(outer);
  }
};

std::string without_spaces_around(std::string_view text) {
  return to_utf8(stripped(code_points(text)));
}

std::string task_of(const Census& census, bool adds_marks) {
  const bool restores_letters = 2 * census.same_script > census.rows;
  if (adds_marks || restores_letters) return "diacritization";
  return 2 * std::max(census.phonetic, census.spelled_out) > census.rows ? "g2p" : "translit";
}

}  // namespace

LearnedText learn_text(std::span<const TextPair> pairs) {
  Census census;
  for (const auto& [input, target] : pairs) {
    const std::string text = without_spaces_around(input.substr(typed_tag_length(input)));
    if (!text.empty()) census.add(text, without_spaces_around(target));
  }
  const double rows = census.rows, few = rows / 100, nearly_all = 0.98 * rows;
  const auto scripts = census.scripts.in_at_least<Scripts>(few);
  // Test sets of Arabic often respell a few letters, which their models should still leave alone.
  const bool is_abjad = std::ranges::find_first_of(scripts, abjads()) != scripts.end();
  const bool adds_marks =
      census.only_marked >= (is_abjad ? 0.5 : 0.9) * rows && census.with_new_marks >= 0.1 * rows;
  LearnedText learned{.profiles = {},
                      .task = task_of(census, adds_marks),
                      .source_script = fmt::to_string(fmt::join(scripts, ", ")),
                      .target = fmt::to_string(
                          fmt::join(census.target_scripts.in_at_least<Scripts>(10 * few), ", "))};
  if (learned.task == "g2p" && 2 * census.phonetic > rows) learned.target = "IPA";

  Profile profile{.unit = rows - census.spaced >= nearly_all ? Unit::word : Unit::line,
                  .scripts = adds_marks ? census.marked_scripts.in_at_least<Scripts>(few) : scripts,
                  .normal_form = census.in_nfc >= nearly_all   ? Normalization::nfc
                                 : census.in_nfd >= nearly_all ? Normalization::nfd
                                                               : Normalization::none,
                  .adds_marks = adds_marks};
  // Cutting a long word costs a transliterator little, but changes how the word is spoken.
  const std::size_t least = profile.unit == Unit::word && learned.task == "translit" ? 16 : 64;
  profile.longest = std::clamp(census.longest, least, kMaxInputBytes);
  if (profile.unit == Unit::line) {
    learned.profiles = {profile};
    return learned;
  }
  for (const double least_rows : {few / 2, 1.0}) {
    constexpr std::size_t kMostSigns = 200;
    profile.in_words =
        census.inner_signs.in_at_least<std::u32string>(least_rows).substr(0, kMostSigns);
    profile.at_word_ends =
        census.outer_signs.in_at_least<std::u32string>(least_rows).substr(0, kMostSigns);
    learned.profiles.push_back(profile);
  }
  return learned;
}

}  // namespace imf
