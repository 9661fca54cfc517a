"""The archive, the wheel and an installed clone, away from the checkout."""

import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support import EXAMPLE, KHMER, ROOT, built, run

MODEL, WORD, ROMANIZED = (KHMER, "រោក", "rok") if KHMER.is_dir() else (EXAMPLE, "мир", "mir")


def without(hidden, *command, cwd):
    """Runs a command with a bare environment, and with a folder out of its reach."""
    if run("unshare", "-rm", "true", status=None).returncode != 0:
        pytest.skip("a folder cannot be hidden here")
    script = 'mount -t tmpfs none "$0" && exec env -i PATH=/usr/bin:/bin "$@"'
    return run("unshare", "-rm", "sh", "-c", script, hidden, *command, cwd=cwd)


def exports_gates_and_runs(program, hidden, tmp_path):
    shutil.copytree(MODEL, tmp_path / "model", copy_function=shutil.copyfile)
    flags = [
        "--metadata",
        "model/metadata.yaml",
        "--test-data",
        "model/test.jsonl",
        "--out",
        "zips",
    ]
    without(hidden, *program, "export", "model/checkpoint", *flags, cwd=tmp_path)
    zips = sorted(tmp_path.glob("zips/*.zip"))
    assert len(zips) == 3
    for path in zips:
        without(hidden, *program, "validate", "--strict", path, cwd=tmp_path)
        assert without(hidden, *program, "run", path, WORD, cwd=tmp_path).stdout == ROMANIZED + "\n"
    return zips[0]


def links_from_cmake(prefix, zip_path, hidden, tmp_path):
    if not all(shutil.which(tool, path="/usr/bin") for tool in ["cmake", "c++"]):
        pytest.skip("the system has no CMake or C++ compiler")
    shutil.copytree(ROOT / "examples/cpp", tmp_path / "project")
    without(
        hidden,
        "cmake",
        "-S",
        "project",
        "-B",
        "project/build",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        cwd=tmp_path,
    )
    without(hidden, "cmake", "--build", "project/build", cwd=tmp_path)
    assert (
        without(hidden, "project/build/translate", zip_path, WORD, cwd=tmp_path).stdout
        == ROMANIZED + "\n"
    )
    with pytest.raises(AssertionError, match="error: absent.zip: cannot open it"):
        without(hidden, "project/build/translate", "absent.zip", WORD, cwd=tmp_path)


def test_the_archive(tmp_path):
    run("tar", "-xzf", built("*.tar.gz"), cwd=tmp_path)
    prefix = next(tmp_path.glob("imf-*")).rename(tmp_path / "moved here")
    licences = {path.name for path in (prefix / "share/licenses/imf").iterdir()}
    assert {"LICENSE", "onnxruntime-cpp", "openssl", "libstdcxx", "eigen"} <= licences
    binaries = [prefix / "bin/imf", *prefix.glob("lib/**/*.so*")]
    symbols = run(ROOT / ".envs/build/bin/objdump", "-p", *binaries).stdout
    assert re.search(r"NEEDED +libimf\.so\.\d", symbols)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols))) <= 28
    links_from_cmake(
        prefix, exports_gates_and_runs([prefix / "bin/imf"], ROOT, tmp_path), ROOT, tmp_path
    )


def test_the_wheel_gives_the_command(venv, tmp_path):
    assert any(
        "licenses/imf/nanobind/" in name for name in zipfile.ZipFile(built("*.whl")).namelist()
    )
    exports_gates_and_runs([venv / "python", "-m", "imf"], ROOT / ".envs/build", tmp_path)
    assert "error: " in run(venv / "imf", "validate", status=2).stderr


@pytest.mark.parametrize(
    "order", ["imf, torch, onnx, onnxruntime", "onnxruntime, onnx, torch, imf"]
)
def test_the_module_shares_a_process(venv, order, tmp_path):
    script = f"""
import zipfile, {order}
path = imf.export({str(EXAMPLE / "checkpoint")!r}, "zips").zips["int8"]
graph = zipfile.ZipFile(path).read("encoder.onnx")
onnx.checker.check_model(graph)
session = onnxruntime.InferenceSession(graph)
print(session.run(None, {{"input_ids": torch.ones(1, 2).long().numpy()}})[0].shape)
print(imf.Model(path).translate("мир"), imf.validate(path).ok)
"""
    assert run(venv / "python", "-c", script, cwd=tmp_path).stdout == "(1, 2, 64)\nmir True\n"


@pytest.mark.parametrize("part", ["model", "command"])
def test_the_module(part, venv):
    checks = Path(__file__).with_name("module") / f"{part}_checks.py"
    assert " passed" in run(venv / "python", "-m", "pytest", "--noconftest", checks).stdout


def test_make_creates_an_environment_with_nothing_but_python(tmp_path):
    (tmp_path / "envs").mkdir()
    for name in ["Makefile", "CMakeLists.txt", "envs/create.py"]:
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "envs/small.yml").write_text(
        "channels: [conda-forge, nodefaults]\ndependencies: [python=3.12=*cpython*, pip, pip: [pyyaml==6.0.3]]"
    )
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare")
    env = {"PATH": f"{tmp_path}/bare/bin:/usr/bin:/bin", "MAMBA_EXE": "", "CONDA_EXE": ""}
    run("make", ".envs/small/.ready", "CONDA=", cwd=tmp_path, env=env)
    script = "import yaml; print(yaml.__version__)"
    assert run(tmp_path / ".envs/small/bin/python", "-c", script).stdout == "6.0.3\n"


def test_plain_cmake_finds_the_dependencies_and_optimizes(tmp_path):
    prefix = ROOT / ".envs/build"
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "CMAKE_PREFIX_PATH": prefix}
    run(prefix / "bin/cmake", "-B", tmp_path, cwd=ROOT, env=env)
    commands = json.loads((tmp_path / "compile_commands.json").read_text())
    assert commands and all(re.search(" -O[123s] ", entry["command"]) for entry in commands)


@pytest.mark.clone
def test_make_install_in_a_clone(tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", ROOT.as_uri(), clone)
    run("make", "-C", clone, "install", f"PREFIX={prefix}")
    links_from_cmake(
        prefix, exports_gates_and_runs([prefix / "bin/imf"], clone, tmp_path), clone, tmp_path
    )


@pytest.mark.clone
def test_pip_install_from_git(tmp_path):
    run(shutil.which("python3") or sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", f"git+{ROOT.as_uri()}")
    path = exports_gates_and_runs([tmp_path / "venv/bin/imf"], ROOT / ".envs/build", tmp_path)
    script = f"import imf; print(imf.Model({str(path)!r}).translate({WORD!r}))"
    assert run(tmp_path / "venv/bin/python", "-c", script).stdout == ROMANIZED + "\n"
