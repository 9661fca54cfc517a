from collections.abc import Callable
from pathlib import Path

from imfkit._arguments import (
    Callback,
    Column,
    Compress,
    Decoder,
    Engine,
    Format,
    Head,
    Lexicon,
    MaxLen,
    OnToken,
    StrPath,
)
from imfkit._results import (
    Build,
    CheckpointInfo,
    Conformance,
    ConformanceCheck,
    Evaluation,
    Export,
    Golden,
    Hypothesis,
    Index,
    MetricsCheck,
    Parity,
    Publication,
    Run,
    Share,
    Validation,
    ZipInfo,
)

# fmt: off
class CheckpointSource:
    def __init__(
        self, *, checkpoint: StrPath | None, revision: str | None, subfolder: StrPath | None,
        base: StrPath | None, head: Head, start_token: int | None, input_eos: bool,
        prefix: str | None, assume_bytes: bool, assume_greedy: bool, drop_tensors: bool,
    ) -> None: ...

class DataFile:
    def __init__(
        self, *, paths: list[StrPath], input_column: Column, target_column: Column = ...,
        prefix_column: Column = ...,
        target_separator: str | None = ..., format: Format, encoding: str | None,
        separator: str | None, header: bool, quotes: bool | None,
        inputs: list[StrPath] = ..., contents: str | None = ...,
    ) -> None: ...

class ScoreOptions:
    def __init__(self, **options: object) -> None: ...

class GateOptions:
    def __init__(
        self, *, test_data: DataFile, limit: int | None, max_len: MaxLen | None,
        report: StrPath | None, scoring: ScoreOptions | None, mismatch_max: float | None,
        metrics: list[str], call: str,
    ) -> None: ...

class ModelOptions:
    def __init__(
        self, *, engine: Engine, decoder: Decoder, index: StrPath | None, threads: int | None,
        lexicon: Lexicon = ...,
    ) -> None: ...

class TranslateOptions:
    def __init__(self, **options: object) -> None: ...

class Model:
    def id(self) -> str: ...
    def digest(self) -> str: ...
    def kind(self) -> str: ...
    def engine(self) -> str: ...
    def instruction_set(self) -> str: ...
    def warnings(self) -> list[str]: ...
    def score_warnings(self) -> list[str]: ...
    def translate(
        self, *, rows: list[tuple[object, str, bool]], detailed: bool, decoding: TranslateOptions,
        progress: Callback | None, on_token: OnToken,
    ) -> tuple[list[object], int, int, int]: ...
    def n_best(
        self, *, text: str, decoding: TranslateOptions, progress: Callback | None,
    ) -> list[Hypothesis]: ...

class Stream:
    def __init__(
        self, model: Model, *, decoding: TranslateOptions, progress: Callback | None,
        on_token: OnToken,
    ) -> None: ...
    def add(self, text: object, prefix: str, continues: bool, index: int) -> None: ...
    def next(self) -> tuple[str, bool, bool]: ...
    def has_answer_due(self) -> bool: ...

class Server:
    def url(self) -> str: ...
    def models(self) -> list[str]: ...
    def run(self, should_stop: Callable[[], bool]) -> None: ...
    def reload(self) -> bool: ...

def retract_report(*, report: object, call: str) -> None: ...
def version() -> str: ...
def limit_names() -> list[str]: ...
def decoding_names() -> list[str]: ...
def export(
    *, source: CheckpointSource, out: StrPath, metadata: StrPath | None, readme: StrPath | None,
    precisions: list[str], compress: Compress, any_past_shape: bool | None, passes: int | None,
    id: str | None, task: str | None, source_script: str | None, target: str | None,
    license: str | None, trained_from: str | None, gate: GateOptions, threads: int | None,
    calibrate: DataFile, bits: float | None, neurons: float | None, smallest: bool,
    max_rise: float | None, decoder: Decoder, force: bool, progress: Callback | None,
) -> tuple[Export, list[str]]: ...
def inspect(*, source: CheckpointSource, progress: Callback | None) -> CheckpointInfo: ...
def fixture(*, out: StrPath, seed: int, shape: str, progress: Callback | None) -> Path: ...
def validate(*, zip: StrPath, strict: bool, progress: Callback | None) -> Validation: ...
def info(*, zip: StrPath, progress: Callback | None) -> ZipInfo: ...
def pack(
    *, source: StrPath, metadata: StrPath, out: StrPath, readme: StrPath | None,
    compress: Compress, force: bool, progress: Callback | None,
) -> Path: ...
def parity(
    *, zips: list[StrPath], source: CheckpointSource, reference: StrPath | None, gate: GateOptions,
    check_only: bool, threads: int | None, progress: Callback | None,
) -> list[Parity]: ...
def parity_share(
    *, zips: list[StrPath], source: CheckpointSource, reference: StrPath | None, gate: GateOptions,
    shard: tuple[int, int], threads: int | None, progress: Callback | None,
) -> list[Share]: ...
def eval(
    *, models: list[StrPath], predictions: DataFile, test_data: DataFile, limit: int | None,
    report: StrPath | None, scoring: ScoreOptions, decoding: TranslateOptions, load: ModelOptions,
    call: str, progress: Callback | None,
) -> list[Evaluation]: ...
def golden(
    *, zip: StrPath, inputs: DataFile, out: StrPath, max_len: MaxLen, loop_guard: bool,
    threads: int | None, progress: Callback | None,
) -> Golden: ...
def conformance(
    *, zip: StrPath, inputs: DataFile, out: StrPath, id: str | None, limit: int | None,
    threads: int | None, progress: Callback | None,
) -> Conformance: ...
def check_conformance(
    *, zip: StrPath, vectors: StrPath, threads: int | None, progress: Callback | None,
) -> ConformanceCheck: ...
def build(
    *, registry: StrPath, out: StrPath, models: list[str] | None, dry_run: bool,
    shard: tuple[int, int] | None, threads: int | None, progress: Callback | None,
) -> Build: ...
def index(
    *, folder: StrPath, base_url: str | None, url: str | None, progress: Callback | None
) -> Index: ...
def publish(
    *, folder: StrPath, github: str | None, hub: str | None, dry_run: bool,
    progress: Callback | None,
) -> Publication: ...  # fmt: skip
def metrics(
    *, mapping: StrPath | None, base_url: str | None, progress: Callback | None,
) -> MetricsCheck: ...
def load(*, model: StrPath, load: ModelOptions, progress: Callback | None) -> Model: ...
def run(
    *, model: StrPath, input: DataFile, out: StrPath, append_column: str | None, json: bool,
    confidence_column: str | None, decoding: TranslateOptions, load: ModelOptions, progress: Callback | None,
) -> Run: ...
def serve(
    *, models: list[StrPath], host: str, port: int, key: str | None, key_file: StrPath | None,
    allow_origin: list[str], access_log: StrPath | None, load: ModelOptions, progress: Callback | None,
) -> Server: ...
