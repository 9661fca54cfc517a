"""The export command: its metadata, its determinism, and what a failure leaves behind."""

import json
import os
import pty
import re
import resource
import signal
import struct
import subprocess
import time
import zipfile

import oracle
import pytest
from support import (
    EXAMPLE,
    GRAPHS,
    IMF,
    PRECISIONS,
    edit_json,
    export,
    imf,
    members,
    metadata_of,
    refusal,
    snapshot,
)

COMMANDS = [
    "export",
    "inspect",
    "validate",
    "info",
    "pack",
    "run",
    "parity",
    "golden",
    "build",
    "index",
    "fixture",
]


@pytest.fixture(scope="module")
def slow_checkpoint(tmp_path_factory):
    """Large enough that its export can be caught in the act."""
    folder = tmp_path_factory.mktemp("slow")
    oracle.random_model(d_model=768, d_ff=2048, num_layers=6).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("command", [None, *COMMANDS])
def test_every_help_has_an_example(command):
    words = [command] if command else []
    assert f"Example:\n  imf {command or 'export'} " in imf(*words, "--help").stdout


def test_wrong_usage_exits_2(pristine, tmp_path):
    for flags in [
        ["--precision", "fp8"],
        ["--compress", "zstd"],
        ["--id", "No Id"],
        ["--task", "x"],
        ["--threads", "-1"],
        ["--unknown"],
        ["--report", "gate.html"],
    ]:
        refusal("export", pristine, "--out", tmp_path / "out", *flags, status=2)
    refusal("export", pristine, status=2)
    refusal(status=2)
    assert not (tmp_path / "out").exists()


