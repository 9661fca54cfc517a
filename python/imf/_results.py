import json
from dataclasses import dataclass, field
from pathlib import Path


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
class Parity:
    """The keys of `imf parity --json`."""

    zip: Path
    precision: str
    passed: bool
    samples: int
    cer_reference: float
    cer_onnx: float
    cer_delta: float
    token_mismatches: int
    margins: dict[str, float | str]
    confident_flip_rate: float
    plain_confident_flip_rate: float
    greedy_confident_flip_rate: float
    capped_rows: int
    failures: list[str]
    warnings: list[str]
    stepped_confident_flip_rate: float = 0.0
    scores: dict[str, float | dict[str, str]] = field(default_factory=dict)
    reused_rows: int = 0
    der_reference: float = 0.0
    der_onnx: float = 0.0
    der_delta: float = 0.0

    def __bool__(self) -> bool:
        return self.passed


def parse_parity(text: str) -> Parity:
    fields = json.loads(text)
    return Parity(**fields | {"zip": Path(fields["zip"])})


@dataclass(frozen=True)
class Export:
    id: str
    zips: dict[str, Path]
    """By precision."""
    parity: dict[str, Parity]
    """By precision. Empty without test data."""
    release_needs: list[str]


@dataclass(frozen=True)
class Hypothesis:
    output: str
    tokens: list[int]
    log_prob: float
    score: float
    truncated: bool
    loops: bool = False
    """It was cut, and repeats itself where the input does not."""
