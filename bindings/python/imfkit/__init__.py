"""Export, prove and run byte-level T5 models as IMF v1 zips.

Each command is a function of the same name, whose keyword arguments are its flags. Every call
releases the GIL, and stops on Ctrl-C or when its `progress(stage, done, total)` callback raises.
"""

from imfkit import _core
from imfkit._errors import (
    Error,
    GateError,
    InputError,
    IoError,
    ModelWarning,
    TruncationWarning,
    UsageError,
)
from imfkit._export import export, fixture, inspect
from imfkit._gate import parity, parity_share
from imfkit._model import Model
from imfkit._release import build, index, metrics, publish
from imfkit._results import (
    Answer,
    Build,
    BuiltModel,
    CheckpointInfo,
    Comparison,
    Conformance,
    ConformanceCheck,
    Evaluation,
    Export,
    Golden,
    Hypothesis,
    Index,
    MetricsCheck,
    NativeParity,
    Parity,
    PlannedZip,
    Publication,
    Run,
    Score,
    Share,
    SizeCandidate,
    SizeSearch,
    Span,
    Validation,
    Verdicts,
    ZipInfo,
    ZipMember,
)
from imfkit._run import eval as eval  # Not in __all__, where it would hide the builtin.
from imfkit._run import run
from imfkit._serve import Server, serve
from imfkit._vectors import check_conformance, conformance, golden
from imfkit._zips import info, pack, validate

__all__ = [
    "Answer",
    "Build",
    "BuiltModel",
    "CheckpointInfo",
    "Comparison",
    "Conformance",
    "ConformanceCheck",
    "Error",
    "Evaluation",
    "Export",
    "GateError",
    "Golden",
    "Hypothesis",
    "Index",
    "InputError",
    "IoError",
    "MetricsCheck",
    "Model",
    "ModelWarning",
    "NativeParity",
    "Parity",
    "Publication",
    "PlannedZip",
    "Run",
    "Score",
    "Server",
    "Share",
    "SizeCandidate",
    "SizeSearch",
    "Span",
    "TruncationWarning",
    "UsageError",
    "Validation",
    "Verdicts",
    "ZipInfo",
    "ZipMember",
    "build",
    "check_conformance",
    "conformance",
    "export",
    "fixture",
    "golden",
    "index",
    "info",
    "inspect",
    "metrics",
    "pack",
    "parity",
    "publish",
    "parity_share",
    "run",
    "serve",
    "validate",
]
__version__ = _core.version()
