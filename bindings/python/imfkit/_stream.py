"""Answering an iterable as it is read."""

import collections
import os
import warnings
from collections.abc import Generator, Iterator
from typing import Any

from imfkit import _core
from imfkit._arguments import Callback, OnToken, Progress
from imfkit._errors import TruncationWarning
from imfkit._loading import Loaded
from imfkit._progress import watched
from imfkit._texts import Row, is_missing


class _Queue:
    """The texts that have been read, and not yet answered."""

    def __init__(
        self,
        model: Loaded,
        decoding: _core.TranslateOptions,
        progress: Callback | None,
        on_token: OnToken,
    ) -> None:
        self._model, self._decoding = model, decoding
        self._progress, self._on_token = progress, on_token
        self._answered = 0
        self._opened, self._process = self._open(), os.getpid()
        self._has_warned = False
        self.waiting: collections.deque[Row] = collections.deque()

    def _open(self) -> _core.Stream:
        tell, hear, first = self._progress, self._on_token, self._answered
        return _core.Stream(
            self._model.get(),
            decoding=self._decoding,
            # The library would give the texts read so far as the total.
            progress=None if tell is None else lambda stage, done, _: tell(stage, done, 0),
            on_token=None if hear is None else lambda index, token: hear(first + index, token),
        )

    def _submit(self, row: Row, index: int) -> None:
        self._opened.add("" if is_missing(row.text) else row.text, row.prefix, row.continues, index)

    @property
    def stream(self) -> _core.Stream:
        self._follow_fork()
        return self._opened

    def _follow_fork(self) -> None:
        # The parent's stream may be waiting for a thread that a forked child does not have.
        if self._process != os.getpid():
            self._opened, self._process = self._open(), os.getpid()
            for index, row in enumerate(self.waiting, self._answered):
                self._submit(row, index)

    def add(self, row: Row) -> None:
        self._follow_fork()
        self._submit(row, self._answered + len(self.waiting))
        self.waiting.append(row)

    def answer(self) -> object:
        output, is_cut, loops = self.stream.next()
        text = self.waiting.popleft().text
        if (is_cut or loops) and not self._has_warned:
            self._has_warned = True
            cause = "the length cap cut" if is_cut else "a loop was cut from"
            advice = "it repeats itself" if loops else "raise max_len"
            message = f"{cause} the output at index {self._answered}, and later ones may be cut too; {advice}"
            warnings.warn(message, TruncationWarning, stacklevel=3)
        self._answered += 1
        return text if is_missing(text) else output


def outputs_of(
    rows: Iterator[Row],
    model: Loaded,
    decoding: _core.TranslateOptions,
    progress: Progress,
    on_token: OnToken,
) -> Generator[Any, None, None]:
    with watched(progress) as callback:
        queue = _Queue(model, decoding, callback, on_token)
        failure = None
        while True:
            try:
                queue.add(next(rows))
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
