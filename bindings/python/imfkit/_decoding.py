"""The decoding options, as keyword arguments. A test compares them with the library's table."""

from collections.abc import Iterable, Mapping
from typing import TypedDict

from imfkit import _core
from imfkit._arguments import Lexicon, MaxLen, Normalize, Unit


class Decoding(TypedDict, total=False):
    """Each option is the `imf run` flag of the same name. None stands for the default."""

    raw: bool
    unit: Unit
    lexicon: Lexicon
    window: int | None
    prefix: str | Iterable[str | None] | None
    """For many texts, this may be a list with one prefix for each."""
    normalize: Normalize
    keep_letters: bool
    keep_marks: bool
    valid_utf8: bool
    loop_guard: bool
    max_len: MaxLen | None
    beam: int | None
    batch_size: int | None
    draft: bool


def decoding_among(arguments: Mapping[str, object]) -> _core.TranslateOptions:
    """Picks the decoding options out of all the arguments of a function."""
    names = _core.decoding_names()
    return _core.TranslateOptions(**{name: arguments[name] for name in names if name in arguments})