def test_without_metadata_it_works_and_says_what_a_release_needs(checkpoint, tmp_path):
    before = snapshot(checkpoint)
    done = imf("export", checkpoint, "--out", tmp_path / "out")
    assert all(need in done.stderr for need in ["--id", "--task", "--license", "metrics", "parity"])
    assert "\r" not in done.stderr
    assert snapshot(checkpoint) == before
    zips = sorted((tmp_path / "out").iterdir())
    assert len(zips) == 3
    for path in zips:
        assert imf("validate", path).stdout == f"{path}: OK (validation)\n"
        assert list(members(path)) == ["metadata.yaml", "README.md", *GRAPHS]
        assert f"imf run {path.name}" in members(path)["README.md"].decode()
        assert str(tmp_path) not in str(metadata_of(path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_metadata_keeps_its_meaning(pristine, tmp_path, encoding):
    text = """ID: old-1.0
Task: g2p
target: no
trained_from: 2024-01-01
opset: 11
parity: {samples: 900, cer_delta: 0.0}
team: &team {size: 3, code: "007", active: yes, note: "a\\u2028 b\\x7f"}
again: *team
"""
    (tmp_path / "metadata.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    license_text = "x: y\n# <script>[a](b)|"
    flags = [
        "--metadata",
        tmp_path / "metadata.yaml",
        "--id",
        "new-2.10",
        "--license",
        license_text,
    ]
    path = export(pristine, tmp_path, *flags)["fp32"]
    metadata = metadata_of(path)
    assert path.name == "new-2.10-fp32.zip"
    assert (metadata["task"], metadata["target"], metadata["trained_from"]) == (
        "g2p",
        "no",
        "2024-01-01",
    )
    assert (metadata["license"], metadata["opset"], "parity" in metadata) == (
        license_text,
        14,
        False,
    )
    assert (
        metadata["team"]
        == metadata["again"]
        == {"size": 3, "code": "007", "active": True, "note": "a\u2028 b\x7f"}
    )
    assert b"&" not in members(path)["metadata.yaml"]
    assert rb"x: y # &lt;script&gt;\[a\](b)\|" in members(path)["README.md"]


def test_bad_metadata_is_refused_by_line(pristine, tmp_path):
    (tmp_path / "m.yaml").write_text("id: ok-1.0\ntask: singing\nmetrics: [{name: cer}]\n")
    message = refusal(
        "export", pristine, "--out", tmp_path / "out", "--metadata", tmp_path / "m.yaml"
    )
    assert (
        "m.yaml: line 2: task is 'singing'" in message and "metrics[0].value is missing" in message
    )


@pytest.mark.parametrize(
    ("mode", "deflated"), [("auto", ["int8"]), ("store", []), ("deflate", PRECISIONS)]
)
def test_compression_and_determinism(tmp_path, mode, deflated):
    for threads in [1, 2, 7]:
        flags = ["--compress", mode, "--threads", threads]
        zips = export(
            EXAMPLE / "checkpoint",
            tmp_path / str(threads),
            *flags,
            precisions=PRECISIONS,
            env={"TZ": f"X-{threads}"},
        )
        assert snapshot(tmp_path / str(threads)) == snapshot(tmp_path / "1")
    for precision, path in zips.items():
        with zipfile.ZipFile(path) as archive:
            assert archive.testzip() is None
            assert (archive.getinfo("encoder.onnx").compress_type == zipfile.ZIP_DEFLATED) == (
                precision in deflated
            )
            for info in archive.infolist():
                # No zip64 field and no data descriptor, in either header.
                assert (info.extra, info.flag_bits & 8, info.extract_version <= 20) == (
                    b"",
                    0,
                    True,
                )
                assert struct.unpack_from("<H", path.read_bytes(), info.header_offset + 28) == (0,)


def test_a_failed_write_leaves_earlier_zips_and_nothing_else(pristine, tmp_path):
    export(pristine, tmp_path, "--id", "m-1.0", precisions=PRECISIONS)
    before = snapshot(tmp_path)
    # Room for the int8 and fp16 zips, but not for fp32.
    limit = (1_800_000, 1_800_000)
    message = refusal(
        "export",
        EXAMPLE / "checkpoint",
        "--out",
        tmp_path,
        "--id",
        "m-1.0",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert "m-1.0-fp32.zip: cannot write it" in message
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_leaves_earlier_zips_and_a_rerun_clears_up(
    pristine, slow_checkpoint, tmp_path, signal_number
):
    export(pristine, tmp_path, "--id", "m-1.0", precisions=PRECISIONS)
    before = snapshot(tmp_path)
    process = subprocess.Popen([IMF, "export", slow_checkpoint, "--out", tmp_path, "--id", "m-1.0"])
    while not list(tmp_path.glob(".*")) and process.poll() is None:
        time.sleep(0.002)
    process.send_signal(signal_number)
    assert process.wait() == -signal_number
    after = snapshot(tmp_path)
    assert {name: after[name] for name in after if not name.startswith(".")} == before
    assert (len(after) > len(before)) == (signal_number == signal.SIGKILL)
    export(pristine, tmp_path, "--id", "m-1.0", precisions=PRECISIONS)
    assert snapshot(tmp_path) == before


def test_a_terminal_gets_a_progress_bar(slow_checkpoint, tmp_path):
    screen, terminal = pty.openpty()
    command = [
        IMF,
        "export",
        slow_checkpoint,
        "--out",
        tmp_path,
        "--threads",
        "1",
        "--precision",
        "int4,int8",
    ]
    with subprocess.Popen(command, stderr=terminal):
        shown = b""
        while b"before a release" not in shown:
            shown += os.read(screen, 4096)
    assert re.search(rb"\[[=> ]{24}\] +\d+% writing zips", shown)


def test_a_graph_over_2_gib_is_refused_before_anything_is_written(checkpoint, tmp_path):
    sizes = {
        "d_model": 1536,
        "d_ff": 3840,
        "num_heads": 16,
        "d_kv": 64,
        "num_layers": 36,
        "num_decoder_layers": 12,
    }
    edit_json(checkpoint / "config.json", **sizes)
    with oracle.torch.device("meta"):
        large = oracle.random_model(**sizes)
    header, size = {}, 0
    for name, weight in large.named_parameters():
        header[name] = {
            "dtype": "F32",
            "shape": list(weight.shape),
            "data_offsets": [size, size := size + 4 * weight.numel()],
        }
    text = json.dumps(header).encode()
    with (checkpoint / "model.safetensors").open("wb") as sparse:
        sparse.write(struct.pack("<Q", len(text)) + text)
        sparse.truncate(sparse.tell() + size)

    message = refusal("export", checkpoint, "--out", tmp_path / "out", "--head", "untied")
    assert "over ONNX's limit of 2 GiB; these fit: --precision fp16,int8,int4" in message
    assert not (tmp_path / "out").exists()
    assert "cannot be made" in imf("inspect", checkpoint, "--head", "untied").stdout


def test_a_fixture_is_seeded_and_overwrites_no_checkpoint(checkpoint, tmp_path):
    for name, seed in [("a", 1), ("b", 2), ("b", 1), ("c", 2)]:
        imf("fixture", "--out", tmp_path / name, "--seed", seed)
    weights = [snapshot(tmp_path / name)["model.safetensors"] for name in "abc"]
    assert weights[0] == weights[1] != weights[2]
    assert "already holds a checkpoint" in refusal("fixture", "--out", checkpoint)
