"""Running models over files, for their answers or their scores."""

from imfkit import _core
from imfkit._arguments import (
    Column,
    Convention,
    Data,
    Decoder,
    Engine,
    Format,
    Lexicon,
    MaxLen,
    Normalize,
    Paths,
    Phonemes,
    Progress,
    StrPath,
    Unit,
    any_paths_of,
    paths_of,
)
from imfkit._call import begin_report
from imfkit._data import pairs_among, predictions_among, scoring_among
from imfkit._decoding import decoding_among
from imfkit._errors import warn_of_cuts
from imfkit._progress import watched
from imfkit._results import Evaluation, Run, Verdicts


def run(
    model: StrPath,
    input: Paths,
    out: StrPath,
    *,
    append_column: str | None = None,
    confidence_column: str | None = None,
    json: bool = False,
    n_best: int = 1,
    input_column: Column = None,
    prefix_column: Column = None,
    format: Format = "auto",
    encoding: str | None = None,
    separator: str | None = None,
    header: bool = True,
    quotes: bool | None = None,
    raw: bool = False,
    unit: Unit = None,
    lexicon: Lexicon = None,
    max_len: MaxLen | None = None,
    beam: int | None = None,
    window: int | None = None,
    batch_size: int | None = None,
    prefix: str | None = None,
    draft: bool = True,
    keep_letters: bool = False,
    keep_marks: bool = False,
    valid_utf8: bool = False,
    normalize: Normalize = None,
    loop_guard: bool = False,
    engine: Engine = "auto",
    decoder: Decoder = "auto",
    index: StrPath | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Run:
    """Writes the answers for a file of any size to `out`. A failed run writes nothing.

    For texts in memory, use `Model`.
    """
    decoding = decoding_among(locals())
    with watched(progress) as callback:
        result = _core.run(
            model=model,
            input=_core.DataFile(
                paths=paths_of(input, "input"),
                input_column=input_column,
                prefix_column=prefix_column,
                format=format,
                encoding=encoding,
                separator=separator,
                header=header,
                quotes=quotes,
            ),
            out=out,
            append_column=append_column,
            confidence_column=confidence_column,
            json=json,
            decoding=decoding,
            load=_core.ModelOptions(
                engine=engine,
                decoder=decoder,
                index=index,
                threads=threads,
            ),
            progress=callback,
        )
    warn_of_cuts(result.truncated, result.loops, result.cut_back, result.rows)
    return result


def eval(
    models: Paths | None = None,
    test_data: Data | None = None,
    *,
    inputs: Data | None = None,
    input_column: Column = None,
    prefix_column: Column = None,
    target_column: Column = None,
    target_separator: str | None = None,
    format: Format = "auto",
    encoding: str | None = None,
    separator: str | None = None,
    header: bool = True,
    quotes: bool | None = None,
    limit: int | None = None,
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
    raw: bool = False,
    unit: Unit = None,
    lexicon: Lexicon = None,
    max_len: MaxLen | None = None,
    beam: int | None = None,
    n_best: int = 1,
    window: int | None = None,
    batch_size: int | None = None,
    prefix: str | None = None,
    draft: bool = True,
    keep_letters: bool = False,
    keep_marks: bool = False,
    valid_utf8: bool = False,
    normalize: Normalize = None,
    loop_guard: bool = False,
    engine: Engine = "auto",
    decoder: Decoder = "auto",
    index: StrPath | None = None,
    threads: int | None = None,
    predictions: Data | None = None,
    prediction_column: Column = None,
    prediction_format: Format = "auto",
    prediction_encoding: str | None = None,
    prediction_separator: str | None = None,
    prediction_header: bool = True,
    prediction_quotes: bool | None = None,
    progress: Progress = None,
) -> Verdicts[Evaluation]:
    """Scores each model, and then each file of predictions, and compares them with the first."""
    call = begin_report(eval, locals())
    decoding = decoding_among(locals())
    pairs, scoring = pairs_among(locals()), scoring_among(locals())
    predicted = predictions_among(locals())
    with watched(progress) as callback:
        results = _core.eval(
            models=any_paths_of(models, "models"),
            test_data=pairs,
            limit=limit,
            report=report,
            call=call,
            scoring=scoring,
            decoding=decoding,
            load=_core.ModelOptions(
                engine=engine,
                decoder=decoder,
                index=index,
                threads=threads,
            ),
            predictions=predicted,
            progress=callback,
        )
    return Verdicts(results)
