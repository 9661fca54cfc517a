"""Checking, describing and packing zips."""

from pathlib import Path

from imfkit import _core
from imfkit._arguments import Compress, Progress, StrPath
from imfkit._progress import watched
from imfkit._results import Validation, ZipInfo


def validate(zip: StrPath, *, strict: bool = False, progress: Progress = None) -> Validation:
    """Lists every fault of a zip. The result is true when there is none."""
    with watched(progress) as callback:
        return _core.validate(zip=zip, strict=strict, progress=callback)


def info(zip: StrPath, *, progress: Progress = None) -> ZipInfo:
    """Reads a zip's metadata and its members, and verifies their bytes."""
    with watched(progress) as callback:
        return _core.info(zip=zip, progress=callback)


def pack(
    source: StrPath,
    metadata: StrPath,
    out: StrPath,
    *,
    readme: StrPath | None = None,
    compress: Compress = "auto",
    force: bool = False,
    progress: Progress = None,
) -> Path:
    """Packs the graphs of a folder or a zip, and returns the new zip."""
    with watched(progress) as callback:
        return _core.pack(
            source=source,
            metadata=metadata,
            out=out,
            readme=readme,
            compress=compress,
            force=force,
            progress=callback,
        )
