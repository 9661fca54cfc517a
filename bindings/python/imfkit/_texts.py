"""The forms in which callers hold many texts: lists, files, and the columns of data frames."""

import itertools
import numbers
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, NamedTuple

from imfkit._errors import UsageError


class Row(NamedTuple):
    text: object
    prefix: str
    continues: bool
    """Whether the text is the next line of a file."""


def is_missing(value: object) -> bool:
    """None, NaN, and pandas' NA."""
    if isinstance(value, str):
        return False
    is_nan = isinstance(value, numbers.Real) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def is_one(given: object) -> bool:
    return isinstance(given, str) or is_missing(given)


def is_series(given: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(given, pandas.Series)


def _lines_of(file: Iterable[object]) -> Iterator[str]:
    """A file's byte order mark and line ends are no part of its texts."""
    for number, line in enumerate(file):
        if not isinstance(line, str):
            raise TypeError("the file gives bytes; open it for text")
        yield (line if number else line.removeprefix("\ufeff")).rstrip("\r\n")


def _prefixes_for(texts: Any, prefixes: Any) -> Iterator[str]:
    if is_series(texts) and is_series(prefixes) and not prefixes.index.equals(texts.index):
        if not prefixes.index.is_unique or not texts.index.isin(prefixes.index).all():
            raise UsageError("prefix= has another index than the texts; give it as a list")
        prefixes = prefixes.loc[texts.index]
    are_sized = isinstance(texts, Sized) and isinstance(prefixes, Sized)
    if are_sized and len(texts) != len(prefixes):
        raise UsageError(f"prefix= has {len(prefixes)} items for {len(texts)} texts; give one each")
    return ("" if is_missing(prefix) else prefix for prefix in iter(prefixes))


def _paired(texts: Iterator[object], prefixes: Iterator[str], is_file: bool) -> Iterator[Row]:
    for number, text in enumerate(texts):
        prefix = next(prefixes, None)
        if not isinstance(prefix, str):
            raise TypeError(f"prefix= has no str for the text at index {number}")
        yield Row(text, prefix, is_file and number > 0)


def rows_of(texts: Any, prefixes: Iterable[str | None] | None) -> Iterator[Row]:
    if isinstance(texts, bytes | bytearray):
        raise TypeError("the text is bytes; decode it first")
    # Iterating over any of these would give the names of its columns, or whole rows.
    kind = type(texts)
    if isinstance(texts, Mapping) or hasattr(kind, "columns") or hasattr(kind, "column_names"):
        raise TypeError(
            f'a {kind.__name__} is no list of texts; give one column, as in data["name"]'
        )
    if hasattr(texts, "to_pylist"):  # Arrow's arrays wrap each item.
        texts = texts.to_pylist()
    # Temporary files and other wrappers share no class with those that `open` gives.
    is_file = hasattr(texts, "readline")
    own = itertools.repeat("") if prefixes is None else _prefixes_for(texts, prefixes)
    return _paired(_lines_of(texts) if is_file else iter(texts), own, is_file)


def shaped_as(given: Any, results: Sequence[object], are_texts: bool) -> Any:
    """One result for one text, a Series with its index for a Series, and otherwise the list."""
    if is_one(given):
        return results[0]
    if not is_series(given):
        return results
    pandas = sys.modules["pandas"]
    keeps_type = are_texts and pandas.api.types.is_string_dtype(given.dtype)
    dtype = given.dtype if keeps_type else object
    return pandas.Series(results, index=given.index, name=given.name, dtype=dtype)
