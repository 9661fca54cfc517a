"""The two promises: what an earlier release stored still opens, and its programs still work."""

import json
import os
import shutil

import pytest
import yaml
from servers import serve
from support import IMF, ROOT, imf, json_lines, metadata_of, run, snapshot, translate

PRECISIONS = ["fp32", "fp16", "int8", "int4"]


@pytest.fixture(params=["0.1"])
def old(request, tmp_path):
    return shutil.copytree(ROOT / "tests/released" / request.param, tmp_path / "old")


def zip_of(old, precision):
    return old / f"release/upper/upper-1.0-{precision}.zip"


@pytest.mark.parametrize("precision", PRECISIONS)
def test_zips_validate_run_and_pass_the_gate_again(old, precision):
    path = zip_of(old, precision)
    imf("validate", path, "--strict")
    assert metadata_of(path).items() <= json.loads(imf("info", path, "--json").stdout).items()
    golden = json_lines((path.parent / "upper-1.0-golden.jsonl").read_text())
    for decoder in ["kv", "plain"]:
        rows = translate(path, [row["input"] for row in golden], "--decoder", decoder)
        assert [{key: row[key] for key in golden[0]} for row in rows] == golden

    margins = path.parent / f"upper-1.0-margins-{precision}.json"
    before = json.loads(margins.read_text())
    imf("parity", path, "--checkpoint", old / "checkpoint", "--test-data", old / "test.tsv")
    imf("validate", path, "--strict")
    after = json.loads(margins.read_text())
    assert {key: after[key] for key in before} == pytest.approx(before, abs=1e-3)


def test_a_golden_file_is_written_again_with_the_python_tools_spaces(old):
    golden = old / "release/upper/upper-1.0-golden.jsonl"
    imf("golden", zip_of(old, "fp32"), "--inputs", golden, "--out", old / "again.jsonl")
    spaced = golden.read_bytes().replace(b",", b", ").replace(b":", b": ")
    assert (old / "again.jsonl").read_bytes() == spaced


def test_the_registry_builds_on_its_old_state(old):
    for out in ["release", "afresh"]:
        imf("build", old / "registry.yaml", "--out", old / out)
    built = snapshot(old / "afresh/upper")
    assert snapshot(old / "release/upper") | {".imf-build.lock": b""} == built
    assert "up-to-date" in imf("build", old / "registry.yaml", "--out", old / "release").stdout


def test_the_index_resolves_and_is_updated_in_place(old):
    def answer(exchange):
        exchange.reply(200, (old / exchange.path.split("models.example/")[1]).read_bytes())

    index = old / "release/models.yaml"
    before = yaml.safe_load(index.read_text())["models"]
    # The server stands in as a proxy, so that the index needs no new addresses.
    with serve(answer) as proxy:
        env = {"http_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""}
        env |= {"SECRYST_INDEX": "http://models.example/release/models.yaml"}
        for key in before:
            done = imf("run", key, "bad", env=env | {"SECRYST_CACHE": old / "cache"})
            assert (done.stdout, done.stderr) == ("BAD\n", "")

    imf("index", old / "release", "--base-url", "http://models.example/release")
    after = yaml.safe_load(index.read_text())["models"]
    assert list(after) == list(before)
    for key, entry in before.items():
        del entry["scripts"]  # Its form was wrong.
        assert entry.items() <= after[key].items()


def test_flags(old):
    for line in (old / "flags.txt").read_text().splitlines():
        command, *flags = line.split()
        assert set(flags) <= set(imf(command, "--help").stdout.split())
    done = run("bash", "commands.sh", cwd=old, env={"PATH": f"{IMF.parent}:{os.environ['PATH']}"})
    assert done.stdout == (old / "commands.out").read_text()


def test_the_cpp_program(old):
    library = [f"-L{ROOT}/build/lib", "-limf", f"-Wl,-rpath,{ROOT}/build/lib"]
    compiler = ROOT / ".envs/build/bin/c++"
    run(compiler, "program.cpp", "-std=c++20", f"-I{ROOT}/include", *library, cwd=old)
    assert run("./a.out", cwd=old).stdout == (old / "program.cpp.out").read_text()


def test_the_python_program(old, venv):
    done = run(venv / "python", "program.py", cwd=old)
    assert done.stdout == (old / "program.py.out").read_text()
