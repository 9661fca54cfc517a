"""`python -m imfkit` and the `imf` command: both become the bundled program."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / "imf", ["imf", *sys.argv[1:]])


if __name__ == "__main__":
    main()
