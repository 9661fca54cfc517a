"""Export, prove and run byte-level T5 models as IMF v1 zips.

Keyword arguments mirror the command line's flags. Every call releases the GIL, and stops on Ctrl-C
or when its `progress(stage, done, total)` callback raises.
"""

import functools
import os
import warnings
from collections.abc import Callable, Iterable
from typing import Literal, overload

from imf import _core
from imf._errors import (
    Error,
    GateError,
    InputError,
    IoError,
    ModelWarning,
    TruncationWarning,
    UsageError,
)
from imf._results import Export, Hypothesis, Parity, Validation, parse_parity

__all__ = [
    "Error",
    "Export",
    "GateError",
    "Hypothesis",
    "InputError",
    "IoError",
    "Model",
    "ModelWarning",
    "Parity",
    "TruncationWarning",
    "UsageError",
    "Validation",
    "export",
    "parity",
    "validate",
]
__version__ = _core.version()

_Path = str | os.PathLike[str]
_Progress = Callable[[str, int, int], object] | None
_MaxLen = int | Literal["auto"]
_Format = Literal["auto", "json", "table"]
_Normalize = Literal["nfc", "nfd"] | None
_Convention = Literal["row-mean", "corpus-level"]
_Head = Literal["auto", "tied", "untied", "tied-unscaled", "untied-scaled"]


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, ModelWarning, stacklevel=3)


def _paths(given: _Path | Iterable[_Path] | None) -> list[_Path] | None:
    if isinstance(given, str | bytes | os.PathLike):
        return [given]
    if given is None:
        return None
    if not (paths := list(given)):
        raise UsageError("test_data= is empty; name at least one file")
    return paths


def _names(given: str | Iterable[str]) -> list[str]:
    return given.split(",") if isinstance(given, str) else list(given)


def export(
    checkpoint: _Path,
    out: _Path,
    *,
    metadata: _Path | None = None,
    readme: _Path | None = None,
    precisions: str | Iterable[str] = ("fp32", "fp16", "int8"),
    compress: Literal["auto", "store", "deflate"] = "auto",
    any_past_shape: bool = False,
    passes: int | None = None,
    id: str | None = None,
    task: str | None = None,
    source_script: str | None = None,
    target: str | None = None,
    license: str | None = None,
    trained_from: str | None = None,
    test_data: _Path | Iterable[_Path] | None = None,
    input_column: str | None = None,
    target_column: str | None = None,
    target_separator: str | None = None,
    format: _Format = "auto",
    encoding: str | None = None,
    separator: str | None = None,
    header: bool = True,
    quotes: bool = True,
    limit: int | None = None,
    max_len: _MaxLen = 256,
    report: _Path | None = None,
    convention: _Convention = "row-mean",
    cer_max: float | None = None,
    wer_max: float | None = None,
    per_max: float | None = None,
    der_max: float | None = None,
    exact_match_min: float | None = None,
    sadeed_der_max: float | None = None,
    sadeed_der_no_endings_max: float | None = None,
    mismatch_max: float | None = None,
    metrics: str | Iterable[str] = (),
    revision: str | None = None,
    subfolder: _Path | None = None,
    base: _Path | None = None,
    head: _Head = "auto",
    start_token: int | None = None,
    input_eos: bool = True,
    prefix: str | None = None,
    assume_bytes: bool = False,
    threads: int | None = None,
    progress: _Progress = None,
) -> Export:
    """Writes `out/<id>-<precision>.zip`. With `test_data`, a failed gate raises GateError."""
    options = locals() | {"test_data": _paths(test_data)}
    keys = ["id", "task", "source_script", "target", "license", "trained_from"]
    options["fields"] = {key: options[key] for key in keys if options[key] is not None}
    options |= {"precisions": _names(precisions), "metrics": _names(metrics)}
    model_id, zips, release_needs, messages = _core.export(options)
    _warn(messages)
    if failures := [f"{path}: {failure}" for _, path, _, failed in zips for failure in failed]:
        raise GateError("\n".join(failures))
    return Export(
        id=model_id,
        zips={precision: path for precision, path, _, _ in zips},
        parity={precision: parse_parity(gated) for precision, _, gated, _ in zips if gated},
        release_needs=release_needs,
    )


def validate(zip: _Path, *, strict: bool = False, progress: _Progress = None) -> Validation:
    """Lists every fault of a zip. The result is true when there is none."""
    return Validation(*_core.validate(locals()))


