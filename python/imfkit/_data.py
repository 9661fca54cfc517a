"""Test data and predictions, from files or from memory, and the options of their scores."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, TypedDict

from imfkit import _core
from imfkit._arguments import Format, StrPath, any_paths_of, is_one_path
from imfkit._errors import UsageError
from imfkit._texts import is_missing, is_series


class Source(TypedDict):
    paths: list[StrPath]
    format: Format
    contents: str | None


def _plain(value: Any) -> object:
    """What JSON lacks, such as a date or an image, is no text, and so counts as missing."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int) and not is_missing(value) else None


def _rows_of(given: Any, name: str) -> list[object]:
    if hasattr(given, "itertuples"):
        rows = given.itertuples(index=False, name=None)
        if all(isinstance(_plain(column), int) for column in given.columns):
            return list(rows)
        if not given.columns.is_unique:
            raise UsageError(f"{name}= has two columns of one name; rename or drop one")
        return [dict(zip(given.columns, row, strict=True)) for row in rows]
    if isinstance(given, Mapping):
        raise TypeError(
            f'{name} takes rows, not a {type(given).__name__}; give one split, as in data["test"], '
            "or its pairs, as in list(data.items())"
        )
    if hasattr(given, "readline") or not any(
        hasattr(given, way) for way in ("__iter__", "__len__")
    ):
        raise TypeError(
            f"{name} takes a path, a table or a list of rows, not {type(given).__name__}"
        )
    # A Dataset may be set to give its rows as frames or tensors.
    if hasattr(given, "with_format"):
        return list(given.with_format(None))
    # Iterating over a table of Arrow or of Polars would give its columns.
    for method in ("to_pylist", "to_dicts"):
        if hasattr(given, method):
            return list(getattr(given, method)())
    return list(given)


def _names_files(rows: list[Any]) -> bool:
    """A list of strings could be paths or texts."""
    if not all(map(is_one_path, rows)):
        return False
    if all(not isinstance(row, str) or re.search(r"^-$|^/|\.[a-z]+$", row) for row in rows):
        return True
    return os.path.isfile(rows[0])  # noqa: PTH113 (Path's own raises for a long text.)


def source_of(given: Any, name: str, format: Format) -> Source:
    """Rows in memory become JSONL, so that the rules for a file's fields hold for them too."""
    if given is not None and not is_one_path(given):
        is_column = is_series(given)
        given = _rows_of(given, name)
        if is_column or not _names_files(given):
            lines = "".join(json.dumps(_plain(row)) + "\n" for row in given)
            return {"paths": [f"<{name}>"], "format": "json", "contents": lines}
    return {"paths": any_paths_of(given, name), "format": format, "contents": None}


def pairs_among(arguments: Mapping[str, Any]) -> _core.DataFile:
    """Picks the test data and its options out of all the arguments of a function."""
    names = ("input_column", "target_column", "target_separator")
    layout = ("encoding", "separator", "header", "quotes")
    return _core.DataFile(
        **source_of(arguments["test_data"], "test_data", arguments["format"]),
        **{name: arguments[name] for name in names + layout},
        inputs=any_paths_of(arguments["inputs"], "inputs"),
        prefix_column=arguments.get("prefix_column"),
    )


def scoring_among(arguments: Mapping[str, object]) -> _core.ScoreOptions:
    names = ["convention", "phonemes", *_core.limit_names()]
    return _core.ScoreOptions(**{name: arguments[name] for name in names})
