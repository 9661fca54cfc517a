#include "unicode/script_names.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "unicode/characters.hpp"

namespace imf {
namespace {

constexpr std::string_view kAsciiLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// ISO 15924's variants and mixtures, which Unicode does not count as scripts.
constexpr auto kAliases =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"Aran", "Arab"},
                                                                  {"Cyrs", "Cyrl"},
                                                                  {"Geok", "Geor"},
                                                                  {"Hanb", "Hani Bopo"},
                                                                  {"Hans", "Hani"},
                                                                  {"Hant", "Hani"},
                                                                  {"Hrkt", "Hira Kana"},
                                                                  {"Jamo", "Hang"},
                                                                  {"Jpan", "Hani Hira Kana"},
                                                                  {"Kore", "Hang Hani"},
                                                                  {"Latf", "Latn"},
                                                                  {"Latg", "Latn"},
                                                                  {"Syre", "Syrc"},
                                                                  {"Syrj", "Syrc"},
                                                                  {"Syrn", "Syrc"}});

}  // namespace

std::optional<Scripts> scripts_named(std::string_view codes) {
  Scripts scripts;
  for (std::size_t at = 0; (at = codes.find_first_of(kAsciiLetters, at)) != codes.npos;) {
    std::string code(codes.substr(at, codes.find_first_not_of(kAsciiLetters, at) - at));
    at += code.size();
    for (char& letter : code) letter |= 0x20;
    code[0] &= ~0x20;
    if (code == "Zyyy") return Scripts();
    const auto alias =
        std::ranges::find_if(kAliases, [&](const auto& one) { return one.first == code; });
    if (alias == kAliases.end() && known_script(code).empty()) return std::nullopt;
    add_scripts(scripts, alias == kAliases.end() ? Scripts{known_script(code)}
                                                 : *scripts_named(alias->second));
  }
  return scripts.empty() ? std::nullopt : std::optional(scripts);
}

void add_scripts(Scripts& scripts, const Scripts& more) {
  for (const std::string_view script : more) {
    if (std::ranges::count(scripts, script) == 0) scripts.push_back(script);
  }
}

}  // namespace imf
