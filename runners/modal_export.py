"""Builds a registry on Modal, with a CPU container for each model and each shard of its gate.

    make package
    (until modal run --detach runners/modal_export.py --model khm-latn; do
      [ $? = 75 ] || exit 1; sleep 60
    done)

IMF_MODAL_CONFIG names the settings; the default is examples/modal/config.yaml.
"""

import json
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Any, NoReturn

import build_job
import modal
import yaml
from modal import exception

HOUR = 3600
# Modal's longest call is 24 hours. The rounds must leave some of that time for queueing.
DRIVER_SECONDS = 24 * HOUR
SHARE_SECONDS = HOUR
MODEL_SECONDS = (DRIVER_SECONDS - 4 * HOUR) // build_job.ROUNDS
DEFAULTS = {
    "models_mount": "/models",
    "volumes": {},
    "secrets": [],
    "cpus": 4,
    "memory_mb": 8192,
    "shards": 1,
}
KINDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(["registry", "models_volume", "models_mount"], str),
    "volumes": dict,
    "secrets": list,
    "cpus": int,
    "shards": int,
    "memory_mb": (int, list),
}
PASSING_FAULTS = (
    exception.ConnectionError,
    exception.InternalError,
    exception.InternalFailure,
    exception.ResourceExhaustedError,
    exception.ServiceError,
    exception.TimeoutError,
)


def stop(reason: str) -> NoReturn:
    """Exits for an error that a retry would not fix."""
    print(f"error: {reason}", file=sys.stderr)
    raise SystemExit(int("--no-strict" not in sys.argv))


def try_again(error: Exception) -> NoReturn:
    print(f"error: {error!r}; run again", file=sys.stderr)
    raise SystemExit(build_job.EXIT_TRY_AGAIN)


def is_memory(given: Any) -> bool:
    """Whether this is a valid memory request, or a pair of a request and a limit."""
    sizes = given if isinstance(given, list) else [given, given]
    return [type(size) for size in sizes] == [int, int] and 0 < sizes[0] <= sizes[1]


def read_settings() -> dict[str, Any]:
    """A container imports this file too, and gets the settings through its environment."""
    if not modal.is_local():
        return dict(json.loads(os.environ["IMF_MODAL_SETTINGS"]))
    root = Path(__file__).resolve().parents[1]
    path = Path(os.environ.get("IMF_MODAL_CONFIG", root / "examples/modal/config.yaml")).absolute()
    try:
        given: dict[str, Any] = DEFAULTS | yaml.safe_load(path.read_bytes())
    except (OSError, TypeError, yaml.YAMLError) as error:
        stop(f"{path}: cannot read it as 'key: value' lines ({error})")
    wrong = [key for key in given | KINDS if not isinstance(given.get(key), KINDS.get(key, ()))]
    if wrong:
        stop(f"{path}: unknown, missing or mistyped keys: {', '.join(map(str, wrong))}")
    if not is_memory(given["memory_mb"]):
        stop(f"{path}: memory_mb must be a number, or [request, limit] with the smaller first")
    archive = next(
        root.glob("dist/imf-*-linux-x86_64.tar.gz"), root / "dist/imf-VERSION-linux-x86_64.tar.gz"
    )
    return given | {"registry": str(path.parent / given["registry"]), "archive": str(archive)}


def check_before_launch(named: Iterable[modal.Volume | modal.Secret]) -> None:
    """`modal run` loads all of these before it calls `main`, and exits 1 if one is missing."""
    try:
        build_job.model_names(registry)
    except (OSError, LookupError, AttributeError, TypeError, yaml.YAMLError) as error:
        stop(f"{registry}: is not a registry with 'models:' ({error})")
    if not Path(settings["archive"]).is_file():
        stop(f"{settings['archive']}: is missing; run make package")
    try:
        for resource in named:
            resource.hydrate()
    except (exception.NotFoundError, exception.AuthError, exception.PermissionDeniedError) as error:
        stop(str(error))
    except PASSING_FAULTS as error:
        try_again(error)


