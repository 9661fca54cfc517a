#include "package/markdown.hpp"

namespace imf {

std::string markdown_text(std::string_view value) {
  std::string text;
  for (const char c : value) {
    if (c == '<' || c == '>' || c == '&') {
      text += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    if (std::string_view("\\`*_[]|~$").find(c) != std::string_view::npos) text += '\\';
    text += static_cast<unsigned char>(c) < 0x20 ? ' ' : c;
  }
  return text.empty() ? "not stated" : text;
}

}  // namespace imf
