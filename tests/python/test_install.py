"""The archive, the wheel and an installed clone, away from the checkout."""

import email
import json
import platform
import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from support import EXAMPLE, KHMER, ROOT, RUNTIME_LICENCES, built, env_python, node_env, run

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


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    run("tar", "-xzf", built("*-linux-*.tar.gz"), cwd=folder)
    return next(folder.glob("imf-*")).rename(folder / "moved here")


def needed_by(library):
    return set(re.findall(r"NEEDED +(?:lib)?([\w+]+)", run("objdump", "-p", library).stdout))


def runs_the_c_example(prefix, zip_path, tmp_path):
    """Built through CMake and through pkg-config, with the system's tools alone."""
    if not all(shutil.which(tool, path="/usr/bin") for tool in ["cmake", "cc", "pkg-config"]):
        pytest.skip("the system has no CMake, C compiler or pkg-config")
    shutil.copytree(ROOT / "examples/c", tmp_path / "c")
    shutil.copy(zip_path, tmp_path / "model.zip")
    script = """
    cmake -S c -B c/build -DCMAKE_PREFIX_PATH="$0" >&2 && cmake --build c/build >&2
    flags=$(PKG_CONFIG_PATH="$0/lib/pkgconfig" pkg-config --cflags --libs imf-runtime)
    eval cc -std=c99 -pedantic-errors -Wall -Wextra -Werror c/translate.c "$flags"
    c/build/translate model.zip "$1" && ./a.out model.zip "$1"
    ./a.out absent.zip a 2>&1 || true
    """
    said = without(ROOT, "sh", "-ec", script, prefix, "Москва, 1961", cwd=tmp_path).stdout
    assert said.startswith("Moskva, 1961\nMoskva, 1961\nerror: absent.zip: cannot open it")


def test_the_runtime_is_small_and_needs_only_the_c_library(prefix, example, tmp_path):
    library = prefix / "lib/libimf_runtime.so"
    assert library.stat().st_size <= 2_500_000
    assert needed_by(library) <= {"c", "m", "pthread", "ld"}
    assert "PATH" not in run("objdump", "-p", library).stdout
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).stdout
    declared = re.findall(r"\b(imf_\w+)\(", (prefix / "include/imf.h").read_text())
    assert set(exported.split()) == set(declared)
    runs_the_c_example(prefix, example["int8"], tmp_path)


@pytest.mark.slow
def test_the_runtime_builds_alone_with_the_systems_tools(example, tmp_path):
    if not all(shutil.which(tool, path="/usr/bin") for tool in ["cmake", "c++"]):
        pytest.skip("the system has no CMake or C++ compiler")
    shutil.copytree(ROOT / "runtime", tmp_path / "runtime")
    # Optimizing would take three times as long, and show nothing more.
    script = """
    cmake -S runtime -B build -DCMAKE_BUILD_TYPE=None && cmake --build build
    cmake --install build --prefix installed
    """
    run("sh", "-ec", script, cwd=tmp_path, env={"PATH": "/usr/bin:/bin"})
    library = tmp_path / "installed/lib/libimf_runtime.so"
    assert needed_by(library) <= {"c", "m", "pthread", "ld", "stdc++", "gcc_s"}
    runs_the_c_example(tmp_path / "installed", example["int8"], tmp_path)


def test_the_archive(prefix, tmp_path):
    files = [path for path in prefix.rglob("*") if not path.is_symlink()]
    assert sum(path.stat().st_size for path in files) <= 60_000_000
    licences = {path.name for path in (prefix / "share/licenses/imf").iterdir()}
    assert {
        "LICENSE",
        "onnxruntime-cpp",
        "openssl",
        "libstdcxx",
        "eigen",
        "fmt",
        "zlib-1.3.1",
    } <= licences
    binaries = [prefix / "bin/imf", *prefix.glob("lib/**/*.so*")]
    symbols = run(ROOT / ".envs/build/bin/objdump", "-p", *binaries).stdout
    assert re.search(r"NEEDED +libimf\.so\.\d", symbols)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols))) <= 28
    links_from_cmake(
        prefix, exports_gates_and_runs([prefix / "bin/imf"], ROOT, tmp_path), ROOT, tmp_path
    )


