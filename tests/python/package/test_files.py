"""Nothing is lost or overwritten, large files are quick, and users' text stays text."""

import json
import os
import shutil
import signal
import subprocess
import time
import zipfile

import pytest
import yaml
from support import (
    EXAMPLE,
    IMF,
    imf,
    json_lines,
    members,
    metadata_of,
    refusal,
    rezip,
    run,
    snapshot,
    write_registry,
)


@pytest.fixture
def desk(example, tmp_path):
    """A folder with a zip, its graphs and metadata, and some inputs."""
    shutil.copy(example["int8"], tmp_path / "m.zip")
    zipfile.ZipFile(example["int8"]).extractall(tmp_path / "graphs")
    shutil.copy(tmp_path / "graphs/metadata.yaml", tmp_path / "m.yaml")
    (tmp_path / "words.txt").write_text("мир\n")
    return tmp_path


def shell(script, cwd, **options):
    return run(
        "bash", "-c", script, cwd=cwd, env={"PATH": f"{IMF.parent}:{os.environ['PATH']}"}, **options
    )


def test_pack_keeps_other_members(example, desk):
    others = {"LICENSE": b"Mine", "docs/notes.txt": b"kept", "empty": b""}
    rezip(example["int8"], desk / "m.zip", others)
    shell("imf pack --source m.zip --metadata m.yaml --out m.zip", desk)
    assert others.items() <= members(desk / "m.zip").items()
    (desk / "graphs/LICENSE.txt").write_text("Mine")
    shell("imf pack --source graphs --metadata m.yaml --out m.zip", desk)
    assert members(desk / "m.zip")["LICENSE.txt"] == b"Mine"


def test_pack_takes_a_zip_of_a_folder(example, desk):
    contents = members(example["int8"]) | {"LICENSE": b"Mine"}
    with zipfile.ZipFile(desk / "finder.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.mkdir("my model")
        archive.writestr("my model/.DS_Store", "litter")
        for name, data in contents.items():
            archive.writestr(f"my model/{name}", data)
            archive.writestr(f"__MACOSX/my model/._{name}", "litter")
    assert "imf pack" in refusal("validate", desk / "finder.zip")
    shell("imf pack --source finder.zip --metadata m.yaml --out out.zip", desk)
    assert members(desk / "out.zip") == contents


@pytest.mark.parametrize(
    "script",
    [
        "imf pack --source m.zip --metadata m.yaml --out m.yaml",
        "imf pack --source m.zip --metadata m.yaml --readme words.txt --out ./words.txt",
        "imf pack --source graphs --metadata m.yaml --out graphs/encoder.onnx",
        "imf pack --source m.zip --metadata m.yaml --out - >> m.zip",
        "imf golden m.zip --inputs - --out words.txt < words.txt",
        "imf golden m.zip --inputs words.txt --out - >> words.txt",
        "imf golden m.zip --inputs words.txt --out link",
        "imf export $C --out . --id m-1.0 --test-data t.html --report t.html",
        "imf export $C --out . --id m-1.0 --metadata m-1.0-margins-fp32.json",
        "imf parity m.zip --checkpoint $C --test-data t.html --report t.html",
        "imf export $C --out -",
    ],
)
def test_an_input_is_never_overwritten(desk, script):
    (desk / "link").symlink_to("words.txt")
    (desk / "m-1.0-margins-fp32.json").write_text('{"license": "MIT"}')
    shutil.copy(EXAMPLE / "test.jsonl", desk / "t.html")
    before = snapshot(desk)
    assert (
        "error: " in shell(script.replace("$C", str(EXAMPLE / "checkpoint")), desk, status=2).stderr
    )
    assert snapshot(desk) == before


@pytest.mark.parametrize(
    "ending",
    [
        "- >> log",
        "/dev/stdout >> log",
        "- | cat >> log",
        "/dev/stderr 2>> log",
        "/dev/fd/3 3>> log",
        "fifo & cat fifo >> log; wait $!",
    ],
)
def test_a_stream_is_appended_to(desk, ending):
    (desk / "log").write_text('"earlier"\n')
    os.mkfifo(desk / "fifo")
    shell(f"timeout 60 bash -c 'imf golden m.zip --inputs words.txt --out {ending}'", desk)
    row = {"input": "мир", "tokens": [112, 108, 117], "output": "mir"}
    assert json_lines((desk / "log").read_text()) == ["earlier", row]
    assert not (desk / "-").exists()


def test_pack_writes_to_standard_output(desk):
    shell("imf pack --source m.zip --metadata m.yaml --out - | cat > out.zip", desk)
    assert members(desk / "out.zip") == members(desk / "m.zip")


@pytest.mark.parametrize(
    ("arguments", "sent"),
    [
        ("golden m.zip --inputs - --out out", ""),
        ("golden m.zip --inputs - --out out", "a\n" * 4100),
        ("golden m.zip --inputs fifo --out out", ""),
        ("golden m.zip --inputs words.txt --out fifo", ""),
        ("pack --source m.zip --metadata fifo --out out", ""),
        ("pack --source m.zip --metadata m.yaml --out -", ""),
        ("export absent --test-data - --out out", ""),
    ],
    ids=lambda value: value[:50],
)
def test_sigterm_stops_a_wait_for_a_pipe(desk, arguments, sent):
    os.mkfifo(desk / "fifo")
    before = snapshot(desk)
    pipes = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "env": os.environ | {"TMPDIR": str(desk)},
    }
    with subprocess.Popen([IMF, *arguments.split()], cwd=desk, **pipes) as process:
        try:
            process.stdin.write(sent.encode())
            process.stdin.flush()
            time.sleep(3 if sent else 1)
            process.terminate()
            assert process.wait(30) == -signal.SIGTERM
        finally:
            process.kill()
    assert snapshot(desk) == before


