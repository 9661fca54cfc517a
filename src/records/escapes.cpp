#include "records/escapes.hpp"

#include "imf/inputs.hpp"

namespace imf {

bool has_line_end(std::string_view text) { return text.find_first_of("\n\r") != text.npos; }

std::string on_one_line(std::string_view input, std::string_view answer) {
  if (!has_line_end(input) && !has_line_end(answer)) return std::string(answer);
  std::string line;
  for (const char c : answer) {
    if (c == '\n' || c == '\r' || c == '\\') line += '\\';
    line += c == '\n' ? 'n' : c == '\r' ? 'r' : c;
  }
  return line;
}

std::string from_one_line(std::string_view line) {
  std::string answer;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char next = line[at] == '\\' && at + 1 < line.size() ? line[at + 1] : '\0';
    const char meant = next == 'n' ? '\n' : next == 'r' ? '\r' : next == '\\' ? '\\' : '\0';
    answer += meant != '\0' ? meant : line[at];
    at += meant != '\0' ? 1 : 0;
  }
  return answer;
}

}  // namespace imf
