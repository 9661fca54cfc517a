#include "text/model_form.hpp"

#include "unicode/characters.hpp"
#include "unicode/normal_forms.hpp"

namespace imf {
namespace {

bool is_presentation_form(char32_t point) {
  return is_between(point, 0xfb00, 0xfdff) || is_between(point, 0xfe70, 0xfefc);
}

/// Hangul's vowels and final consonants compose with what precedes them, as marks do.
bool may_compose(char32_t point) {
  return is_combining_mark(point) || is_between(point, 0x1160, 0x11ff);
}

// NFC would also reorder marks and split some letters, which a model that was trained on text as
// people type it has never seen.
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

}  // namespace

std::string in_normal_form(std::string_view text, Normalization form) {
  if (form == Normalization::automatic) return composed(text);
  if (form == Normalization::none) return std::string(text);
  return form == Normalization::nfc ? to_nfc(text) : to_nfd(text);
}

std::string model_form(std::string_view text, Normalization form) {
  std::string plain;
  while (!text.empty()) {
    const auto [point, bytes] = first_character(text);
    if (is_presentation_form(point)) {
      // A mark that stands alone resolves to one on a space or a tatweel.
      const std::string resolved = to_nfkc(text.substr(0, bytes));
      const auto [first, first_bytes] = first_character(resolved);
      plain.append(resolved, first == ' ' || first == kTatweel ? first_bytes : 0);
    } else if (point != kTatweel) {
      plain += text.substr(0, bytes);
    }
    text.remove_prefix(bytes);
  }
  return in_normal_form(plain, form);
}

std::size_t model_bytes(std::string_view character, Normalization form) {
  const bool may_grow =
      form == Normalization::nfd || is_presentation_form(first_character(character).point);
  return may_grow ? model_form(character, form).size() : character.size();
}

}  // namespace imf
