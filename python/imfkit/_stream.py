"""Answering an iterable as it is read."""

import collections
import os
import warnings
from collections.abc import Generator, Iterator

from imfkit import _core
from imfkit._arguments import Callback, Progress
from imfkit._errors import TruncationWarning
from imfkit._loading import Loaded
from imfkit._progress import watched


class _Queue:
    """The texts that have been read, and not yet answered."""

    def __init__(
        self, model: Loaded, decoding: _core.TranslateOptions, progress: Callback | None
    ) -> None:
        self._model, self._decoding, self._progress = model, decoding, progress
        self._opened, self._process = self._open(), os.getpid()
        self._answered = 0
        self._has_warned = False
        self.waiting: collections.deque[str] = collections.deque()

    def _open(self) -> _core.Stream:
        tell = self._progress
        # The library would give the texts read so far as the total.
        without_total = None if tell is None else lambda stage, done, _: tell(stage, done, 0)
        return _core.Stream(self._model.get(), decoding=self._decoding, progress=without_total)

    @property
    def stream(self) -> _core.Stream:
        # The parent's may be waiting for a thread that a forked child does not have.
        if self._process != os.getpid():
            self._opened, self._process = self._open(), os.getpid()
            for index, text in enumerate(self.waiting, self._answered):
                self._opened.add(text, index)
        return self._opened

    def add(self, text: str) -> None:
        self.stream.add(text, self._answered + len(self.waiting))
        self.waiting.append(text)

    def answer(self) -> str:
        output, is_cut, loops = self.stream.next()
        self.waiting.popleft()
        if is_cut and not self._has_warned:
            self._has_warned = True
            advice = "it repeats itself" if loops else "raise max_len"
            message = f"the length cap cut the output at index {self._answered}, and may cut later ones; {advice}"
            warnings.warn(message, TruncationWarning, stacklevel=3)
        self._answered += 1
        return output


def outputs_of(
    texts: Iterator[str], model: Loaded, decoding: _core.TranslateOptions, progress: Progress
) -> Generator[str, None, None]:
    with watched(progress) as callback:
        queue = _Queue(model, decoding, callback)
        failure = None
        while True:
            try:
                queue.add(next(texts))
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            while queue.stream.has_answer_due():
                yield queue.answer()
        while queue.waiting:
            yield queue.answer()
        if failure is not None:
            raise failure
