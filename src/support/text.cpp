#include "support/text.hpp"

#include <unicode/unistr.h>
#include <unicode/ustring.h>

#include <algorithm>

#include "imf/common.hpp"

namespace imf {
namespace {

std::int32_t icu_length(std::size_t length) {
  if (length > INT32_MAX) throw InputError("a text passes the limit of 2 GiB; split it");
  return static_cast<std::int32_t>(length);
}

icu::StringPiece piece_of(std::string_view bytes) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  return {bytes.data(), icu_length(bytes.size())};
}

icu::UnicodeString from_utf8(std::string_view bytes) {
  return icu::UnicodeString::fromUTF8(piece_of(bytes));
}

std::string utf8_of(const icu::UnicodeString& text) {
  std::string bytes;
  text.toUTF8String(bytes);
  return bytes;
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::StringPiece piece = piece_of(bytes);
  u_strFromUTF8(nullptr, 0, nullptr, piece.data(), piece.length(), &status);
  return status != U_INVALID_CHAR_FOUND;
}

std::string repair_utf8(std::string_view bytes) { return utf8_of(from_utf8(bytes)); }

std::u32string code_points(std::string_view utf8) {
  const icu::UnicodeString text = from_utf8(utf8);
  std::u32string points(text.countChar32(), 0);
  UErrorCode status = U_ZERO_ERROR;
  text.toUTF32(reinterpret_cast<UChar32*>(points.data()), icu_length(points.size()), status);
  return points;
}

std::string to_utf8(std::u32string_view points) {
  return utf8_of(icu::UnicodeString::fromUTF32(reinterpret_cast<const UChar32*>(points.data()),
                                               icu_length(points.size())));
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

bool is_hex(std::string_view text, std::size_t length) {
  return text.size() == length &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_plain_file_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\\\0", 3)) == std::string_view::npos;
}

}  // namespace imf
