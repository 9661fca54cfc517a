#include "unicode/normal_forms.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <vector>

#include "unicode/characters.hpp"

namespace imf {
namespace {

using Points = std::vector<utf8proc_int32_t>;

int combining_class(utf8proc_int32_t point) {
  return utf8proc_get_property(point)->combining_class;
}

// utf8proc's own reordering takes quadratic time in a run's length.
void put_marks_in_order(Points& points) {
  for (auto start = points.begin(); start != points.end();) {
    start = std::find_if(start, points.end(), combining_class);
    const auto end = std::find_if_not(start, points.end(), combining_class);
    if (end - start > 1) std::ranges::stable_sort(start, end, {}, combining_class);
    start = end;
  }
}

std::string normalized(std::string_view text, unsigned flags) {
  const auto options = static_cast<utf8proc_option_t>(flags | UTF8PROC_STABLE);
  std::array<utf8proc_int32_t, 18> parts{};  // U+FDFA has the longest decomposition.
  Points points;
  points.reserve(text.size());
  while (!text.empty()) {
    const auto [point, bytes] = first_character(text);
    const auto count = utf8proc_decompose_char(point, parts.data(), parts.size(), options, nullptr);
    points.insert(points.end(), parts.begin(), parts.begin() + count);
    text.remove_prefix(bytes);
  }
  put_marks_in_order(points);
  points.resize(utf8proc_normalize_utf32(points.data(), std::ssize(points), options));
  std::string result;
  for (const utf8proc_int32_t point : points) append_utf8(result, point);
  return result;
}

/// Hangul's vowels and final consonants compose with what precedes them, as marks do.
bool may_compose(char32_t point) {
  return is_combining_mark(point) || is_between(point, 0x1160, 0x11ff);
}

}  // namespace

std::string to_nfc(std::string_view text) { return normalized(text, UTF8PROC_COMPOSE); }

std::string to_nfd(std::string_view text) { return normalized(text, UTF8PROC_DECOMPOSE); }

std::string to_nfkc(std::string_view text) {
  return normalized(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT);
}

std::string composed(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t base = first_character(text).bytes;
    const std::string_view cluster = text.substr(0, end_of_run(text, base, may_compose));
    const std::string shorter = cluster.size() > base ? to_nfc(cluster) : "";
    result += !shorter.empty() && shorter.size() < cluster.size() ? shorter : cluster;
    text.remove_prefix(cluster.size());
  }
  return result;
}

}  // namespace imf
