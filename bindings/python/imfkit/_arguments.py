"""The types of the arguments that several functions take."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, cast

from imfkit._errors import UsageError

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
Data = StrPath | Iterable[object]
"""One file or several, a DataFrame, a Dataset, or a list of pairs, of dicts or of texts."""
Names = str | Iterable[str]
"""A string may hold several names, with commas between them."""
Column = str | int | None
"""A name, or a number from 1."""
Callback = Callable[[str, int, int], object]
Progress = Callback | Literal[False] | None
"""None shows a bar in a notebook, and False never does."""

Compress = Literal["auto", "store", "deflate"]
Convention = Literal["row-mean", "corpus-level"]
Decoder = Literal["auto", "kv", "plain"]
Engine = Literal["auto", "native", "onnx"]
Format = Literal["auto", "lines", "json", "table", "dict"]
Head = Literal["auto", "tied", "untied", "tied-unscaled", "untied-scaled"]
MaxLen = int | Literal["auto"]
Normalize = Literal["nfc", "nfd", "none"] | None
Phonemes = Literal["auto", "spaces", "characters"]
Unit = Literal["auto", "word", "line", "row"] | None
Lexicon = StrPath | Mapping[str, str] | None
"""A data file of words with their answers, or the entries themselves."""
OnToken = Callable[[int, int], object] | None
"""Is called with the index of a text, and the next token of its output."""


def is_one_path(given: object) -> bool:
    return isinstance(given, str | bytes | os.PathLike)


def paths_of(given: Paths, name: str) -> list[StrPath]:
    """An empty list is refused, since it is most often a pattern that matched nothing."""
    paths = list(given) if isinstance(given, Iterable) and not is_one_path(given) else [given]
    if not paths:
        raise UsageError(f"{name}= is empty; name at least one file")
    for path in paths:
        if not is_one_path(path):
            raise TypeError(f"{name} takes a path or a list of paths, not {type(path).__name__}")
    return cast(list[StrPath], paths)


def any_paths_of(given: Paths | None, name: str) -> list[StrPath]:
    return [] if given is None else paths_of(given, name)


def names_of(given: Names) -> list[str]:
    return given.split(",") if isinstance(given, str) else list(given)
