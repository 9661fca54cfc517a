"""A gate in shares, against the undivided one."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import oracle
import pytest
from support import (
    EXAMPLE,
    imf,
    json_lines,
    refusal,
    rezip,
    short_pairs,
    snapshot,
    write_jsonl,
    write_registry,
)

CHECKPOINT = EXAMPLE / "checkpoint"


def gate(zips, data, *flags, checkpoint=CHECKPOINT, status=0):
    flags = ["--checkpoint", checkpoint, "--test-data", data, "--json", *flags]
    return json_lines(imf("parity", *zips, *flags, status=status).stdout)


def copies(example, folder, precisions=("fp32", "int8")):
    folder.mkdir()
    return [shutil.copy(example[precision], folder) for precision in precisions]


@pytest.fixture(scope="module")
def undivided(example, short_words, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undivided") / "zips"
    gate(copies(example, folder), short_words)
    return snapshot(folder)


@pytest.mark.parametrize(("done", "count"), [([1, 2, 3], 3), ([2, 7], 7)], ids=["all", "some"])
def test_shares_give_the_undivided_bytes(example, short_words, undivided, tmp_path, done, count):
    zips = copies(example, tmp_path / "zips")
    before = snapshot(tmp_path)

    def share(i):
        return gate(zips, short_words, "--shard", f"{i}/{count}", "--threads", 1)[0]["rows"]

    with ThreadPoolExecutor() as pool:
        rows = sum(pool.map(share, done))
    assert rows == 600 if len(done) == count else 0 < rows < 600
    assert before.items() < snapshot(tmp_path).items()
    assert [result["reused_rows"] for result in gate(zips, short_words)] == [rows, rows]
    assert snapshot(tmp_path / "zips") == undivided


def test_shares_of_anything_else_are_never_used(example, tmp_path):
    (path,) = copies(example, tmp_path / "zips", ["fp32"])
    pairs = short_pairs()[:20]
    data = write_jsonl(tmp_path / "pairs.jsonl", pairs)
    model = oracle.load(CHECKPOINT)
    model.lm_head.weight[7, 7] += 1e-3
    model.save_pretrained(tmp_path / "nudged")

    def reused():
        (result,) = gate([path], data, "--check-only", status=1)
        return result["reused_rows"]

    one = ["--shard", "1/1"]
    gate([path], data, *one, checkpoint=tmp_path / "nudged")
    gate([path], write_jsonl(tmp_path / "other.jsonl", [*pairs[:-1], (pairs[-1][0], "x")]), *one)
    for flags in [["--max-len", 100], ["--limit", 19], ["--head", "untied-scaled"]]:
        gate([path], data, *one, *flags)
    imf("parity", path, "--reference", example["fp32"], "--test-data", data, *one)
    shutil.copy(example["fp16"], path)
    gate([path], data, *one)
    shutil.copy(example["fp32"], path)
    assert reused() == 0
    gate([path], data, *one, "--cer-max", 50)
    assert reused() == 20
    assert "was not used" in gate([path], data, "--limit", 3, status=1)[0]["warnings"][0]
    assert reused() == 20

    rezip(example["fp32"], path, {"decoder.onnx": b"damaged"}, digests=False)
    (result,) = gate([path], data, status=1)
    assert "does not run" in result["failures"][0] and "was not used" in result["warnings"][0]


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1/0", "2", "1/2/3", "a/b", "1/99999"])
def test_a_shard_that_is_none(example, short_words, shard):
    flags = ["--checkpoint", CHECKPOINT, "--test-data", short_words, "--shard", shard]
    assert "--shard" in refusal("parity", example["fp32"], *flags, status=2)


def test_a_build_takes_its_gate_in_shares(tmp_path):
    flags = ["build", write_registry(tmp_path / "source"), "--model", "second", "--json", "--out"]

    def status(out, *more):
        return json.loads(imf(*flags, tmp_path / out, *more).stdout)["models"][0]["status"]

    assert [status("out", "--shard", f"{i}/2") for i in (1, 2)] == ["share-stored"] * 2
    assert {path.suffix for path in tmp_path.glob("out/second/.*.gate/*-*")} == {".findings"}
    assert not list(tmp_path.glob("out/second/*.zip"))
    assert status("out") == status("whole") == "built"
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "whole")
    assert status("out", "--shard", "1/2") == "up-to-date"
