"""Test data and predictions, from files or from memory, and the options of their scores."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, TypedDict, cast

from imfkit import _core
from imfkit._arguments import Column, Format, Paths, StrPath, any_paths_of, is_one_path
from imfkit._errors import UsageError
from imfkit._texts import is_missing, is_series

_FILE_NAME = re.compile(r"^-$|^/dev/|\.(txt|[ct]sv|jsonl?|ndjson|dict)$", re.IGNORECASE)


class Source(TypedDict):
    paths: list[StrPath]
    format: Format
    contents: str | None


def _plain(value: Any) -> object:
    """A value that JSON cannot hold, such as a date or an image, counts as missing."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int) and not is_missing(value) else None


def _has_numbers(frame: Any) -> bool:
    return all(isinstance(_plain(label), int) for label in frame.columns)


def _rows_of(given: Any, name: str) -> list[object]:
    if hasattr(given, "itertuples"):
        rows = given.itertuples(index=False, name=None)
        if _has_numbers(given):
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
    if all(not isinstance(row, str) or _FILE_NAME.search(row) for row in rows):
        return True
    return os.path.isfile(rows[0])  # noqa: PTH113 (Path's own raises for a long text.)


def _files_or_rows(given: Any, name: str) -> tuple[list[StrPath], list[object] | None]:
    if given is None or is_one_path(given):
        return any_paths_of(given, name), None
    rows = _rows_of(given, name)
    if not is_series(given) and _names_files(rows):
        return any_paths_of(cast(Paths, rows), name), None
    plain_rows = [_plain(row) for row in rows]
    for row, plain in zip(rows, plain_rows, strict=True):
        if not isinstance(plain, str | list | dict) and not is_missing(row):
            raise TypeError(f"{name} takes texts, pairs or dicts, not {type(row).__name__}")
    return [f"<{name}>"], plain_rows


def _source(paths: list[StrPath], rows: list[object] | None, format: Format) -> Source:
    """Rows in memory become JSONL, so that the rules for a file's fields hold for them too."""
    if rows is None:
        return {"paths": paths, "format": format, "contents": None}
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    return {"paths": paths, "format": "json", "contents": lines}


def _column_of(given: Any, column: Column) -> Column:
    """In a DataFrame, a number is a label if the labels are numbers, and else counts from 1."""
    if not hasattr(given, "itertuples") or not isinstance(column, int):
        return column
    labels = list(given.columns)
    if not _has_numbers(given):
        return str(labels[column - 1]) if 0 < column <= len(labels) else column
    if column not in labels:
        raise UsageError(f"the DataFrame has no column {column}; give one of {labels}")
    return labels.index(column) + 1


def _layout_among(arguments: Mapping[str, Any], lead: str) -> dict[str, Any]:
    return {name: arguments[lead + name] for name in ("encoding", "separator", "header", "quotes")}


def predictions_among(arguments: Mapping[str, Any]) -> _core.DataFile:
    given = arguments["predictions"]
    return _core.DataFile(
        **_source(*_files_or_rows(given, "predictions"), arguments["prediction_format"]),
        **_layout_among(arguments, "prediction_"),
        input_column=_column_of(given, arguments["prediction_column"]),
    )


def pairs_among(arguments: Mapping[str, Any]) -> _core.DataFile:
    """Picks the test data and its options out of all the arguments of a function."""
    given = arguments["test_data"]
    paths, rows = _files_or_rows(given, "test_data")
    input_paths, inputs = _files_or_rows(arguments["inputs"], "inputs")
    if inputs is not None:
        if rows is None or len(rows) != len(inputs):
            raise UsageError("inputs= is in memory, so test_data= must be too, and as long")
        input_paths, rows = [], list(zip(inputs, rows, strict=True))
    return _core.DataFile(
        **_source(paths, rows, arguments["format"]),
        **_layout_among(arguments, ""),
        inputs=input_paths,
        input_column=_column_of(given, arguments["input_column"]),
        target_column=_column_of(given, arguments["target_column"]),
        prefix_column=_column_of(given, arguments.get("prefix_column")),
        target_separator=arguments["target_separator"],
    )


def sample_among(arguments: Mapping[str, Any]) -> _core.DataFile:
    """A file takes its layout from the test data's. Plain texts in memory have no columns."""
    given = arguments["calibrate"]
    paths, rows = _files_or_rows(given, "calibrate")
    has_columns = rows is not None and not all(isinstance(row, str | None) for row in rows)
    columns = {
        name: _column_of(given, arguments[name]) if has_columns else None
        for name in ("input_column", "target_column")
    }
    return _core.DataFile(
        **_source(paths, rows, "auto"),
        encoding=None,
        separator=None,
        header=True,
        quotes=None,
        inputs=[],
        input_column=columns["input_column"],
        target_column=columns["target_column"],
        target_separator=arguments["target_separator"],
    )


def scoring_among(arguments: Mapping[str, object]) -> _core.ScoreOptions:
    names = ["convention", "phonemes", *_core.limit_names()]
    return _core.ScoreOptions(**{name: arguments[name] for name in names})
