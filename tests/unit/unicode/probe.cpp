// Shows tests/python/unicode what the room under test says of each line of its input.
#include <iostream>
#include <string>

#include "unicode/characters.hpp"
#include "unicode/normal_forms.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape)
int main() {
  using namespace imf;
  for (std::string line; std::getline(std::cin, line);) {
    const std::string text = repair_utf8(line);
    const char32_t first = point_at(text, 0);
    std::cout << is_utf8(line) << '\t' << text << '\t' << to_nfc(text) << '\t' << to_nfd(text)
              << '\t' << to_nfkc(text) << '\t' << to_lower(text) << '\t' << script_of(first) << '\t'
              << is_leading_vowel(first) << '\t' << is_white_space(first) << '\n';
  }
}
