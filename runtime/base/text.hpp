// Small string helpers.
#pragma once

#include <string>
#include <string_view>

namespace imf {

std::string_view trim(std::string_view text);
std::string ascii_lower(std::string_view text);
bool is_digits(std::string_view text);
/// Whether `text` is exactly `length` lowercase hex digits.
bool is_hex(std::string_view text, std::size_t length);
/// Whether `name`, joined to a folder, stays in that folder.
bool is_plain_file_name(std::string_view name);

}  // namespace imf
