"""The Ray and Modal runners."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml
from support import IMF, ROOT, env_python, imf, only_loopback, run, snapshot, write_registry

RUNNERS = ROOT / "runners"
CHUNKS = "10\n"  # The registry's 600 words make five, for each engine.


def spy(folder):
    """An `imf` that notes how many chunks each plain build finds stored."""
    (folder / "imf").write_text(f"""#!/bin/bash
name=${{3#--model=}}
[[ $* = *--shard* ]] || ls "${{2#--out=}}/$name"/.*.gate/*.findings | wc -l > {folder}/$name.found
exec {IMF} "$@"
""")
    (folder / "imf").chmod(0o755)
    return folder / "imf"


def test_ray_gates_in_shares_although_a_worker_is_killed(tmp_path):
    registry = write_registry(tmp_path / "source")
    env = {"RAY_USAGE_STATS_ENABLED": 0, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": 0}
    runner = [
        RUNNERS / "ray_export.py",
        registry,
        "--out",
        tmp_path / "out",
        "--imf",
        spy(tmp_path),
    ]
    runner += ["--model", "second", "--model", "third", "--shards", 3]
    done = run(
        *only_loopback(),
        env_python("runners"),
        Path(__file__).with_name("ray_cluster.py"),
        *runner,
        env=env,
    )
    assert "killed a worker" in done.stdout
    assert (tmp_path / "second.found").read_text() == CHUNKS
    imf(
        "build",
        registry,
        "--out",
        tmp_path / "undisturbed",
        "--model",
        "second",
        "--model",
        "third",
    )
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "undisturbed")


def in_modal_app(script, **env):
    env = {"PYTHONPATH": RUNNERS, "PATH": f"{IMF.parent}:{os.environ['PATH']}"} | env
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
print(json.dumps([calls, [outcome["status"] for outcome in outcomes]]))
"""
    result = in_modal_app(script, IMF_MODAL_CONFIG=tmp_path / "config.yaml")
    assert result == [["first", "second", "second"], ["failed", "built"]]
    imf("validate", tmp_path / "volume/imf/second/second-1.0-int8.zip", "--strict")


def test_modal_fans_a_gate_out(tmp_path):
    write_registry(tmp_path / "source")
    (tmp_path / "config.yaml").write_text(
        f"{GOOD_CONFIG}models_mount: {tmp_path}/volume\nshards: 2"
    )
    env = {
        "IMF_MODAL_CONFIG": tmp_path / "config.yaml",
        "PATH": f"{spy(tmp_path).parent}:{os.environ['PATH']}",
    }
    (outcome,) = in_modal_app('print(json.dumps(drive.local(["second"])))', **env)
    assert (outcome["status"], (tmp_path / "second.found").read_text()) == ("built", CHUNKS)


GOOD_CONFIG = "registry: source/registry.yaml\nmodels_volume: v\n"


@pytest.fixture
def launch(tmp_path):
    """Runs `modal run` on a copy of the runner. Only a volume or a secret called `here` exists."""
    write_registry(tmp_path / "source")
    shutil.copytree(RUNNERS, tmp_path / "runners")
    script = """
import sys, modal, modal.cli.run, modal.__main__
def hydrate(self):
    if "'here'" not in repr(self):
        raise modal.exception.NotFoundError(f"{self!r} not found")
modal.Volume.hydrate = modal.Secret.hydrate = hydrate
modal.cli.run.run_app = lambda *args, **options: sys.exit("launched")
modal.__main__.main()
"""

    def launch(config, *flags, status):
        (tmp_path / "config.yaml").write_text(config)
        env = {"IMF_MODAL_CONFIG": "config.yaml", "MODAL_SERVER_URL": "http://127.0.0.1:9"}
        command = [env_python("runners"), "-c", script, "run", "runners/modal_export.py", *flags]
        return run(*command, cwd=tmp_path, env=env, status=status).stderr

    return launch


def test_a_bad_set_up_stops_the_watchdog_with_the_reason(launch, tmp_path):
    (tmp_path / "dist").mkdir()
    for archive in ["imf-1.tar.gz", "imf-1-macos-arm64.tar.gz"]:  # The image can run neither.
        (tmp_path / "dist" / archive).touch()
    assert "run make package" in launch(GOOD_CONFIG, status=1)
    (tmp_path / "dist/imf-1-linux-x86_64.tar.gz").touch()
    for config, reason in [
        ("", "cannot read it"),
        ("registry: [", "cannot read it"),
        (GOOD_CONFIG + "cpu: 2", "keys: cpu"),
        (GOOD_CONFIG + "memory_mb: [2, 1]", "[request, limit]"),
        (GOOD_CONFIG + "memory_mb: [1]", "[request, limit]"),
        (GOOD_CONFIG + "volumes: [a]", "keys: volumes"),
        (GOOD_CONFIG + "volumes: {/a: bad name!}", "bad name"),
        ("registry: absent.yaml\nmodels_volume: v", "absent.yaml"),
        (GOOD_CONFIG + "volumes: {/a: here, /b: gone}", "'gone'"),
        (GOOD_CONFIG + "secrets: [gone]", "'gone'"),
    ]:
        assert reason in launch(config, status=1)
    assert "keys: cpu" in launch(GOOD_CONFIG + "cpu: 2", "--no-strict", status=0)
    assert "launched" in launch(
        GOOD_CONFIG + "volumes: {/a: here}\nsecrets: [here]\ncpus: 2", status=1
    )


def test_the_watchdog_of_the_docs_repeats_only_what_may_pass(tmp_path):
    """A stand-in for `modal` runs the true command, with the remote call's outcomes given."""
    write_registry(tmp_path / "source")
    shutil.copytree(RUNNERS, tmp_path / "runners")
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/imf-1-linux-x86_64.tar.gz").touch()
    (tmp_path / "config.yaml").write_text(GOOD_CONFIG)
    (tmp_path / "stand_in.py").write_text("""
import contextlib, pathlib, modal, modal.cli.run, modal.__main__
plan = pathlib.Path("plan")
status, *rest = plan.read_text().split()
plan.write_text(" ".join(rest))
def remote(self, names):
    if status == "cut":
        raise modal.exception.ConnectionError("cut")
    return [{"name": names[0], "status": status, "error": ""}]
modal.Function.remote = remote
modal.cli.run.run_app = lambda *args, **options: contextlib.nullcontext()
modal.__main__.main()
""")
    (recipe,) = re.findall(
        r"^\(until modal.*?^done\)", (ROOT / "docs/guides/registry.md").read_text(), re.S | re.M
    )
    script = f'modal() {{ {env_python("runners")} stand_in.py "$@"; }}; sleep() {{ :; }}\n{recipe}'
    env = {"IMF_MODAL_CONFIG": "config.yaml", "MODAL_SERVER_URL": "http://127.0.0.1:9"}
    for plan, status in [("retry cut built", 0), ("failed", 1)]:
        (tmp_path / "plan").write_text(plan + " unused")
        done = run("bash", "-c", script, cwd=tmp_path, env=env, status=status)
        assert (tmp_path / "plan").read_text() == "unused" and plan.split()[-1] in done.stdout


def test_modal_gets_a_memory_request_and_a_limit(tmp_path):
    (tmp_path / "config.yaml").write_text(GOOD_CONFIG + "memory_mb: [16384, 32768]")
    script = """
from modal._resources import convert_fn_config_to_resources_config as convert
sent = convert(cpu=1, memory=export_model._spec_.memory, gpu=None)
print(json.dumps([sent.memory_mb, sent.memory_mb_max]))
"""
    assert in_modal_app(script, IMF_MODAL_CONFIG=tmp_path / "config.yaml") == [16384, 32768]


def test_modal_gets_secrets_and_a_driver_that_outlasts_its_rounds(tmp_path):
    (tmp_path / "config.yaml").write_text(GOOD_CONFIG + "secrets: [huggingface]")
    script = """
import json, modal
declared, declare = [], modal.App.function
modal.App.function = lambda app, **options: declared.append(options) or declare(app, **options)
import build_job, modal_export
print(json.dumps([*declared, build_job.ROUNDS, build_job.SHARE_ROUNDS], default=repr, skipkeys=True))
"""
    env = {"PYTHONPATH": RUNNERS, "IMF_MODAL_CONFIG": tmp_path / "config.yaml"}
    model, share, driver, rounds, share_rounds = json.loads(
        run(env_python("runners"), "-c", script, env=env).stdout
    )
    assert "huggingface" in model["secrets"][0] and model["memory"] == 8192
    longest = rounds * model["timeout"] + share_rounds * share["timeout"]
    assert driver["nonpreemptible"] and longest < driver["timeout"] <= 24 * 3600


@pytest.mark.parametrize(
    ("flags", "node_mb", "asked_mb"),
    [([], 64000, 8192), ([], 3000, 3000), (["--memory-mb", 100], 3000, 100)],
)
def test_rays_tasks_get_memory_and_the_token_and_only_our_retries(
    flags, node_mb, asked_mb, tmp_path
):
    program = tmp_path / "imf"
    program.write_text(f'#!/bin/sh\necho "$HF_TOKEN" >> {tmp_path}/tokens\nkill -9 $$\n')
    program.chmod(0o755)
    script = f"""
import json, os, types, ray, ray_export
def remote(**options):
    print(json.dumps(options))
    def on_a_bare_node(task, *arguments):
        os.environ.pop("HF_TOKEN", None)
        return task(*arguments)
    return lambda task: types.SimpleNamespace(remote=lambda *given: on_a_bare_node(task, *given))
ray.init, ray.remote, ray.get = lambda address: None, remote, lambda result: result
ray.nodes = lambda: [{{"Resources": {{"CPU": 1, "memory": {node_mb} << 20}}}}]
ray_export.main()
"""
    flags = ["r.yaml", "--out", "out", "--model", "a\x1b", "--imf", program, *flags]
    env = {"PYTHONPATH": RUNNERS, "HF_TOKEN": "hf_secret"}
    said = run(env_python("runners"), "-c", script, *flags, env=env).stdout
    declared, table = said.splitlines()[:2]  # At exit, Ray declares a task of its own.
    assert {"memory": asked_mb << 20, "max_retries": 0}.items() <= json.loads(declared).items()
    assert (tmp_path / "tokens").read_text() == "hf_secret\n" * 4
    assert table.split()[:2] == ["a\\u001b", "retry"]