def test_the_wheel_declares_the_licence_of_each_library_inside():
    wheel = zipfile.Path(built("*.whl"))
    (info,) = (path for path in wheel.iterdir() if path.name.endswith(".dist-info"))
    metadata = email.message_from_string((info / "METADATA").read_text())
    assert metadata["Name"] == "imfkit"
    declared = set(metadata["License-Expression"].split(" AND "))
    assert declared > RUNTIME_LICENCES
    licences = wheel / "imfkit/share/licenses/imf"
    assert (licences / "nanobind").exists() and (licences / "unicode/LICENSE").exists()

    records = [json.loads(path.read_text()) for path in ROOT.glob(".envs/build/conda-meta/*.json")]
    for library in (wheel / "imfkit/lib/imf").iterdir():
        name = "lib/" + library.name.removeprefix("imf-")
        (record,) = (record for record in records if name in record["files"])
        assert set(record["license"].split(" AND ")) <= declared
        assert list((licences / record["name"]).iterdir())
        assert f"\n{record['name']} {record['version']} " in (licences / "NOTICE").read_text()


def test_the_wheel_gives_the_command(venv, tmp_path):
    exports_gates_and_runs([venv / "python", "-m", "imfkit"], ROOT / ".envs/build", tmp_path)
    assert "error: " in run(venv / "imf", "validate", status=2).stderr


@pytest.mark.parametrize(
    "order", ["imfkit, torch, onnx, onnxruntime", "onnxruntime, onnx, torch, imfkit"]
)
def test_the_module_shares_a_process(venv, order, tmp_path):
    script = f"""
import zipfile, {order}
path = imfkit.export({str(EXAMPLE / "checkpoint")!r}, "zips").zips["int8"]
graph = zipfile.ZipFile(path).read("encoder.onnx")
onnx.checker.check_model(graph)
session = onnxruntime.InferenceSession(graph)
print(session.run(None, {{"input_ids": torch.ones(1, 2).long().numpy()}})[0].shape)
print(imfkit.Model(path).translate("мир"), imfkit.validate(path).ok)
"""
    assert run(venv / "python", "-c", script, cwd=tmp_path).stdout == "(1, 2, 64)\nmir True\n"


@pytest.mark.parametrize("part", ["model", "command", "text", "data"])
def test_the_module(part, venv):
    checks = Path(__file__).with_name("module") / f"{part}_checks.py"
    assert " passed" in run(venv / "python", "-m", "pytest", "--noconftest", checks).stdout


def test_a_type_checker_sees_the_module(venv, tmp_path):
    script = """import imfkit
reveal_type(imfkit.parity("a.zip", "checkpoint", "test.tsv", limit=500))
reveal_type(imfkit.parity(["a.zip"], "checkpoint", "test.tsv"))
reveal_type(imfkit.eval("a.zip", "test.tsv")[0].scores["cer"].percent)
imfkit.parity("a.zip", limit="all")
"""
    mypy = [ROOT / ".envs/lint/bin/mypy", "--python-executable", venv / "python"]
    said = run(*mypy, "-c", script, status=1, cwd=tmp_path).stdout
    parity = "imfkit._results.Parity"
    assert re.findall('Revealed type is "(.*)"', said.replace("builtins.", "")) == [
        parity,
        f"imfkit._results.Verdicts[{parity}]",
        "float",
    ]
    assert re.findall(r":(\d): error", said) == ["5"]


def test_the_wheel_has_a_tag_that_auditwheel_confirms():
    wheel = built(f"imfkit-*-abi3-manylinux_2_28_{platform.machine()}.whl")
    said = " ".join(run(env_python("package"), "-m", "auditwheel", "show", wheel).stdout.split())
    assert (
        int(re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)', said)[1])
        <= 28
    )
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"imfkit"}


def test_the_source_distribution_has_the_sources_and_no_builds():
    with tarfile.open(built("imfkit-*.tar.gz")) as archive:
        names = {name.split("/", 1)[1] for name in archive.getnames()}
    tracked = run("git", "ls-files", cwd=ROOT).stdout.splitlines()
    assert set(tracked) <= names
    assert not [name for name in names if name.startswith((".envs", "build"))]


def predecessor_wheel(folder):
    (pin,) = re.findall("^interscript.*", (ROOT / "envs/predecessor.txt").read_text(), re.M)
    run(sys.executable, "-m", "pip", "download", "--no-deps", "--dest", folder, pin)
    return next(folder.glob("interscript*.whl"))


