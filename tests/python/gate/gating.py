"""Gating a zip on the example's checkpoint."""

from support import (
    EXAMPLE,
    imf,
    json_lines,
    snapshot,
)

CHECKPOINT = EXAMPLE / "checkpoint"
TEST_DATA = EXAMPLE / "test.jsonl"
PAIRS = json_lines(TEST_DATA.read_text())


def gate(*zips_and_flags, checkpoint=CHECKPOINT, data=TEST_DATA, status=0):
    done = imf(
        "parity",
        *zips_and_flags,
        "--checkpoint",
        checkpoint,
        "--test-data",
        data,
        "--json",
        status=status,
    )
    return json_lines(done.stdout)


def failed(path, *flags, **options):
    """Gates a zip that must fail, and checks that its folder stays as it was."""
    before = snapshot(path.parent)
    (result,) = gate(path, *flags, status=1, **options)
    assert snapshot(path.parent) == before
    assert not result["passed"]
    return result, [failure.split(":")[0] for failure in result["failures"]]