def test_the_cost_of_many_members_is_linear(example, desk):
    def bytes_read(count):
        files = {f"notes/{number}.txt": b"x" for number in range(count)}
        rezip(example["int8"], desk / "many.zip", files)
        # A process's counters take in those of the children that it has waited for.
        script = "imf validate many.zip && imf info many.zip && imf pack --source many.zip --metadata m.yaml --out out.zip"
        counters = shell(f"{{ {script}; }} >/dev/null && grep rchar /proc/$$/io; true", desk).stdout
        assert files.items() <= members(desk / "out.zip").items()
        return int(counters.split()[1])

    assert bytes_read(3000) < 3 * bytes_read(1000)


def test_a_huge_map_is_refused(example, desk):
    text = (desk / "m.yaml").read_text() + "".join(f"k{number}: 1\n" for number in range(200_000))
    (desk / "m.yaml").write_text(text)
    rezip(example["int8"], desk / "m.zip", {"metadata.yaml": text})
    for arguments in [
        ["validate", "m.zip"],
        ["info", "m.zip"],
        ["export", EXAMPLE / "checkpoint", "--metadata", "m.yaml", "--out", "out"],
    ]:
        assert "limit of 10000 keys" in refusal(*arguments, cwd=desk)


def test_nothing_is_written_that_could_not_be_read(desk):
    aliases = f"a: &a {'x' * 100_000}\nb: [{', '.join(['*a'] * 50)}]\n"
    (desk / "big.yaml").write_text((desk / "m.yaml").read_text() + aliases)
    (desk / "big.md").write_text("ក" * 2_000_000, encoding="utf-16")
    (desk / "models.yaml").write_text("version: 1\nmodels: {}\n" + aliases)
    (desk / ".imf-index.lock").touch()
    before = snapshot(desk)
    for arguments in [
        ["export", EXAMPLE / "checkpoint", "--metadata", "big.yaml", "--out", "."],
        ["export", EXAMPLE / "checkpoint", "--readme", "big.md", "--out", "."],
        ["pack", "--source", "m.zip", "--metadata", "big.yaml", "--out", "out.zip"],
        ["index", ".", "--base-url", "https://example.org"],
    ]:
        assert "over the limit of 4194304" in refusal(*arguments, cwd=desk)
    assert snapshot(desk) == before


def test_arguments_stay_as_typed(example, tmp_path):
    for surplus in ["[x]", "{}", "", "--x=[y]", "plain"]:
        assert f"not expected: '{surplus}'" in refusal("info", "z.zip", surplus, status=2)
    imf(
        "export",
        EXAMPLE / "checkpoint",
        "--revision=",
        "--license=[a,b]",
        "--id=m-1.0",
        "--out",
        tmp_path,
    )
    assert metadata_of(tmp_path / "m-1.0-fp32.zip")["license"] == "[a,b]"


def test_control_characters_are_escaped(example, tmp_path):
    text = "a\x1b[2J\x07\x7f\x9b\rb"
    registry = write_registry(tmp_path / "source")
    third = yaml.safe_load(registry.read_text())["models"]["third"]
    models = {text: third, text + "\nbuilt": third | {"checkpoint": text}}
    registry.write_text(yaml.safe_dump({"models": models}))
    path = rezip(example["int8"], tmp_path / "m.zip", {text: b""}, {"task": text, text: text})
    for arguments in [
        ["build", registry, "--out", tmp_path / "out"],
        ["build", registry, "--out", tmp_path / "out", "--json"],
        ["index", tmp_path / "out", "--base-url", "https://example.org"],
        ["info", path],
        ["info", path, "--json"],
        ["validate", path],
    ]:
        done = subprocess.run([IMF, *arguments], capture_output=True)
        shown = (done.stdout + done.stderr).decode()
        assert "\\u001b[2J" in shown and shown.replace("\n", "").isprintable()
        assert "\nbuilt" not in shown
    assert json.loads(imf("info", path, "--json").stdout)[text] == text
    assert yaml.safe_load(imf("info", path).stdout.split("members:")[0])[text] == text
