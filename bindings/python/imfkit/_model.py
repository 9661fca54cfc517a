"""A loaded model, for texts in memory."""

import functools
import warnings
from collections.abc import Generator, Iterable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, overload

from imfkit import _core
from imfkit._arguments import Decoder, Engine, Lexicon, OnToken, Progress, StrPath
from imfkit._decoding import Decoding
from imfkit._errors import ModelWarning, warn_of_cuts
from imfkit._loading import Loaded, Origin, frozen
from imfkit._progress import watched
from imfkit._results import Answer, Hypothesis
from imfkit._stream import outputs_of
from imfkit._texts import is_missing, is_one, rows_of, shaped_as

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Indexed(Protocol):
    """A pandas Series, which this package does not depend on."""

    @property
    def iloc(self) -> Any: ...


_Series = TypeVar("_Series", bound=_Indexed)


def _warn(messages: list[str], stacklevel: int = 3) -> None:
    for message in messages:
        warnings.warn(message, ModelWarning, stacklevel=stacklevel)


def _split_prefixes(options: Decoding) -> Iterable[str | None] | None:
    """Takes a list of per-text prefixes out of the options. A single shared prefix stays."""
    prefixes = options.get("prefix")
    if prefixes is None or isinstance(prefixes, str):
        return None
    options["prefix"] = None
    return [None] if is_missing(prefixes) else prefixes


class Model:
    """A loaded, verified model, from a zip or an id in the index.

    Threads and forked children may share a model. A pickle holds its path, its digest and its
    options, not its weights. `lexicon` applies to each call that has no lexicon of its own.
    """

    def __init__(
        self,
        model: StrPath,
        *,
        lexicon: Lexicon = None,
        engine: Engine = "auto",
        decoder: Decoder = "auto",
        index: StrPath | None = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> None:
        origin = Origin(model, engine, decoder, index, threads, frozen(lexicon))
        with watched(progress) as callback:
            loaded = origin.load(callback)
        self._loaded = Loaded(origin.as_loaded(loaded), loaded)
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
        """The kind of model: "seq2seq" or "plane"."""
        return self._model.kind()

    @property
    def engine(self) -> str:
        """The engine that runs the model: "native" or "onnx"."""
        return self._model.engine()

    @property
    def instruction_set(self) -> str | None:
        """The instruction set of the native engine's kernels, such as "AVX2"."""
        return self._model.instruction_set() or None

    @functools.cached_property
    def _score_warnings(self) -> list[str]:
        return self._model.score_warnings()

    def _answer_all(
        self,
        given: object,
        detailed: bool,
        progress: Progress,
        on_token: OnToken,
        options: Decoding,
    ) -> Any:
        rows = list(rows_of([given] if is_one(given) else given, _split_prefixes(options)))
        decoding = _core.TranslateOptions(n_best=1, **options)
        if detailed or (options.get("beam") or 1) > 1:
            _warn(self._score_warnings, stacklevel=4)
        missing = {at: row.text for at, row in enumerate(rows) if is_missing(row.text)}
        for at in missing:
            rows[at] = rows[at]._replace(text="")
        with watched(progress) as callback:
            results, cut, looping, cut_back = self._model.translate(
                rows=list(rows),
                detailed=detailed,
                decoding=decoding,
                progress=callback,
                on_token=on_token,
            )
        warn_of_cuts(cut, looping, cut_back, len(rows), stacklevel=4)
        for at, value in missing.items():
            results[at] = value
        return shaped_as(given, results, are_texts=not detailed)

    @overload
    def translate(  # type: ignore[overload-overlap]
        self,
        text: str,
        *,
        progress: Progress = None,
        on_token: OnToken = None,
        **options: "Unpack[Decoding]",
    ) -> str: ...

    @overload
    def translate(
        self,
        text: _Series,
        *,
        progress: Progress = None,
        on_token: OnToken = None,
        **options: "Unpack[Decoding]",
    ) -> _Series: ...

    @overload
    def translate(
        self,
        text: Iterable[str],
        *,
        progress: Progress = None,
        on_token: OnToken = None,
        **options: "Unpack[Decoding]",
    ) -> list[str]: ...

    @overload
    def translate(
        self,
        text: Iterable[str | None],
        *,
        progress: Progress = None,
        on_token: OnToken = None,
        **options: "Unpack[Decoding]",
    ) -> list[str | None]: ...

    def translate(
        self,
        text: object,
        *,
        progress: Progress = None,
        on_token: OnToken = None,
        **options: "Unpack[Decoding]",
    ) -> Any:
        """Translates one text to a string, many to a list, and a pandas Series to a Series.

        A missing value, such as None or NaN, stays as it is. The options are the flags of `imf run`.
        """
        return self._answer_all(text, False, progress, on_token, options)

    @overload
    def answer(  # type: ignore[overload-overlap]
        self,
        text: str,
        *,
        progress: Progress = None,
        on_token: OnToken = None,
        **options: "Unpack[Decoding]",
    ) -> Answer: ...

    @overload
    def answer(
        self,
        text: Iterable[str],
        *,
        progress: Progress = None,
        on_token: OnToken = None,
        **options: "Unpack[Decoding]",
    ) -> list[Answer]: ...

    def answer(
        self,
        text: object,
        *,
        progress: Progress = None,
        on_token: OnToken = None,
        **options: "Unpack[Decoding]",
    ) -> Any:
        """Works like `translate`, but each output comes with its confidence and its spans."""
        return self._answer_all(text, True, progress, on_token, options)

    def stream(
        self,
        texts: Iterable[str],
        *,
        progress: Progress = None,
        on_token: OnToken = None,
        **options: "Unpack[Decoding]",
    ) -> Generator[str, None, None]:
        """Yields the output of each text in turn, for an iterable of any length.

        The stream reads about a thousand texts ahead. If a text is refused, or the iterable raises,
        the outputs of the earlier texts are yielded first.
        """
        if isinstance(texts, str):
            raise TypeError("stream takes many texts; for one, use translate")
        rows = rows_of(texts, _split_prefixes(options))
        decoding = _core.TranslateOptions(n_best=1, **options)
        if (options.get("beam") or 1) > 1:
            _warn(self._score_warnings)
        return outputs_of(rows, self._loaded, decoding, progress, on_token)

    def n_best(
        self,
        text: str,
        n_best: int = 1,
        *,
        progress: Progress = None,
        **options: "Unpack[Decoding]",
    ) -> list[Hypothesis]:
        """Returns the best outputs for one text, with their tokens and scores."""
        decoding = _core.TranslateOptions(n_best=n_best, **options)
        _warn(self._score_warnings)
        with watched(progress) as callback:
            return self._model.n_best(text=text, decoding=decoding, progress=callback)
