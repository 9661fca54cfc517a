// From the ISO 15924 codes that people write to the scripts that Unicode has.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace imf {

/// Codes as `script_of` gives them, which are static text.
using Scripts = std::vector<std::string_view>;

/// Takes codes in any letter case, with anything but letters between them, as in "Cyrl, Grek".
/// It gives nothing if one of them is unknown, and an empty list, for every script, if one is Zyyy.
std::optional<Scripts> scripts_named(std::string_view codes);

/// Adds those that are new.
void add_scripts(Scripts& scripts, const Scripts& more);

}  // namespace imf