settings = read_settings()
local_registry = Path(settings["registry"])
registry = local_registry if modal.is_local() else Path("/registry") / local_registry.name

image = (
    modal.Image.debian_slim()
    .apt_install("ca-certificates")
    .pip_install("pyyaml==6.0.3")
    .add_local_file(settings["archive"], "/tmp/imf.tar.gz", copy=True)
    .run_commands("tar -xzf /tmp/imf.tar.gz -C /usr/local --strip-components=1")
    .add_local_dir(local_registry.parent, "/registry")
    .add_local_python_source("build_job")
)
app = modal.App("imf-export", image=image)
environment: dict[str, str | None] = {"IMF_MODAL_SETTINGS": json.dumps(settings)}
try:
    models = modal.Volume.from_name(settings["models_volume"], create_if_missing=True)
    sources = {mount: modal.Volume.from_name(name) for mount, name in settings["volumes"].items()}
    secrets = [modal.Secret.from_name(name) for name in settings["secrets"]]
except (exception.InvalidError, TypeError) as error:
    stop(f"a volume or a secret has a bad name: {error}")
volumes: dict[str | PurePosixPath, modal.Volume | modal.CloudBucketMount] = {
    **sources,
    settings["models_mount"]: models,
}
if modal.is_local() and "modal.cli.run" in sys.modules:
    check_before_launch([*sources.values(), *secrets])


def on_a_container(seconds: int) -> Callable[[Callable[..., build_job.Outcome]], Any]:
    """No GPU, so that exports never wait behind training. The default time-out is only 300 s.

    A preempted call starts again on the same input, and `imf build` then skips finished work. A new
    container sees all that others have committed.
    """
    memory = settings["memory_mb"]
    return app.function(
        volumes=volumes,
        secrets=secrets,
        env=environment,
        cpu=settings["cpus"],
        memory=tuple(memory) if isinstance(memory, list) else memory,  # Modal ignores a list.
        timeout=seconds,
        single_use_containers=True,
    )


def build_on_volume(name: str, **options: Any) -> build_job.Outcome:
    out = f"{settings['models_mount']}/imf"
    outcome = build_job.build_model("imf", str(registry), out, name, settings["cpus"], **options)
    if not modal.is_local():
        models.commit()  # Modal's background commits do not report success.
    return outcome


@on_a_container(MODEL_SECONDS)
def export_model(name: str) -> build_job.Outcome:
    return build_on_volume(name)


@on_a_container(SHARE_SECONDS)
def gate_share(name: str, shard: str) -> build_job.Outcome:
    return build_on_volume(name, shard=shard)


def fan_out(
    function: Any, calls: Iterable[tuple[str, ...]]
) -> list[build_job.Outcome | BaseException]:
    if modal.is_local():
        return [function.local(*arguments) for arguments in calls]
    return list(function.starmap(calls, return_exceptions=True))


# A detached run keeps only its last call alive, so all models fan out from this one.
# Preempting this call would start every model's rounds again.
@app.function(env=environment, timeout=DRIVER_SECONDS, nonpreemptible=True)
def drive(names: list[str]) -> list[build_job.Outcome]:
    build_job.store_shares(names, settings["shards"], lambda shares: fan_out(gate_share, shares))
    return build_job.build_all(names, lambda pending: fan_out(export_model, zip(pending)))


@app.local_entrypoint()
def main(model: str = "", strict: bool = True) -> None:
    """--model takes names joined by commas (default: all). --no-strict exits 0 in place of 1."""
    names = model.split(",") if model else build_job.model_names(registry)
    try:
        status = build_job.summarize(drive.remote(names))
    except PASSING_FAULTS as error:
        try_again(error)
    if status == build_job.EXIT_TRY_AGAIN or (status and strict):
        raise SystemExit(status)
