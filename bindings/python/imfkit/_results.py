"""What the functions return. A result with a verdict is true when it passed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

_Result = TypeVar("_Result")


class _Verdict:
    failures: list[str]

    @property
    def passed(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed


class Verdicts(list[_Result]):
    """A list that is true only if all of its results passed."""

    @property
    def passed(self) -> bool:
        return all(self)

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True)
class Validation:
    errors: list[str]
    warnings: list[str]

    @property
    def ok(self) -> bool:
        return not self.errors

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True)
class Score:
    percent: float
    convention: str
    units: str
    """What was counted, in words."""
    rows: int
    rows_out_of_step: int
    """The rows with too many or too few letters, words or spaces, in diacritics scores."""


@dataclass(frozen=True)
class NativeParity:
    """A gate's figures on the native engine."""

    cer: float
    der: float
    token_mismatches: int
    confident_flip_rate: float
    greedy_confident_flip_rate: float
    kld_mean: float
    scores: dict[str, Score]


@dataclass(frozen=True)
class Parity:
    """The keys of `imf parity --json`, and `gated_score`."""

    zip: Path
    precision: str
    passed: bool
    samples: int
    reused_rows: int
    capped_rows: int
    gated_score: str
    """The score whose difference the gate limits: "cer", or "der" for a plane model."""
    cer_reference: float
    cer_onnx: float
    cer_delta: float
    der_reference: float
    der_onnx: float
    der_delta: float
    scores: dict[str, Score]
    token_mismatches: int
    margins: dict[str, float | str]
    confident_flip_rate: float
    plain_confident_flip_rate: float
    stepped_confident_flip_rate: float
    greedy_confident_flip_rate: float
    native: NativeParity | None
    """None if the native engine does not run the zip. The other figures are ONNX Runtime's."""
    failures: list[str]
    warnings: list[str]

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True)
class SizeCandidate:
    """One zip that `smallest` tried, with its figures on the held-out rows."""

    bits: float
    neurons: float
    bytes: int
    error_rate: float
    rise: float
    """The rise in error rate, in percent of the checkpoint's error rate."""
    kld_mean: float
    is_chosen: bool


@dataclass(frozen=True)
class SizeSearch:
    rows: int
    error_rate: float
    """The checkpoint's error rate."""
    has_few_errors: bool
    """Whether the checkpoint makes so few errors that each rise is measured against 10."""
    max_rise: float
    candidates: list[SizeCandidate]


@dataclass(frozen=True)
class Export:
    id: str
    zips: dict[str, Path]
    """The path of each zip, by precision."""
    parity: dict[str, Parity]
    """The gate's result for each precision. It is empty without test data."""
    release_needs: list[str]
    search: SizeSearch | None = None


@dataclass(frozen=True)
class Hypothesis:
    output: str
    tokens: list[int]
    log_prob: float
    score: float
    truncated: bool
    loops: bool
    """The model repeated itself where the input does not."""
    guarded: bool
    """The loop guard stopped the output."""


@dataclass(frozen=True)
class Span:
    """One word of an output, or all the text between two words."""

    text: str
    source: str
    """One of "model", "lexicon" and "copy"."""
    confidence: float
    """The probability of the model's least sure choice in this span."""


@dataclass(frozen=True)
class Answer:
    output: str
    confidence: float
    """The lowest confidence of any span, from 0 to 1."""
    spans: list[Span]
    truncated: bool
    loops: bool


@dataclass(frozen=True)
class PlannedZip:
    bytes: int
    """The size before compression."""
    refusal: str | None
    """Why this zip cannot be made, or None if it can."""


@dataclass(frozen=True)
class CheckpointInfo:
    """The keys of `imf inspect --json`."""

    kind: Literal["seq2seq", "plane"]
    family: str
    file_form: str
    dtypes: list[str]
    parameters: int
    vocab_size: int
    d_model: int
    d_ff: int
    num_heads: int
    d_kv: int
    num_layers: int
    num_decoder_layers: int
    activation: str
    gated: bool
    head: Literal["tied", "untied"] | None
    """This and the next two fields are None for a plane model."""
    output_scale: float | None
    start_token: int | None
    classes: list[str]
    """The marks that each class of a plane model adds."""
    zips: dict[str, PlannedZip]
    """The zip that each precision would give."""


@dataclass(frozen=True)
class ZipMember:
    name: str
    size: int
    compressed_size: int
    weights_sha256: str | None
    """The checkpoint that a graph came from, if it is recorded."""
    edited: bool
    """Whether this is a graph that has changed since imf exported it."""


@dataclass(frozen=True)
class ZipInfo:
    metadata: dict[str, Any]
    members: list[ZipMember]
    damage: list[str]
    """Each member that fails its CRC or its digest, or is gone."""


@dataclass(frozen=True)
class Share(_Verdict):
    zip: Path
    rows: int
    failures: list[str]
    """Why nothing could be stored."""
    warnings: list[str]


@dataclass(frozen=True)
class Run:
    path: Path
    rows: int
    truncated: int
    """How many outputs the length cap cut."""
    loops: int
    """How many of the cut outputs repeat themselves."""
    guarded: int
    """How many outputs the loop guard stopped."""
    cut_back: int
    """How many outputs had a loop cut back to its first occurrence."""
    lexicon_words: int


@dataclass(frozen=True)
class Comparison:
    """A paired bootstrap of this model's rates minus the first model's, in percentage points."""

    delta: float
    ci95: tuple[float, float]
    p_leq0: float
    n: int


@dataclass(frozen=True)
class Evaluation(_Verdict):
    name: str
    method: str | None
    """How the model was run; None for a file of predictions."""
    samples: int
    capped_rows: int
    scores: dict[str, Score]
    n_best: int
    top_k_accuracy: float | None
    """With `n_best` over 1, the percentage of items with a right answer among that many outputs."""
    baseline: str | None
    """The name of the first result, or None in the first result itself."""
    comparisons: dict[str, Comparison]
    failures: list[str]
    """Each limit that was missed."""
    warnings: list[str]


@dataclass(frozen=True)
class Golden:
    path: Path
    rows: int


@dataclass(frozen=True)
class Conformance:
    """A file of test vectors. The fields after `margin` count the omitted inputs, by reason."""

    path: Path
    vectors: int
    margin: float
    """The logit margin by which each token of a vector beats the next best."""
    near_ties: int
    runaways: int
    repeats: int
    tied_votes: int
    too_long: int


@dataclass(frozen=True)
class ConformanceCheck(_Verdict):
    vectors: int
    failures: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class BuiltModel:
    name: str
    status: Literal["built", "up-to-date", "would-build", "failed", "retry", "share-stored"]
    precisions: list[str]
    """The zips that were built, or would be."""
    error: str | None
    warnings: list[str]
    search: SizeSearch | None = None


@dataclass(frozen=True)
class Build:
    models: dict[str, BuiltModel]

    @property
    def passed(self) -> bool:
        return not any(model.status in ("failed", "retry") for model in self.models.values())

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True)
class Index:
    path: Path
    keys: list[str]
    """The entries that were written from the folder's zips."""


@dataclass(frozen=True)
class Publication:
    files: dict[str, str]
    """Each file's URL, with "uploaded", "would-upload", "up-to-date" or "kept"."""
    indexes: list[str]
    """The URL of the index on each service."""


@dataclass(frozen=True)
class MetricsCheck(_Verdict):
    models: int
    failures: list[str]
