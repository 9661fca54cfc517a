"""What both runners share: `imf build` on one model or one shard of its gate, and retries."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

import yaml

Outcome = dict[str, str]
"""A model's name, its status as `imf build --json` gives it, and any error."""

ROUNDS = 4
SHARE_ROUNDS = 2
EXIT_TRY_AGAIN = 75


def model_names(registry: Path) -> list[str]:
    # BaseLoader keeps a name such as `no` or `1.0` as text.
    document = yaml.load(registry.read_bytes(), Loader=yaml.BaseLoader)
    sections = {key.lower(): value for key, value in document.items()}
    return list(sections["models"])


def build_model(
    program: str,
    registry: str,
    out: str,
    name: str,
    threads: int,
    env: dict[str, str] | None = None,
    shard: str = "",
) -> Outcome:
    command = [
        program,
        "build",
        f"--out={out}",
        f"--model={name}",
        f"--threads={threads}",
        "--json",
        *([f"--shard={shard}"] if shard else []),
    ]
    try:
        done = subprocess.run(
            [*command, "--", registry],
            capture_output=True,
            text=True,
            errors="replace",
            env=os.environ | (env or {}),
        )
    except (FileNotFoundError, PermissionError) as error:
        return {"name": name, "status": "failed", "error": f"cannot run imf: {error}"}
    print(done.stderr, end="")
    if done.stdout:
        (model,) = json.loads(done.stdout)["models"]
        return {key: model[key] for key in ("name", "status", "error")}
    if done.returncode < 0:
        return {"name": name, "status": "retry", "error": f"killed by signal {-done.returncode}"}
    return {"name": name, "status": "failed", "error": done.stderr.strip()}


def store_shares(
    names: list[str],
    count: int,
    fan_out: Callable[[list[tuple[str, str]]], Iterable[Outcome | BaseException]],
) -> None:
    """`fan_out` runs the given (model, shard) pairs at once. The build runs any that remain."""
    shards = [f"{index}/{count}" for index in range(1, count + 1)] if count > 1 else []
    pending = [(name, shard) for name in dict.fromkeys(names) for shard in shards]
    for _ in range(SHARE_ROUNDS):
        if not pending:
            break
        pending = [
            share
            for share, outcome in zip(pending, fan_out(pending), strict=True)
            if isinstance(outcome, BaseException) or outcome["status"] == "retry"
        ]


def build_all(
    names: list[str], fan_out: Callable[[list[str]], Iterable[Outcome | BaseException]]
) -> list[Outcome]:
    """`fan_out` builds the given models at once. An exception stands for a lost machine."""
    outcomes: dict[str, Outcome] = {}
    pending = list(dict.fromkeys(names))
    for _ in range(ROUNDS):
        for name, outcome in zip(pending, fan_out(pending), strict=True):
            if isinstance(outcome, BaseException):
                outcome = {"name": name, "status": "retry", "error": repr(outcome)}
            outcomes[name] = outcome
        pending = [name for name in pending if outcomes[name]["status"] == "retry"]
        if not pending:
            break
    return list(outcomes.values())


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda control: f"\\u{ord(control[0]):04x}", text)


def summarize(outcomes: list[Outcome]) -> int:
    """Prints a table, and returns the exit status that `imf build` would."""
    for outcome in outcomes:
        error = "\n".join(map(printable, outcome["error"].split("\n")))
        print(f"{printable(outcome['name']):24} {outcome['status']:11} {error}".rstrip())
    statuses = {outcome["status"] for outcome in outcomes}
    return EXIT_TRY_AGAIN if "retry" in statuses else int("failed" in statuses)
