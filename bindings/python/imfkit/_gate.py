"""Proving zips against their checkpoint."""

from collections.abc import Callable, Iterable
from typing import Concatenate, ParamSpec, Protocol, cast, overload

from imfkit import _core
from imfkit._arguments import (
    Column,
    Convention,
    Data,
    Format,
    Head,
    MaxLen,
    Names,
    Paths,
    Phonemes,
    Progress,
    StrPath,
    is_one_path,
    names_of,
    paths_of,
)
from imfkit._call import begin_report
from imfkit._data import pairs_among, scoring_among
from imfkit._progress import watched
from imfkit._results import Parity, Share, Verdicts

_Rest = ParamSpec("_Rest")


class _OneOrMany(Protocol[_Rest]):
    @overload
    def __call__(self, zip: StrPath, *args: _Rest.args, **kwargs: _Rest.kwargs) -> Parity: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(
        self, zip: Iterable[StrPath], *args: _Rest.args, **kwargs: _Rest.kwargs
    ) -> Verdicts[Parity]: ...


def _one_or_many(
    function: Callable[Concatenate[Paths, _Rest], Parity | Verdicts[Parity]],
) -> _OneOrMany[_Rest]:
    """Gives type checkers two overloads, without two more copies of the signature."""
    return cast("_OneOrMany[_Rest]", function)


@_one_or_many
def parity(
    zip: Paths,
    checkpoint: StrPath | None = None,
    test_data: Data | None = None,
    *,
    reference: StrPath | None = None,
    check_only: bool = False,
    inputs: Data | None = None,
    input_column: Column = None,
    target_column: Column = None,
    target_separator: str | None = None,
    format: Format = "auto",
    encoding: str | None = None,
    separator: str | None = None,
    header: bool = True,
    quotes: bool | None = None,
    limit: int | None = None,
    max_len: MaxLen | None = None,
    report: StrPath | None = None,
    convention: Convention = "row-mean",
    phonemes: Phonemes = "auto",
    tashkeela_der_max: float | None = None,
    tashkeela_der_no_endings_max: float | None = None,
    tashkeela_wer_max: float | None = None,
    tashkeela_wer_no_endings_max: float | None = None,
    cer_max: float | None = None,
    wer_max: float | None = None,
    per_max: float | None = None,
    der_max: float | None = None,
    exact_match_min: float | None = None,
    sadeed_der_max: float | None = None,
    sadeed_der_no_endings_max: float | None = None,
    mismatch_max: float | None = None,
    metrics: Names = (),
    revision: str | None = None,
    subfolder: StrPath | None = None,
    base: StrPath | None = None,
    head: Head = "auto",
    start_token: int | None = None,
    input_eos: bool = True,
    prefix: str | None = None,
    assume_bytes: bool = False,
    assume_greedy: bool = False,
    drop_tensors: bool = False,
    threads: int | None = None,
    progress: Progress = None,
) -> Parity | Verdicts[Parity]:
    """Gates a zip, and writes a parity record into it if it passes. The result is true if so.

    A list of zips gives a list of results, and runs the checkpoint only once.
    """
    call = begin_report(parity, locals())
    pairs, scoring = pairs_among(locals()), scoring_among(locals())
    with watched(progress) as callback:
        results = _core.parity(
            zips=paths_of(zip, "zip"),
            source=_core.CheckpointSource(
                checkpoint=checkpoint,
                revision=revision,
                subfolder=subfolder,
                base=base,
                head=head,
                start_token=start_token,
                input_eos=input_eos,
                prefix=prefix,
                assume_bytes=assume_bytes,
                assume_greedy=assume_greedy,
                drop_tensors=drop_tensors,
            ),
            reference=reference,
            gate=_core.GateOptions(
                test_data=pairs,
                limit=limit,
                max_len=max_len,
                report=report,
                call=call,
                scoring=scoring,
                mismatch_max=mismatch_max,
                metrics=names_of(metrics),
            ),
            check_only=check_only,
            threads=threads,
            progress=callback,
        )
    return results[0] if is_one_path(zip) else Verdicts(results)


def parity_share(
    zip: Paths,
    checkpoint: StrPath | None = None,
    test_data: Data | None = None,
    *,
    shard: tuple[int, int],
    reference: StrPath | None = None,
    inputs: Data | None = None,
    input_column: Column = None,
    target_column: Column = None,
    target_separator: str | None = None,
    format: Format = "auto",
    encoding: str | None = None,
    separator: str | None = None,
    header: bool = True,
    quotes: bool | None = None,
    limit: int | None = None,
    max_len: MaxLen | None = None,
    revision: str | None = None,
    subfolder: StrPath | None = None,
    base: StrPath | None = None,
    head: Head = "auto",
    start_token: int | None = None,
    input_eos: bool = True,
    prefix: str | None = None,
    assume_bytes: bool = False,
    assume_greedy: bool = False,
    drop_tensors: bool = False,
    threads: int | None = None,
    progress: Progress = None,
) -> Verdicts[Share]:
    """Runs shard i of n of a gate, for `shard=(i, n)`, and stores it for `parity` to use."""
    pairs = pairs_among(locals())
    with watched(progress) as callback:
        shares = _core.parity_share(
            zips=paths_of(zip, "zip"),
            source=_core.CheckpointSource(
                checkpoint=checkpoint,
                revision=revision,
                subfolder=subfolder,
                base=base,
                head=head,
                start_token=start_token,
                input_eos=input_eos,
                prefix=prefix,
                assume_bytes=assume_bytes,
                assume_greedy=assume_greedy,
                drop_tensors=drop_tensors,
            ),
            reference=reference,
            gate=_core.GateOptions(
                test_data=pairs,
                limit=limit,
                max_len=max_len,
                report=None,
                call="",
                scoring=None,
                mismatch_max=None,
                metrics=[],
            ),
            shard=shard,
            threads=threads,
            progress=callback,
        )
    return Verdicts(shares)
