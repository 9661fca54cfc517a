"""Prints the page on commands, with each table of flags made from the program's own help.

Usage: flag_tables.py PROGRAM PAGE
"""

import re
import subprocess
import sys
from pathlib import Path

# The help has each flag to the left of this column, and its description to the right.
COLUMN = 30


def entries_of(help_text: str) -> list[tuple[str, str]]:
    entries: list[tuple[str, str]] = []
    for line in re.findall(r"^  .*\S.*", help_text.split("\nExample:")[0], re.M):
        if line[:COLUMN].isspace():
            flag, description = entries.pop()
            entries.append((flag, f"{description} {line.strip()}"))
        elif line[COLUMN - 1 : COLUMN] == " " and not line.endswith(" "):
            entries.append((line[:COLUMN].strip(), line[COLUMN:]))
        else:  # The flag is too long to share its line.
            entries.append((line.strip(), ""))
    return [(flag, description.strip()) for flag, description in entries if "--help" not in flag]


def table_for(program: str, command: str) -> str:
    help_text = subprocess.check_output([program, command, "--help"], encoding="utf-8")
    rows = ["| Argument | Meaning |", "|---|---|"]
    for flag, description in entries_of(help_text):
        words = [word for word in flag.split() if word != "REQUIRED"]
        shown = " ".join(words if flag.startswith("-") else words[1:])
        # Markdown would take <id> for HTML, and two $ for a formula.
        meaning = re.sub(r"\S*<\w+>[\w<>/.-]*|--[a-z-]+|\$\w+|\{\w+\}", r"`\g<0>`", description)
        cells = [f"`{shown}`", f"Required. {meaning}" if "REQUIRED" in flag else meaning]
        rows.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(rows)


def main(program: str, page: str) -> None:
    text = re.sub(
        r"(<!-- flags of (\w+) -->\n).*?(<!-- end -->)",
        lambda match: f"{match[1]}\n{table_for(program, match[2])}\n\n{match[3]}",
        Path(page).read_text(encoding="utf-8"),
        flags=re.S,
    )
    sys.stdout.buffer.write(text.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
