"""Prints runtime/unicode/tables.hpp, from a folder of the Unicode Character Database.

It holds the properties that utf8proc lacks.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def ranges_of(path: Path) -> Iterator[tuple[int, int, str, str]]:
    """The first and last code point, the value and the general category of each line."""
    pattern = r"^([0-9A-F]+)(?:\.\.([0-9A-F]+))? *; (\w+) +# (\S\S)"
    for first, last, value, category in re.findall(pattern, path.read_text(), re.M):
        yield int(first, 16), int(last or first, 16), value, category


def table(name: str, rows: list[tuple[int, int, str]], across_gaps: bool = False) -> str:
    merged: list[tuple[int, int, str]] = []
    for first, last, value in sorted(rows):
        if merged and merged[-1][2] == value and (across_gaps or merged[-1][1] + 1 == first):
            first = merged.pop()[0]
        merged.append((first, last, value))
    cells = [f'{{0x{first:05X}, 0x{last:05X}, "{value}"}},' for first, last, value in merged]
    lines = ["    " + " ".join(cells[at : at + 3]) for at in range(0, len(cells), 3)]
    head = f"inline constexpr std::array<PointRange, {len(cells)}> {name}{{{{"
    return "\n".join([head, *lines, "}};"])


def header(folder: Path) -> str:
    version = re.findall(r"[\d.]+\d", (folder / "Scripts.txt").read_text())[0]
    aliases = (folder / "PropertyValueAliases.txt").read_text()
    codes = {name: code for code, name in re.findall(r"^sc *; (\w+) *; (\w+)", aliases, re.M)}
    scripts = [
        (first, last, codes[name])
        for first, last, name, category in ranges_of(folder / "Scripts.txt")
        if category[0] in "LM"
    ]
    sentence_ends = [
        (first, last, role)
        for first, last, role, _ in ranges_of(folder / "auxiliary/SentenceBreakProperty.txt")
        if role in ("ATerm", "STerm", "Close")
    ]
    leading_vowels = [
        (first, last, "yes")
        for first, last, name, _ in ranges_of(folder / "PropList.txt")
        if name == "Logical_Order_Exception"
    ]
    return f"""// Written by `make unicode-tables` from the Unicode Character Database {version}, which is
// copyright Unicode, Inc., under the Unicode License.
#pragma once

#include <array>
#include <string_view>

namespace imf {{

struct PointRange {{
  char32_t first, last;
  std::string_view value;
}};

// clang-format off
/// These hold for letters and marks alone, so a range may span other characters.
{table("kScriptRanges", scripts, across_gaps=True)}

{table("kSentenceRanges", sentence_ends)}

{table("kLeadingVowelRanges", leading_vowels)}
// clang-format on

}}  // namespace imf"""


if __name__ == "__main__":
    print(header(Path(sys.argv[1])))
