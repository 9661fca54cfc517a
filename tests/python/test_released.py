"""The two promises: what an earlier release stored still opens, and its programs still work."""

import json
import os
import shutil

import onnx
import pytest
import yaml
from servers import serve
from support import (
    ENGINES,
    IMF,
    ROOT,
    imf,
    json_lines,
    members,
    metadata_of,
    run,
    snapshot,
    translate,
)

PRECISIONS = ["fp32", "fp16", "int8", "int4"]
RELEASES = ["0.1", "0.2"]
INDEX = "http://models.example/release/models.yaml"
BARE, MARKED = "سنش الجاقس", "سَنَشَ الْجَاقِسُ"

only_0_1 = pytest.mark.parametrize("old", ["0.1"], indirect=True)
since_0_2 = pytest.mark.parametrize("old", RELEASES[1:], indirect=True)


@pytest.fixture(params=RELEASES)
def old(request, tmp_path):
    return shutil.copytree(ROOT / "tests/released" / request.param, tmp_path / "old")


def zip_of(old, precision):
    return old / f"release/upper/upper-1.0-{precision}.zip"


def plane_of(old, precision):
    return old / f"release/plane/arab-plane-1.0-{precision}.zip"


def vectors_of(path):
    return path.with_name(path.stem.removesuffix("-fp32") + "-vectors.json")


def assert_golden(path, *flags):
    (file,) = path.parent.glob("*-golden.jsonl")
    golden = json_lines(file.read_text())
    rows = translate(path, [row["input"] for row in golden], *flags)
    assert [{key: row[key] for key in golden[0]} for row in rows] == golden


def assert_same_margins(before, after):
    for key, value in before.items():
        assert after[key] == (pytest.approx(value, abs=1e-3) if type(value) is float else value), (
            key
        )


