// Users' text as HTML.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace imf {

/// Escapes text, so that it cannot act as markup. Control characters, and those that reorder text,
/// are shown by their code.
std::string escape_html(std::string_view text);
/// As in "U+0065 U+0301".
std::string codes_of(std::string_view text);

/// Both texts as HTML, with what they do not share in <mark>. A mark never cuts a letter from its
/// accents. A difference that the eye could not see is also shown by its code points.
std::pair<std::string, std::string> mark_differences(std::string_view a, std::string_view b);

}  // namespace imf
