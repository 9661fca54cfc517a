"""A call as its user wrote it, for the reports."""

import inspect
import os
from collections.abc import Callable, Mapping

from imfkit import _core

# A longer list is data rather than an option, so the report leaves out its items.
_MOST_ITEMS = 32


def _written(value: object) -> str:
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    if isinstance(value, list | tuple) and len(value) <= _MOST_ITEMS:
        return f"[{', '.join(map(_written, value))}]"
    return f"<{type(value).__name__}>"


def begin_report(function: Callable[..., object], arguments: Mapping[str, object]) -> str:
    """Retracts any earlier report, and returns the call with its non-default arguments."""
    given = [
        f"{name}={_written(arguments[name])}"
        for name, parameter in inspect.signature(function).parameters.items()
        if _written(arguments[name]) != _written(parameter.default)
    ]
    call = f"imfkit.{function.__name__}({', '.join(given)})"
    _core.retract_report(report=arguments["report"], call=call)
    return call
