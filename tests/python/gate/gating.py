"""Gating a zip on the example's checkpoint."""

import json

import onnx
from support import (
    EXAMPLE,
    imf,
    json_lines,
    members,
    metadata_of,
    rezip,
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


def wrong_natively(source, out):
    """Only the native engine reads the config that the graphs record, so only it goes wrong."""
    graphs = {}
    for name, data in members(source).items():
        if name.endswith(".onnx"):
            graph = onnx.load_from_string(data)
            (entry,) = [one for one in graph.metadata_props if one.key == "imf.config"]
            entry.value = json.dumps(json.loads(entry.value) | {"layer_norm_epsilon": 1e3})
            graphs[name] = graph.SerializeToString()
    edited = metadata_of(rezip(source, out, graphs))
    digests = edited.get("sha256") or edited["members"]
    return rezip(out, out, metadata={"imf_export": {"sha256": dict(digests)}})
