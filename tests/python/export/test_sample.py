"""The sample that calibration reads."""

import re

import planes
import pytest
from shrinking import CHECKPOINT, SAMPLE_PAIRS, TEST, TEST_PAIRS
from support import (
    refusal,
    write_jsonl,
)


@pytest.mark.parametrize("marked", ["test data", "both"])
def test_a_diacritizers_rows_are_known_with_or_without_their_marks(tmp_path, marked):
    pairs = [
        (pair["input"][0] + planes.FATHA + pair["input"][1:], pair["target"])
        for pair in planes.PAIRS
    ]
    test = write_jsonl(tmp_path / "test.jsonl", pairs)
    flags = [
        "--test-data",
        test,
        "--calibrate",
        test if marked == "both" else planes.PLANE / "test.jsonl",
    ]
    assert "calibration sees 600 of its 600 rows" in refusal(
        "export", *planes.source(planes.PLANE), "--out", tmp_path, *flags
    )


def test_a_sample_need_not_be_laid_out_as_the_test_data_is(tmp_path):
    """The overlap shows that both files were read."""
    for name, head, between in [("test.csv", "word;roman\n", ";"), ("sample.txt", "", "\t")]:
        (tmp_path / name).write_text(
            head + "".join(between.join(pair) + "\n" for pair in TEST_PAIRS)
        )
    flags = [
        "--test-data",
        tmp_path / "test.csv",
        "--input-column",
        "word",
        "--target-column",
        "roman",
    ]
    long = write_jsonl(tmp_path / "long.jsonl", [*TEST_PAIRS, ("мир " * 2000, "mir " * 2000)])
    for sample in ([TEST], [tmp_path / "sample.txt"], [long, "--smallest"]):
        assert "calibration sees 600 of" in refusal(
            "export", CHECKPOINT, "--out", tmp_path, *flags, "--calibrate", *sample
        )


@pytest.mark.parametrize(
    "rows, flags, words",
    [
        ([], [], "has 0 bytes of distinct inputs, but calibration needs at least 5000"),
        (SAMPLE_PAIRS[:100] * 9, [], "needs at least 5000"),
        (
            [f"word{n}" for n in range(900)],
            ["--test-data", TEST],
            "are in Latn, but .* inputs in Cyrl",
        ),
        ([f"слово{n}" for n in range(900)], ["--test-data", TEST], "inputs in Grek"),
        ([f"word{n}" for n in range(900)], ["--source-script", "Cyrl"], "inputs in Cyrl"),
        (TEST_PAIRS, ["--test-data", TEST], "calibration sees 600 of its 600 rows"),
        ([text for text, _ in SAMPLE_PAIRS], ["--test-data", TEST, "--smallest"], "needs pairs"),
        (
            [(text, "1234") for text, _ in SAMPLE_PAIRS],
            ["--test-data", TEST, "--smallest"],
            "most of its targets wrong",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unfit_sample_is_refused(tmp_path, rows, flags, words):
    sample = write_jsonl(tmp_path / "sample.jsonl", rows)
    assert re.search(
        words,
        refusal("export", CHECKPOINT, "--out", tmp_path / "out", "--calibrate", sample, *flags),
    )
    assert not list(tmp_path.glob("out/*"))
