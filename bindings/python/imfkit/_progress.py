"""The progress bar of a notebook. It is plain HTML, so it needs no widgets."""

import contextlib
import html
import sys
import time
from collections.abc import Iterator
from typing import Any

from imfkit._arguments import Callback, Progress

_SECONDS_BETWEEN_DRAWINGS = 0.25


class _Bar:
    def __init__(self, display: Any) -> None:
        self._display = display
        self._handle: Any = None
        # Work that is over sooner shows nothing.
        self._drawn_at = time.monotonic()

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() - self._drawn_at < _SECONDS_BETWEEN_DRAWINGS:
            return
        self._drawn_at = time.monotonic()
        count = f"{done / total:.0%}" if total else f"{done:,}" if done else ""
        extent = f' value="{done}" max="{total}"' if total else ""
        line = f"{stage} {count}"
        shown = {
            "text/html": f"<progress{extent}></progress> {html.escape(line)}",
            "text/plain": line,
        }
        if self._handle is None:
            self._handle = self._display(shown, raw=True, display_id=True)
        else:
            self._handle.update(shown, raw=True)

    def clear(self) -> None:
        if self._handle is not None:
            self._handle.update({"text/html": "", "text/plain": ""}, raw=True)


@contextlib.contextmanager
def watched(progress: Progress) -> Iterator[Callback | None]:
    """The callback for one call: the user's own, a notebook's bar, or none."""
    if progress is not None and progress is not False:
        if not callable(progress):
            raise TypeError("progress must be a function of (stage, done, total), False or None")
        yield progress
    elif progress is None and _is_in_notebook():
        bar = _Bar(sys.modules["IPython.display"].display)
        try:
            yield bar
        finally:
            bar.clear()
    else:
        yield None


def _is_in_notebook() -> bool:
    if "IPython.display" not in sys.modules:
        return False
    return hasattr(sys.modules["IPython"].get_ipython(), "kernel")
