"""The reports of eval and of the gate, as Chromium shows them."""

import hashlib
import json
import shlex
import shutil
import signal
import subprocess

import pytest
from browser import QUIET_FLAGS, SCRIPTS, VIEWPORTS, find_browser
from gate.gating import CHECKPOINT, wrong_natively
from serving import wait_until
from support import IMF, ROOT, imf, members, metadata_of, short_pairs, write_jsonl

FIRST, SECOND = "a folder with a long name/first.jsonl", "a folder with a long name/second.jsonl"
DATA = ["--test-data", FIRST, "--test-data", SECOND]
GATE = ["--checkpoint", str(CHECKPOINT), *DATA, "--check-only"]
COMMANDS = {
    "scored": ["eval", "a/m.zip", *DATA, "--index", "https://me:hunter2@127.0.0.1/i?token=hunter2"],
    "met": ["eval", "a/m.zip", *DATA, "--cer-max", "10"],
    "missed": [
        "eval",
        "a/m.zip",
        "b/m.zip",
        *DATA,
        "--cer-max",
        "10",
        "--exact-match-min",
        "99.9",
        "--beam",
        "2",
    ],
    "passed": ["parity", "a/m.zip", *GATE, "--cer-max", "10"],
    "quality": ["parity", "a/m.zip", "b/m.zip", *GATE, "--cer-max", "0.01"],
    "native": [
        "parity",
        "native.zip",
        *GATE,
        "--limit",
        "30",
        "--max-len",
        "4",
        "--mismatch-max",
        "1",
    ],
    "broken": ["parity", "broken.zip", *GATE],
}