@pytest.mark.parametrize("order", ["ours first", "theirs first", "theirs further on the path"])
def test_the_wheel_lives_beside_the_python_tool(order, tmp_path):
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    wheels = [built("*.whl"), predecessor_wheel(tmp_path)]
    if order == "theirs further on the path":
        wheels.pop()
        (next(tmp_path.glob("venv/lib/python3.*/site-packages")) / "tool.pth").write_text(
            str(ROOT / ".envs/predecessor")
        )
    for wheel in reversed(wheels) if order == "theirs first" else wheels:
        run(python, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", wheel)

    script = f"""
import torch, onnxruntime, imf.export, imfkit
path = imfkit.export({str(EXAMPLE / "checkpoint")!r}, "zips", precisions="int8", license="MIT",
                     test_data={str(EXAMPLE / "test.jsonl")!r}).zips["int8"]
print(imf.validate_zip(path, strict=True).ok, imfkit.Model(path).translate("мир"))
"""
    assert run(python, "-c", script, cwd=tmp_path).stdout == "True mir\n"
    assert "conformance" not in run(python, "-m", "imf", "--help").stdout
    for ours in [[python, "-m", "imfkit"], [tmp_path / "venv/bin/imf"]]:
        assert "conformance" in run(*ours, "--help").stdout

    if len(wheels) == 2:
        run(python, "-m", "pip", "uninstall", "--yes", "interscript-ml-tools")
        run(python, "-c", "from imfkit import Model")


def test_make_creates_an_environment_with_nothing_but_python(tmp_path):
    for name in ["Makefile", "runtime/version.txt", "envs/create.py"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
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


def test_make_install_expands_a_tilde_that_the_shell_left():
    planned = run("make", "-C", ROOT, "--dry-run", "install", "PREFIX=~/my tools", "HOME=/home/a b")
    assert '--prefix "/home/a b/my tools"' in planned.stdout


@pytest.mark.clone
def test_make_install_in_a_clone(tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", ROOT.as_uri(), clone)
    run("make", "-C", clone, "install", f"PREFIX={prefix}")
    links_from_cmake(
        prefix, exports_gates_and_runs([prefix / "bin/imf"], clone, tmp_path), clone, tmp_path
    )


@pytest.mark.clone
@pytest.mark.parametrize("source", ["git", "sdist"])
def test_pip_builds_it(source, tmp_path):
    run(shutil.which("python3") or sys.executable, "-m", "venv", tmp_path / "venv")
    given = f"git+{ROOT.as_uri()}" if source == "git" else built("imfkit-*.tar.gz")
    run(tmp_path / "venv/bin/pip", "install", given)
    path = exports_gates_and_runs([tmp_path / "venv/bin/imf"], ROOT / ".envs/build", tmp_path)
    script = f"import imfkit; print(imfkit.Model({str(path)!r}).translate({WORD!r}))"
    assert run(tmp_path / "venv/bin/python", "-c", script).stdout == ROMANIZED + "\n"


@pytest.mark.clone
def test_npm_builds_it_from_git(example, tmp_path):
    (tmp_path / "package.json").write_text('{"private": true, "type": "module"}')
    run("npm", "install", f"git+{ROOT.as_uri()}", cwd=tmp_path, env=node_env())
    script = f"""
        import {{ Model }} from "imfkit";
        console.log(await (await Model.load("{example["int8"]}")).translate("мир"));
    """
    (tmp_path / "main.js").write_text(script)
    assert run("node", "main.js", cwd=tmp_path, env=node_env()).stdout == "mir\n"


@pytest.mark.clone
def test_bundler_builds_it_from_git(example, tmp_path):
    (tmp_path / "Gemfile").write_text(
        f'gem "imfkit", git: "{ROOT.as_uri()}", glob: "bindings/ruby/*.gemspec"\n'
    )
    ruby, env = ROOT / ".envs/ruby/bin/ruby", {"GEM_HOME": tmp_path / "gems"}
    run(ruby, ruby.with_name("bundle"), "install", cwd=tmp_path, env=env)
    script = 'Bundler.require; puts Imfkit::Model.new(ARGV[0]).translate("мир")'
    done = run(ruby, "-rbundler/setup", "-e", script, example["int8"], cwd=tmp_path, env=env)
    assert done.stdout == "mir\n"
