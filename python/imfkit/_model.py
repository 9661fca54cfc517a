"""A loaded model, for texts in memory."""

import functools
import warnings
from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING, overload

from imfkit import _core
from imfkit._arguments import Decoder, Engine, Progress, StrPath
from imfkit._decoding import Decoding
from imfkit._errors import ModelWarning, warn_of_cuts
from imfkit._loading import Loaded, Origin
from imfkit._progress import watched
from imfkit._results import Hypothesis
from imfkit._stream import outputs_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, ModelWarning, stacklevel=3)


def _lines_of(file: Iterable[str]) -> Iterator[str]:
    """A file's byte order mark and line ends are no part of its texts."""
    for number, line in enumerate(file):
        if isinstance(line, bytes):
            raise TypeError("the file gives bytes; open it for text")
        yield (line if number else line.removeprefix("\ufeff")).rstrip("\r\n")


def _texts_of(given: Iterable[str]) -> Iterator[str]:
    if isinstance(given, bytes | bytearray):
        raise TypeError("the text is bytes; decode it first")
    # Temporary files and other wrappers share no class with those that `open` gives.
    return _lines_of(given) if hasattr(given, "readline") else iter(given)


class Model:
    """A loaded, verified model, from a zip or an id in the index.

    Threads and forked children may share it. A pickle holds its path and options, not its weights.
    """

    def __init__(
        self,
        model: StrPath,
        *,
        engine: Engine = "auto",
        decoder: Decoder = "auto",
        index: StrPath | None = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> None:
        origin = Origin(model, engine, decoder, index, threads)
        with watched(progress) as callback:
            loaded = origin.load(callback)
        self._loaded = Loaded(origin.anchored(), loaded)
        _warn(loaded.warnings())

    def __repr__(self) -> str:
        return f"imfkit.Model({self._loaded.origin.model!r})"

    @property
    def _model(self) -> _core.Model:
        return self._loaded.get()

    @property
    def id(self) -> str:
        return self._model.id()

    @property
    def kind(self) -> str:
        """Either "seq2seq" or "plane"."""
        return self._model.kind()

    @property
    def engine(self) -> str:
        """Which engine runs it: "native" or "onnx"."""
        return self._model.engine()

    @property
    def instruction_set(self) -> str | None:
        """That of the native engine's kernels, such as "AVX2"."""
        return self._model.instruction_set() or None

    @functools.cached_property
    def _score_warnings(self) -> list[str]:
        return self._model.score_warnings()

    @overload
    def translate(  # type: ignore[overload-overlap]
        self,
        text: str,
        *,
        progress: Progress = None,
        **options: "Unpack[Decoding]",
    ) -> str: ...

    @overload
    def translate(
        self,
        text: Iterable[str],
        *,
        progress: Progress = None,
        **options: "Unpack[Decoding]",
    ) -> list[str]: ...

    def translate(
        self,
        text: str | Iterable[str],
        *,
        progress: Progress = None,
        **options: "Unpack[Decoding]",
    ) -> str | list[str]:
        """One text gives one output, and many give a list in the same order."""
        decoding = _core.TranslateOptions(n_best=1, **options)
        if (options.get("beam") or 1) > 1:
            _warn(self._score_warnings)
        texts = [text] if isinstance(text, str) else list(_texts_of(text))
        with watched(progress) as callback:
            outputs, cut, looping = self._model.translate(
                texts=texts, decoding=decoding, progress=callback
            )
        warn_of_cuts(cut, looping, len(outputs))
        return outputs[0] if isinstance(text, str) else outputs

    def stream(
        self,
        texts: Iterable[str],
        *,
        progress: Progress = None,
        **options: "Unpack[Decoding]",
    ) -> Generator[str, None, None]:
        """Yields the output of each text in turn, for an iterable of any length.

        It reads about a thousand texts ahead. If a text is refused, or the iterable raises, the
        outputs of those before it come first.
        """
        if isinstance(texts, str):
            raise TypeError("stream takes many texts; for one, use translate")
        decoding = _core.TranslateOptions(n_best=1, **options)
        if (options.get("beam") or 1) > 1:
            _warn(self._score_warnings)
        return outputs_of(_texts_of(texts), self._loaded, decoding, progress)

    def n_best(
        self,
        text: str,
        n_best: int = 1,
        *,
        progress: Progress = None,
        **options: "Unpack[Decoding]",
    ) -> list[Hypothesis]:
        """The best outputs for one text, with their tokens and scores."""
        decoding = _core.TranslateOptions(n_best=n_best, **options)
        _warn(self._score_warnings)
        with watched(progress) as callback:
            return self._model.n_best(text=text, decoding=decoding, progress=callback)
