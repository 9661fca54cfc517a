// Users' text as HTML.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace imf {

/// Text that stays text. Control characters, and those that reorder text, are shown by their code.
std::string escape_html(std::string_view text);

/// Both texts as HTML, with what they do not share in <mark>. A mark never cuts a letter from its
/// accents.
std::pair<std::string, std::string> mark_differences(std::string_view a, std::string_view b);

}  // namespace imf
