// Reading back what `on_one_line` wrote.
#pragma once

#include <string>
#include <string_view>

namespace imf {

bool has_line_end(std::string_view text);
/// For a line whose line ends and backslashes were spelled out.
std::string from_one_line(std::string_view line);

}  // namespace imf
