"""Loading a model, and loading it again in another process."""

import dataclasses
import functools
import hashlib
import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import cast

from imfkit import _core
from imfkit._arguments import Callback, Decoder, Engine, Lexicon, StrPath

# A first load fills the library's tables, whose locks a forked child would find held for ever.
_loading_threads: list[int] = []
_load_ended = threading.Condition()


def _await_loads() -> None:
    _load_ended.acquire()
    _load_ended.wait_for(lambda: set(_loading_threads) <= {threading.get_ident()})


os.register_at_fork(
    before=_await_loads, after_in_parent=_load_ended.release, after_in_child=_load_ended.release
)


def _anchored(name: StrPath) -> str:
    """Makes a file's path absolute. An id or a URL stays as it is."""
    path = Path(os.fsdecode(name))
    return str(path.absolute()) if os.path.isfile(path) else os.fsdecode(name)  # noqa: PTH113


@dataclasses.dataclass(frozen=True)
class Origin:
    """All that it takes to load a model."""

    model: StrPath
    engine: Engine
    decoder: Decoder
    index: StrPath | None
    threads: int | None
    lexicon: StrPath | tuple[tuple[str, str], ...] | None = None
    digest: str = ""
    """The loaded model's digest, so that a cache keyed by a pickle tells two zips apart."""

    def load(self, progress: Callback | None) -> _core.Model:
        options = _core.ModelOptions(
            engine=self.engine,
            decoder=self.decoder,
            index=self.index,
            threads=self.threads,
            lexicon=dict(self.lexicon) if isinstance(self.lexicon, tuple) else self.lexicon,
        )
        with _load_ended:
            _loading_threads.append(threading.get_ident())
        try:
            return _core.load(model=self.model, load=options, progress=progress)
        finally:
            with _load_ended:
                _loading_threads.remove(threading.get_ident())
                _load_ended.notify_all()

    def as_loaded(self, model: _core.Model) -> "Origin":
        """Returns a copy with absolute paths, and the digest of what they hold."""
        lexicon, digest = self.lexicon, model.digest()
        if lexicon is not None and not isinstance(lexicon, tuple):
            lexicon = _anchored(lexicon)
            if Path(lexicon).is_file():
                digest += hashlib.sha256(Path(lexicon).read_bytes()).hexdigest()
        index = self.index and _anchored(self.index)
        return dataclasses.replace(
            self, model=_anchored(self.model), index=index, lexicon=lexicon, digest=digest
        )

    def stamp(self) -> tuple[int, int] | None:
        """Returns a value that changes when another file replaces the zip."""
        try:
            status = Path(self.model).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns


def frozen(lexicon: Lexicon) -> StrPath | tuple[tuple[str, str], ...] | None:
    is_mapping = hasattr(lexicon, "items")
    return tuple(cast(Mapping[str, str], lexicon).items()) if is_mapping else cast(StrPath, lexicon)


# A pool unpickles its function, and so the model, for every task.
@functools.lru_cache(maxsize=2)
def _load_once(origin: Origin, _stamp: object, _process: int) -> _core.Model:
    return origin.load(None)


class Loaded:
    """A model that is fit to run in whichever process asks for it."""

    def __init__(self, origin: Origin, model: _core.Model | None = None) -> None:
        self.origin = origin
        self._model = model
        self._stamp, self._process = origin.stamp(), os.getpid()

    def __reduce__(self) -> tuple[type["Loaded"], tuple[Origin]]:
        # It loads when it is used, since an error in unpickling would make a pool lose the task.
        return Loaded, (self.origin,)

    def get(self) -> _core.Model:
        if self._model is None or self._has_lost_its_threads(self._model):
            self._stamp = self.origin.stamp()
            self._model = _load_once(self.origin, self._stamp, os.getpid())
            self.origin, self._process = self.origin.as_loaded(self._model), os.getpid()
        return self._model

    def _has_lost_its_threads(self, model: _core.Model) -> bool:
        """ONNX Runtime can hang in a forked child, which lacks its threads.

        But once the zip is gone, the model cannot be loaded again.
        """
        return (
            self._process != os.getpid()
            and model.engine() == "onnx"
            and self.origin.threads != 1
            and self._stamp == self.origin.stamp()
        )