@pytest.fixture(scope="module")
def folder(example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for name, precision in [("a", "fp32"), ("b", "int8")]:
        (folder / name).mkdir()
        shutil.copy(example[precision], folder / name / "m.zip")
    wrong_natively(example["int8"], folder / "native.zip")
    (folder / "broken.zip").write_bytes(example["fp32"].read_bytes()[:100_000])
    (folder / FIRST).parent.mkdir()
    write_jsonl(folder / FIRST, [("Москва", "Moskva"), *short_pairs()])
    write_jsonl(folder / SECOND, [("да", "da"), ("привет", "pri\u200bvet"), ("лес", "<b>forest")])
    for name, command in COMMANDS.items():
        if name == "broken":
            shutil.copy(folder / "passed.html", folder / "broken.html")
        status = 0 if name in ["scored", "met", "passed"] else 1
        imf(*command, "--report", f"{name}.html", cwd=folder, status=status)
    return folder


@pytest.fixture(scope="module", params=VIEWPORTS, ids=str)
def seen(folder, request):
    task = {"browser": find_browser(), "flags": QUIET_FLAGS, "viewport": request.param}
    task["paths"] = [str(folder / f"{name}.html") for name in COMMANDS]
    done = subprocess.run(
        [ROOT / ".envs/node/bin/node", SCRIPTS / "report.js"],
        input=json.dumps(task),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        timeout=600,
    )
    reports = dict(zip(COMMANDS, json.loads(done.stdout), strict=True))
    return {name: one | {"screen": request.param["width"]} for name, one in reports.items()}


def rows_under(report, words):
    return next(table["rows"] for table in report["tables"] if words in table["heading"])


def test_each_fits_the_screen_and_the_keyboard_and_loads_nothing(seen):
    for name, report in seen.items():
        assert (report["width"], report["canScroll"], report["requests"]) == (
            report["screen"],
            True,
            1,
        ), name
        assert report["mostLinesOfPlace"] <= 2 and report["narrowestText"] > 150, name


def test_each_opens_with_its_verdict(seen):
    assert all(report["isVerdictFirst"] for report in seen.values())
    verdicts = [report["verdict"].replace(",", ":").split(":")[0] for report in seen.values()]
    assert verdicts == ["Scored", "Passed", "Failed", "Passed", "Failed", "Failed", "Failed"]
    assert "broken.zip" in seen["broken"]["text"] and "Passed" not in seen["broken"]["text"]


def test_each_limit_is_shown_and_marked(seen):
    def verdicts(name):
        return [(label, cell.split()[-1]) for label, cell in seen[name]["limits"]]

    assert verdicts("scored") == [] and verdicts("met") == [("--cer-max 10", "passes")]
    assert (
        verdicts("missed")
        == [("--cer-max 10", "passes")] * 2 + [("--exact-match-min 99.9", "fails")] * 2
    )
    assert all("under --exact-match-min 99.9" in line for line in seen["missed"]["failures"])
    assert ("--cer-max 10 on the native engine", "passes") in verdicts("passed")
    assert verdicts("quality").count(("--cer-max 0.01", "fails")) == 2
    # A figure for each failure, and the verdict itself.
    marked = [label for label, _ in verdicts("native")]
    assert len(marked) == len(seen["native"]["failures"]) + 1
    assert {"Distinct inputs", "Rows that differ on the native engine"} <= set(marked)


def test_each_says_how_it_was_run(seen, folder):
    for name, command in COMMANDS.items():
        typed = shlex.join(["imf", *command, "--report", f"{name}.html"])
        shown = typed.replace("me:hunter2", "***").replace("token=hunter2", "***")
        assert seen[name]["facts"]["Command"] == shown
        assert "cer_max" not in seen[name]["text"] and "hunter2" not in seen[name]["text"]
    for path, precision in [("a/m.zip", "fp32"), ("b/m.zip", "int8")]:
        scored, gated = (seen[name]["facts"][path] for name in ["missed", "quality"])
        assert hashlib.sha256(members(folder / path)["metadata.yaml"]).hexdigest() in scored
        assert scored.partition("digest ")[2][:64] in gated
        assert metadata_of(folder / path)["sha256"]["encoder.onnx"] in gated
        assert all(words in scored for words in [precision, "native engine", "beam 2"])
        assert all(words in gated for words in [precision, "native engine", "ONNX Runtime"])
    assert seen["missed"]["columns"][:3] == seen["quality"]["columns"] == ["", "a/m.zip", "b/m.zip"]


def test_the_rows_behind_each_failure_are_shown(seen):
    for name, limit in [("missed", "--exact-match-min 99.9"), ("quality", "--cer-max 0.01")]:
        assert rows_under(seen[name], limit) == [
            ["3 in second.jsonl", "лес", "<b>forest", "les"],
            ["2 in second.jsonl", "привет", "priU+200Bvet", "privet"],
        ]
        assert any(text == "U+200B" and width > 20 for text, width in seen[name]["marks"])
    assert rows_under(seen["native"], "length cap") == [["1", "Москва", "Moskva"]]
    assert all(rows_under(seen["native"], words) for words in ["differ", "most flips"])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["eval", "broken.zip", *DATA], "broken.zip"),
        (["eval", "a/m.zip", "--test-data", "absent.tsv"], "absent.tsv"),
        (["parity", "a/m.zip", *DATA], "--checkpoint"),
        (["export", "absent/folder/here", "--out", "out", *DATA], "absent"),
    ],
)
def test_no_run_leaves_an_earlier_verdict(folder, command, cause, tmp_path):
    report = shutil.copy(folder / "passed.html", tmp_path / "r.html")
    assert imf(*command, "--report", report, cwd=folder, status=None).returncode > 0
    heading, _, said = report.read_text().partition("</h1>")
    assert "Failed" in heading and cause in said.partition("</p>")[0]


@pytest.mark.parametrize(
    "slip", [["--lexicon", "absent.tsv"], ["--beam", 0], ["--engine", "x"], ["--unknown"]]
)
def test_nor_does_a_slip_in_the_flags(folder, slip, tmp_path):
    report = shutil.copy(folder / "met.html", tmp_path / "r.html")
    assert imf(*COMMANDS["met"], *slip, "--report", report, cwd=folder, status=None).returncode > 0
    assert "Not finished" in report.read_text() and "Passed" not in report.read_text()


def test_a_gate_that_is_killed_leaves_none_either(folder, tmp_path):
    report = shutil.copy(folder / "passed.html", tmp_path / "r.html")
    command = [
        IMF,
        "parity",
        "a/m.zip",
        "--checkpoint",
        CHECKPOINT,
        "--test-data",
        "-",
        "--report",
        report,
    ]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE) as process:
        wait_until(lambda: "Not finished" in report.read_text())
        process.send_signal(signal.SIGKILL)
    assert "Passed" not in report.read_text()


def test_a_failure_never_replaces_a_file_that_is_no_report(folder, tmp_path):
    data = write_jsonl(tmp_path / "pairs.html", short_pairs())
    before = data.read_bytes()
    for model, flags in [("a/m.zip", ["--test-data", data]), ("broken.zip", DATA)]:
        assert imf("eval", model, *flags, "--report", data, cwd=folder, status=None).returncode > 0
    assert data.read_bytes() == before
