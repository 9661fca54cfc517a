"""The Ray and Modal runners."""

import json
import os
from pathlib import Path

import pytest
import yaml
from support import IMF, ROOT, env_python, imf, run, snapshot, write_registry

RUNNERS = ROOT / "runners"


def test_ray_finishes_although_a_worker_is_killed(tmp_path):
    isolated = [
        "unshare",
        "--map-root-user",
        "--net",
        "--pid",
        "--fork",
        "--mount-proc",
        "--kill-child",
    ]
    if run(*isolated, "true", status=None).returncode != 0:
        pytest.skip("a network namespace cannot be made here")
    registry = write_registry(tmp_path / "source")
    env = {"RAY_USAGE_STATS_ENABLED": 0, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": 0}
    runner = [RUNNERS / "ray_export.py", registry, "--out", tmp_path / "out", "--imf", IMF]
    done = run(
        *isolated,
        env_python("runners"),
        Path(__file__).with_name("ray_cluster.py"),
        *runner,
        env=env,
    )
    assert "killed a worker" in done.stdout
    imf("build", registry, "--out", tmp_path / "undisturbed")
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "undisturbed")


def in_modal_app(script, **env):
    env |= {"PYTHONPATH": RUNNERS, "PATH": f"{IMF.parent}:{os.environ['PATH']}"}
    done = run(env_python("runners"), "-c", f"from modal_export import *\n{script}", env=env)
    return json.loads(done.stdout.splitlines()[-1])


def test_the_modal_app_is_declared_for_cpus():
    script = """
spec = export_model._spec_
names = {str(mount): volume.name for mount, volume in spec.volumes.items()}
print(json.dumps([app.name, spec.gpus, names, build_job.model_names(registry)]))
"""
    name, gpus, volumes, models = in_modal_app(script)
    assert (name, gpus, volumes["/models"]) == ("imf-export", None, "secryst-models")
    assert models == ["khm-latn", "urd-g2p", "urd-diac"]
    done = imf(
        "build", ROOT / "examples/modal/registry.yaml", "--out", "unused", "--dry-run", status=1
    )
    assert all(f"/data/{model}/test.jsonl: cannot open it" in done.stderr for model in models)


def test_the_modal_job_runs_locally_and_a_lasting_failure_is_not_retried(tmp_path):
    registry = write_registry(tmp_path / "source")
    (registry.parent / "first/config.json").unlink()
    config = {
        "registry": "source/registry.yaml",
        "models_volume": "v",
        "models_mount": str(tmp_path / "volume"),
        "cpus": 1,
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    script = """
calls, real = [], build_job.build_model
def flaky(program, registry, out, name, threads):
    calls.append(name)
    if calls.count("second") == 1 and name == "second":
        return {"name": name, "status": "retry", "error": "evicted"}
    return real(program, registry, out, name, threads)
build_job.build_model = flaky
outcomes = drive.local(["first", "second"])
exits = [exit_status(outcomes, strict) for strict in (False, True)]
print(json.dumps([calls, [outcome["status"] for outcome in outcomes], *exits]))
"""
    result = in_modal_app(script, IMF_MODAL_CONFIG=tmp_path / "config.yaml")
    assert result == [["first", "second", "second"], ["failed", "built"], 0, 1]
    imf("validate", tmp_path / "volume/imf/second/second-1.0-int8.zip", "--strict")
