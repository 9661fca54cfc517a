"""The test vectors that other runtimes are checked with."""

from imfkit import _core
from imfkit._arguments import Column, Format, MaxLen, Paths, Progress, StrPath, paths_of
from imfkit._progress import watched
from imfkit._results import Conformance, ConformanceCheck, Golden


def golden(
    zip: StrPath,
    inputs: Paths,
    out: StrPath,
    *,
    input_column: Column = None,
    format: Format = "auto",
    encoding: str | None = None,
    separator: str | None = None,
    header: bool = True,
    quotes: bool | None = None,
    max_len: MaxLen = 256,
    loop_guard: bool = False,
    threads: int | None = None,
    progress: Progress = None,
) -> Golden:
    """Writes the zip's tokens and output for each input, as JSONL."""
    with watched(progress) as callback:
        return _core.golden(
            zip=zip,
            inputs=_core.DataFile(
                paths=paths_of(inputs, "inputs"),
                input_column=input_column,
                format=format,
                encoding=encoding,
                separator=separator,
                header=header,
                quotes=quotes,
            ),
            out=out,
            max_len=max_len,
            loop_guard=loop_guard,
            threads=threads,
            progress=callback,
        )


def conformance(
    zip: StrPath,
    inputs: Paths,
    out: StrPath,
    *,
    id: str | None = None,
    limit: int | None = None,
    input_column: Column = None,
    format: Format = "auto",
    encoding: str | None = None,
    separator: str | None = None,
    header: bool = True,
    quotes: bool | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Conformance:
    """Writes the inputs for which every runtime must give one output, with those outputs."""
    with watched(progress) as callback:
        return _core.conformance(
            zip=zip,
            inputs=_core.DataFile(
                paths=paths_of(inputs, "inputs"),
                input_column=input_column,
                format=format,
                encoding=encoding,
                separator=separator,
                header=header,
                quotes=quotes,
            ),
            out=out,
            id=id,
            limit=limit,
            threads=threads,
            progress=callback,
        )


def check_conformance(
    zip: StrPath,
    vectors: StrPath,
    *,
    threads: int | None = None,
    progress: Progress = None,
) -> ConformanceCheck:
    """Compares a zip's outputs with a file of test vectors. The result is true if all match."""
    with watched(progress) as callback:
        return _core.check_conformance(zip=zip, vectors=vectors, threads=threads, progress=callback)