def through(proxy, old):
    """A server stands in as a proxy, so that the index needs no new addresses."""
    env = {"http_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""}
    return env | {"SECRYST_INDEX": INDEX, "SECRYST_CACHE": old / "cache"}


@pytest.mark.parametrize("precision", PRECISIONS)
def test_zips_validate_run_and_pass_the_gate_again(old, precision):
    path = zip_of(old, precision)
    imf("validate", path, "--strict")
    assert metadata_of(path).items() <= json.loads(imf("info", path, "--json").stdout).items()
    for decoder in ["kv", "plain"]:
        assert_golden(path, "--decoder", decoder)

    margins = path.parent / f"upper-1.0-margins-{precision}.json"
    before = json.loads(margins.read_text())
    imf("parity", path, "--checkpoint", old / "checkpoint", "--test-data", old / "test.tsv")
    imf("validate", path, "--strict")
    after = json.loads(margins.read_text())
    assert_same_margins(before, after)


@since_0_2
@pytest.mark.parametrize("precision", PRECISIONS)
def test_zips_run_natively(old, precision):
    assert_golden(zip_of(old, precision), "--engine", "native")
    assert "engine native" in imf("run", zip_of(old, precision), "bad", "--stats").stderr


@since_0_2
@pytest.mark.parametrize("engine", ENGINES)
def test_a_zip_keeps_its_prefix(old, engine):
    assert_golden(old / "release/ungated/ungated-1.0-fp16.zip", "--engine", engine)


@since_0_2
@pytest.mark.parametrize("precision", PRECISIONS)
def test_plane_zips_validate_run_and_pass_the_gate_again(old, precision):
    path = plane_of(old, precision)
    assert imf("validate", path, "--strict").stderr == ""
    for engine in ENGINES:
        assert imf("run", path, BARE, "--engine", engine).stdout == MARKED + "\n"
        if precision == "fp32":
            assert_golden(path, "--engine", engine)

    margins = path.parent / f"arab-plane-1.0-margins-{precision}.json"
    before = json.loads(margins.read_text())
    source = ["--checkpoint", old / "plane/model.pt", "--base", old / "plane/backbone"]
    imf("parity", path, *source, "--test-data", old / "plane/test.jsonl")
    imf("validate", path, "--strict")
    # Integer products differ between CPUs, and so may which near ties flip.
    if precision in ["int8", "int4"]:
        del before["flipped_tokens"], before["flip_low_margin_share"]
    assert_same_margins(before, json.loads(margins.read_text()))


@since_0_2
@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("path_of", [zip_of, plane_of])
def test_vectors_check(old, path_of, precision):
    path = path_of(old, precision)
    assert imf("conformance", path, "--check", vectors_of(path)).stderr == ""


@since_0_2
@pytest.mark.parametrize("path_of", [zip_of, plane_of])
def test_a_golden_file_is_written_again_with_the_same_bytes(old, path_of):
    path = path_of(old, "fp32")
    (golden,) = path.parent.glob("*-golden.jsonl")
    imf("golden", path, "--inputs", golden, "--out", old / "again.jsonl")
    assert (old / "again.jsonl").read_bytes() == golden.read_bytes()


@only_0_1
def test_a_golden_file_is_written_again_with_the_python_tools_spaces(old):
    golden = old / "release/upper/upper-1.0-golden.jsonl"
    imf("golden", zip_of(old, "fp32"), "--inputs", golden, "--out", old / "again.jsonl")
    spaced = golden.read_bytes().replace(b",", b", ").replace(b":", b": ")
    assert (old / "again.jsonl").read_bytes() == spaced


@only_0_1
def test_the_registry_builds_on_its_old_state(old):
    for out in ["release", "afresh"]:
        imf("build", old / "registry.yaml", "--out", old / out)
    built = snapshot(old / "afresh/upper")
    assert snapshot(old / "release/upper") | {".imf-build.lock": b""} == built
    assert "up-to-date" in imf("build", old / "registry.yaml", "--out", old / "release").stdout


@since_0_2
def test_the_build_state_is_honoured(old):
    def build(*flags):
        return imf("build", old / "registry.yaml", "--out", old / "release", *flags).stdout

    def lasting():
        """A release may gate again, which changes a zip's metadata but none of these."""
        found = {path: path.read_bytes() for path in old.glob("release/*/*-golden.jsonl")}
        for path in old.glob("release/*/*.zip"):
            graphs = [data for name, data in members(path).items() if ".onnx" in name]
            found[path] = [onnx.load_from_string(data).graph for data in graphs]
        return found

    before, names = lasting(), set(old.glob("release/*/[!.]*"))
    assert "up-to-date" in build("--model", "ungated")
    build()
    assert lasting() == before
    assert set(old.glob("release/*/[!.]*")) == names
    assert build().count("up-to-date") == 3


def test_the_index_resolves_and_is_updated_in_place(old):
    def answer(exchange):
        exchange.reply(200, (old / exchange.path.split("models.example/")[1]).read_bytes())

    index = old / "release/models.yaml"
    before = yaml.safe_load(index.read_text())["models"]
    with serve(answer) as proxy:
        for key, entry in before.items():
            text, output = (BARE, MARKED) if entry.get("kind") == "plane" else ("bad", "BAD")
            done = imf("run", key, text, env=through(proxy, old))
            assert (done.stdout, done.stderr) == (output + "\n", "")

    imf("index", old / "release", "--base-url", "http://models.example/release")
    after = yaml.safe_load(index.read_text())["models"]
    assert list(after) == list(before)
    for key, entry in before.items():
        if not isinstance(entry["scripts"], list):
            del entry["scripts"]  # Its form was wrong in release 0.1.
        assert entry.items() <= after[key].items()


@since_0_2
def test_the_cached_index_serves_while_the_index_is_out_of_reach(old):
    cached = old / "cache/models/upper-1.0-int8"
    cached.mkdir(parents=True)
    shutil.copy(zip_of(old, "int8"), cached)
    with serve(lambda exchange: exchange.reply(503)) as proxy:
        done = imf("run", "upper-1.0-int8", "bad", env=through(proxy, old))
    assert done.stdout == "BAD\n"
    assert "warning: " in done.stderr


def test_flags(old):
    for line in (old / "flags.txt").read_text().splitlines():
        command, *flags = line.split()
        assert set(flags) <= set(imf(command, "--help").stdout.split())
    done = run("bash", "commands.sh", cwd=old, env={"PATH": f"{IMF.parent}:{os.environ['PATH']}"})
    assert done.stdout == (old / "commands.out").read_text()


@since_0_2
def test_the_cpp_program(old):
    run("git", "apply", ROOT / "tests/released/upgrade.patch", cwd=old)
    library = [f"-L{ROOT}/build/lib", "-limf", f"-Wl,-rpath,{ROOT}/build/lib"]
    compiler = ROOT / ".envs/build/bin/c++"
    run(
        compiler,
        "program.cpp",
        "-std=c++20",
        f"-I{ROOT}/runtime/include",
        f"-I{ROOT}/toolchain/include",
        *library,
        cwd=old,
    )
    assert run("./a.out", cwd=old).stdout == (old / "program.cpp.out").read_text()


def test_the_python_program(old, venv):
    # This is the changelog's upgrade step.
    program = old / "program.py"
    program.write_text(program.read_text().replace("import imf\n", "import imfkit as imf\n"))
    done = run(venv / "python", "program.py", cwd=old)
    assert done.stdout == (old / "program.py.out").read_text()
