#include "text/profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "unicode/characters.hpp"

namespace imf {

Role Profile::role_of(char32_t point) const {
  if (!is_letter(point)) return is_combining_mark(point) ? Role::mark : Role::other;
  const std::string_view script = script_of(point);
  if (script.empty()) return is_modifier_letter(point) ? Role::shared : Role::foreign;
  const bool is_own = scripts.empty() || std::ranges::find(scripts, script) != scripts.end();
  return is_own ? Role::letter : Role::foreign;
}

bool Profile::has_letter(std::string_view text) const {
  return end_of_run(text, 0, [&](char32_t point) { return role_of(point) != Role::letter; }) <
         text.size();
}

bool Profile::straightens_apostrophes() const {
  return in_words && is_one_of('\'', *in_words + at_word_ends) &&
         !is_one_of(U'’', *in_words + at_word_ends);
}

std::size_t Profile::limit(Unit of) const {
  // The format's other runtimes cut lines at this length too.
  constexpr std::size_t kUsualLine = 1400, kUsualWord = 64;
  if (longest > 0) return longest;
  if (of == Unit::word) return kUsualWord;
  return of == Unit::row && (is_raw || cuts_at_sentences) ? kMaxInputBytes : kUsualLine;
}

Profile overridden(Profile profile, const TranslateOptions& options) {
  if (options.raw) {
    return {.unit = Unit::row,
            .normal_form = Normalization::none,
            .longest = options.window,
            .cuts_at_sentences = profile.cuts_at_sentences,
            .skips_marks = options.keep_marks,
            .is_raw = true};
  }
  if (options.unit != Unit::automatic) {
    if (profile.unit != Unit::automatic && profile.unit != options.unit) profile.longest = 0;
    profile.unit = options.unit;
  }
  if (options.window > 0) profile.longest = options.window;
  if (options.normalize != Normalization::automatic) profile.normal_form = options.normalize;
  profile.skips_marks = profile.adds_marks |= options.keep_letters;
  if (profile.adds_marks && profile.unit == Unit::automatic) profile.unit = Unit::line;
  return profile;
}

std::string describe(const Profile& profile) {
  if (profile.is_raw) return "raw";
  constexpr std::array kUnits{"by lines, or else by words", "by words", "by lines", "by rows"};
  std::string text = kUnits.at(static_cast<std::size_t>(profile.unit));
  text += fmt::format(", {} bytes at most", profile.limit(profile.unit));
  if (!profile.scripts.empty()) text += fmt::format(", in {}", fmt::join(profile.scripts, "+"));
  if (profile.normal_form == Normalization::nfc || profile.normal_form == Normalization::nfd)
    text += fmt::format(", as {}", name_of(profile.normal_form));
  return profile.adds_marks ? text + ", adding only marks" : text;
}

std::string_view name_of(Unit unit) {
  return std::array{"auto", "word", "line", "row"}.at(static_cast<std::size_t>(unit));
}

std::string_view name_of(Normalization form) {
  return std::array{"none", "nfc", "nfd", "auto"}.at(static_cast<std::size_t>(form));
}

}  // namespace imf
