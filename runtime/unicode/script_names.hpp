// From the ISO 15924 codes that people write to the scripts that Unicode has.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace imf {

/// Codes as `script_of` gives them, which are static text.
using Scripts = std::vector<std::string_view>;

/// Takes codes in any letter case, with any non-letters between them, as in "Cyrl, Grek". Returns
/// nothing if a code is unknown. If a code is Zyyy, returns an empty list, which means every
/// script.
std::optional<Scripts> scripts_named(std::string_view codes);

/// Adds the scripts of `more` that are not yet in `scripts`.
void add_scripts(Scripts& scripts, const Scripts& more);

}  // namespace imf
