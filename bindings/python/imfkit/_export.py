"""From a checkpoint to zips."""

from pathlib import Path
from typing import Literal

from imfkit import _core
from imfkit._arguments import (
    Column,
    Compress,
    Convention,
    Data,
    Decoder,
    Format,
    Head,
    MaxLen,
    Names,
    Phonemes,
    Progress,
    StrPath,
    names_of,
)
from imfkit._call import begin_report
from imfkit._data import pairs_among, sample_among, scoring_among
from imfkit._errors import GateError
from imfkit._progress import watched
from imfkit._results import CheckpointInfo, Export


def export(
    checkpoint: StrPath,
    out: StrPath,
    *,
    metadata: StrPath | None = None,
    readme: StrPath | None = None,
    precisions: Names = (),
    calibrate: Data | None = None,
    bits: float | None = None,
    neurons: float | None = None,
    smallest: bool = False,
    max_rise: float | None = None,
    decoder: Decoder = "auto",
    compress: Compress = "auto",
    any_past_shape: bool | None = None,
    passes: int | None = None,
    force: bool = False,
    id: str | None = None,
    task: str | None = None,
    source_script: str | None = None,
    target: str | None = None,
    license: str | None = None,
    trained_from: str | None = None,
    test_data: Data | None = None,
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
) -> Export:
    """Writes `out/<id>-<precision>.zip`. With `test_data`, a failed gate raises GateError."""
    call = begin_report(export, locals())
    pairs, scoring = pairs_among(locals()), scoring_among(locals())
    sample = sample_among(locals())
    with watched(progress) as callback:
        exported, failures = _core.export(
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
            out=out,
            metadata=metadata,
            readme=readme,
            precisions=names_of(precisions),
            calibrate=sample,
            bits=bits,
            neurons=neurons,
            smallest=smallest,
            max_rise=max_rise,
            decoder=decoder,
            compress=compress,
            any_past_shape=any_past_shape,
            passes=passes,
            force=force,
            id=id,
            task=task,
            source_script=source_script,
            target=target,
            license=license,
            trained_from=trained_from,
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
            threads=threads,
            progress=callback,
        )
    if failures:
        error = GateError("\n".join(failures))
        error.export = exported
        raise error
    return exported


def inspect(
    checkpoint: StrPath,
    *,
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
    progress: Progress = None,
) -> CheckpointInfo:
    """Reports what the exporter sees in a checkpoint, and how large each zip would be."""
    with watched(progress) as callback:
        return _core.inspect(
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
            progress=callback,
        )


def fixture(
    out: StrPath,
    *,
    seed: int = 42,
    shape: Literal["tiny", "byt5-small", "byt5-base", "byt5-large"] = "tiny",
    progress: Progress = None,
) -> Path:
    """Writes a random checkpoint, for tests and benchmarks, and returns its folder."""
    with watched(progress) as callback:
        return _core.fixture(out=out, seed=seed, shape=shape, progress=callback)
