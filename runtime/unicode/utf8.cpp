#include "unicode/utf8.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace imf {
namespace {

constexpr char32_t kReplacement = 0xfffd;

/// The result has 0 bytes if the text starts with invalid UTF-8.
Character valid_character(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) < 0x80) return {static_cast<char32_t>(text[0]), 1};
  utf8proc_int32_t point = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                      std::ssize(text), &point);
  return bytes > 0 ? Character{static_cast<char32_t>(point), static_cast<std::size_t>(bytes)}
                   : Character{};
}

/// How many bytes of an invalid sequence could have begun a character. It is at least one.
std::size_t broken_bytes(std::string_view text) {
  for (std::size_t length = std::min<std::size_t>(text.size(), 3); length > 1; --length) {
    if (valid_character(std::string(text.substr(0, length)) + "\x80\x80").bytes > length)
      return length;
  }
  return 1;
}

}  // namespace

Character first_character(std::string_view text) {
  const Character character = valid_character(text);
  return character.bytes > 0 ? character : Character{kReplacement, broken_bytes(text)};
}

bool is_utf8(std::string_view bytes) {
  for (std::size_t length = 0; !bytes.empty(); bytes.remove_prefix(length)) {
    length = valid_character(bytes).bytes;
    if (length == 0) return false;
  }
  return true;
}

std::string repair_utf8(std::string_view bytes) {
  return is_utf8(bytes) ? std::string(bytes) : to_utf8(code_points(bytes));
}

std::u32string code_points(std::string_view utf8) {
  std::u32string points;
  while (!utf8.empty()) {
    const auto [point, bytes] = first_character(utf8);
    points += point;
    utf8.remove_prefix(bytes);
  }
  return points;
}

std::string to_utf8(std::u32string_view points) {
  std::string text;
  for (const char32_t point : points) append_utf8(text, point);
  return text;
}

void append_utf8(std::string& text, char32_t point) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto length =
      utf8proc_encode_char(utf8proc_codepoint_valid(point) ? point : kReplacement, bytes.data());
  text.append(bytes.begin(), bytes.begin() + length);
}

}  // namespace imf