def parity(
    zip: _Path,
    checkpoint: _Path | None = None,
    test_data: _Path | Iterable[_Path] | None = None,
    *,
    reference: _Path | None = None,
    check_only: bool = False,
    input_column: str | None = None,
    target_column: str | None = None,
    target_separator: str | None = None,
    format: _Format = "auto",
    encoding: str | None = None,
    separator: str | None = None,
    header: bool = True,
    quotes: bool = True,
    limit: int | None = None,
    max_len: _MaxLen = 256,
    report: _Path | None = None,
    convention: _Convention = "row-mean",
    cer_max: float | None = None,
    wer_max: float | None = None,
    per_max: float | None = None,
    der_max: float | None = None,
    exact_match_min: float | None = None,
    sadeed_der_max: float | None = None,
    sadeed_der_no_endings_max: float | None = None,
    mismatch_max: float | None = None,
    metrics: str | Iterable[str] = (),
    revision: str | None = None,
    subfolder: _Path | None = None,
    base: _Path | None = None,
    head: _Head = "auto",
    start_token: int | None = None,
    input_eos: bool = True,
    prefix: str | None = None,
    assume_bytes: bool = False,
    threads: int | None = None,
    progress: _Progress = None,
) -> Parity:
    """Gates a zip, and records a pass in it. The result is true when it passed."""
    return parse_parity(
        _core.parity(locals() | {"test_data": _paths(test_data), "metrics": _names(metrics)})
    )


class Model:
    """A loaded, verified model, from a zip or an id in the index. Threads may share it."""

    def __init__(
        self,
        model: _Path,
        *,
        engine: Literal["auto", "native", "onnx"] = "auto",
        decoder: Literal["auto", "kv", "plain"] = "auto",
        index: _Path | None = None,
        threads: int | None = None,
        progress: _Progress = None,
    ) -> None:
        self._model = _core.load(locals())
        _warn(self._model.warnings())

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
        max_len: _MaxLen = 256,
        beam: int = 1,
        window: int | None = None,
        batch_size: int | None = None,
        prefix: str | None = None,
        draft: bool = True,
        keep_letters: bool = False,
        keep_marks: bool = False,
        valid_utf8: bool = False,
        normalize: _Normalize = None,
        loop_guard: bool = False,
        progress: _Progress = None,
    ) -> str: ...

    @overload
    def translate(
        self,
        text: Iterable[str],
        *,
        max_len: _MaxLen = 256,
        beam: int = 1,
        window: int | None = None,
        batch_size: int | None = None,
        prefix: str | None = None,
        draft: bool = True,
        keep_letters: bool = False,
        keep_marks: bool = False,
        valid_utf8: bool = False,
        normalize: _Normalize = None,
        loop_guard: bool = False,
        progress: _Progress = None,
    ) -> list[str]: ...

    def translate(
        self,
        text: str | Iterable[str],
        *,
        max_len: _MaxLen = 256,
        beam: int = 1,
        window: int | None = None,
        batch_size: int | None = None,
        prefix: str | None = None,
        draft: bool = True,
        keep_letters: bool = False,
        keep_marks: bool = False,
        valid_utf8: bool = False,
        normalize: _Normalize = None,
        loop_guard: bool = False,
        progress: _Progress = None,
    ) -> str | list[str]:
        """One text gives one output, and many give a list in the same order."""
        if beam > 1:
            _warn(self._score_warnings)
        rows = self._model.search(
            locals() | {"texts": [text] if isinstance(text, str) else list(text)}
        )
        best = [Hypothesis(*ranked[0]) for ranked in rows]
        if cut := sum(hypothesis.truncated for hypothesis in best):
            message = f"the length cap cut {cut} of {len(best)} outputs"
            if looping := sum(hypothesis.loops for hypothesis in best):
                message += f", and in {looping} the output repeats itself"
            if looping < cut:
                message += "; raise max_len"
            warnings.warn(message, TruncationWarning, stacklevel=2)
        outputs = [hypothesis.output for hypothesis in best]
        return outputs[0] if isinstance(text, str) else outputs

    def n_best(
        self,
        text: str,
        n_best: int = 1,
        *,
        beam: int | None = None,
        max_len: _MaxLen = 256,
        prefix: str | None = None,
        draft: bool = True,
        keep_letters: bool = False,
        keep_marks: bool = False,
        valid_utf8: bool = False,
        normalize: _Normalize = None,
        progress: _Progress = None,
    ) -> list[Hypothesis]:
        """The best outputs for one text, with their tokens and scores."""
        _warn(self._score_warnings)
        (ranked,) = self._model.search(locals() | {"texts": [text], "beam": beam or n_best})
        return [Hypothesis(*hypothesis) for hypothesis in ranked]
