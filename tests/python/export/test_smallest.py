"""The search for the smallest zip."""

import re
import signal
import subprocess
import time

import planes
import pytest
from shrinking import CALIBRATED, CHECKPOINT
from support import (
    EXAMPLE,
    IMF,
    imf,
    metadata_of,
    write_jsonl,
)


def test_the_search_publishes_the_smallest_candidate_within_its_limit(
    tmp_path, example, short_words
):
    flags = [
        *CALIBRATED,
        "--smallest",
        "--test-data",
        short_words,
        "--metadata",
        EXAMPLE / "metadata.yaml",
    ]
    shown = imf("export", CHECKPOINT, "--out", tmp_path, *flags).stdout
    rows = re.findall(
        r"^ +([\d.]+) +([\d.]+) % +([\d.]+) MB +[\d.]+ % +(\S+) % +\S+ *(.*)$", shown, re.M
    )
    ((bits, neurons, size, rise, _),) = (row for row in rows if row[4] == "chosen")
    assert float(rise) <= 3 and len(rows) >= 5
    assert all(float(row[3]) >= 3 for row in rows if float(row[2]) < float(size))
    (path,) = tmp_path.glob("*.zip")
    assert path.stat().st_size == pytest.approx(float(size) * 1e6, abs=7000)
    assert path.stat().st_size < example["int8"].stat().st_size / 2
    recipe = metadata_of(path)["imf_export"]["recipe"]
    assert (recipe["bits"], recipe["max_rise"]) == (float(bits), 3)
    assert recipe.get("neurons", 192) == 192 * float(neurons) / 100
    imf("validate", "--strict", path)


def test_the_search_feeds_a_plane_model_its_own_classes(tmp_path):
    pairs = [(pair["input"], pair["target"]) for pair in planes.PAIRS]
    others = [
        (f"{text} ({n % 7}0{n % 9})", f"{gold} ({n % 7}0{n % 9})")
        for n, (text, gold) in enumerate(pairs[:240])
    ]
    data = ["--test-data", planes.PLANE / "test.jsonl", "--der-max", 100]
    flags = ["--smallest", "--calibrate", write_jsonl(tmp_path / "sample.jsonl", others), *data]
    done = imf("export", *planes.source(planes.PLANE), "--out", tmp_path, *flags, status=None)
    own, gated = (
        float(re.search(pattern, done.stdout)[1])
        for pattern in (r"rate is ([\d.]+)", r"der_reference ([\d.]+)")
    )
    assert own == pytest.approx(gated, rel=0.6)
    assert float(re.search(r"der_delta (\S+),", done.stdout)[1]) < 0.5


def test_an_interrupted_search_leaves_nothing(tmp_path, short_words):
    command = [
        IMF,
        "export",
        CHECKPOINT,
        "--out",
        tmp_path,
        *CALIBRATED,
        "--smallest",
        "--test-data",
        short_words,
    ]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while not any(tmp_path.iterdir()) and process.poll() is None:
        time.sleep(0.001)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) != 0 and not any(tmp_path.iterdir())
