#include "text/model_form.hpp"

#include "unicode/characters.hpp"
#include "unicode/normal_forms.hpp"

namespace imf {
namespace {

bool is_presentation_form(char32_t point) {
  return is_between(point, 0xfb00, 0xfdff) || is_between(point, 0xfe70, 0xfefc);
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
      // NFKC turns an isolated mark into that mark on a space or a tatweel.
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
