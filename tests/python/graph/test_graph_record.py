"""What a graph records of itself, and the past shapes that it declares."""

import hashlib
import json
import sys

import onnx
import oracle
import pytest
from support import (
    ALL_PRECISIONS,
    EXAMPLE,
    GRAPHS,
    IMF,
    ROOT,
    export,
    imf,
    in_oldest_runtime,
    members,
    record_of,
    run,
    tokens_of,
    translate,
    write_registry,
)

# When this fails, the graphs have changed: raise kLayoutRevision, and put their digest here.
LAYOUTS = {"1": "f0ee8c5449db1f92"}


def test_each_graph_records_its_config(example):
    saved = json.loads((EXAMPLE / "checkpoint/config.json").read_text())
    for precision, path in example.items():
        for name in GRAPHS:
            config = json.loads(record_of(members(path)[name])["imf.config"])
            shared = config.keys() & saved.keys()
            assert len(shared) == 14 and config["precision"] == precision
            assert {key: config[key] for key in shared} == pytest.approx(
                {key: saved[key] for key in shared}
            )


def test_the_layout_revision_changes_with_the_graphs(tmp_path):
    digest = hashlib.sha256()
    for flags in [["--no-any-past-shape"], ["--prefix", "a"]]:
        zips = export(EXAMPLE / "checkpoint", tmp_path, *flags, precisions=ALL_PRECISIONS)
        for graph in [members(path)[name] for path in zips.values() for name in GRAPHS]:
            digest.update(onnx.load_from_string(graph).graph.SerializeToString())
    assert digest.hexdigest()[:16] == LAYOUTS[record_of(graph)["imf.layout"]]


def test_a_new_program_version_rebuilds_nothing(tmp_path):
    source = '#include <string>\nnamespace imf { std::string version() { return "9.9.9"; } }'
    compiler = ROOT / ".envs/build/bin/c++"
    run(compiler, "-xc++", "-", "-shared", "-fPIC", "-o", tmp_path / "version.so", stdin=source)
    later = {"LD_PRELOAD": tmp_path / "version.so"}
    assert run(IMF, "--version", env=later).stdout == "imf 9.9.9\n"
    build = ["build", write_registry(tmp_path / "source"), "--out", tmp_path, "--model", "third"]
    imf(*build)
    assert "up-to-date" in imf(*build, env=later).stdout


def test_a_model_takes_any_past_shape_unasked_where_a_browser_needs_that(pristine, tmp_path):
    oracle.random_model(num_heads=6, d_kv=64).save_pretrained(tmp_path / "usual")
    for source, flags, axes in [
        (pristine, [], [0, 0]),
        (pristine, ["--no-any-past-shape"], [4, 8]),
        (tmp_path / "usual", [], [6, 64]),
        (tmp_path / "usual", ["--any-past-shape"], [0, 0]),
    ]:
        flags = ["--out", tmp_path, "--precision", "fp32", "--id", "m-1.0", *flags]
        assert "warning" not in imf("export", source, *flags).stderr
        kv = onnx.load_from_string(members(tmp_path / "m-1.0-fp32.zip")["decoder-kv.onnx"])
        assert [
            axis.dim_value for axis in kv.graph.input[2].type.tensor_type.shape.dim[1::2]
        ] == axes


def test_any_past_shape_works_in_every_runtime(tmp_path):
    flags = ["--test-data", EXAMPLE / "test.jsonl", "--license", "MIT"]
    path = export(EXAMPLE / "checkpoint", tmp_path, *flags, precisions=["int8"])["int8"]
    fixed = export(
        EXAMPLE / "checkpoint", tmp_path / "fixed", "--no-any-past-shape", precisions=["int8"]
    )
    imf("validate", path, "--strict")
    texts = ["мир", "θάλασσα"]
    for options in [[], ["--engine", "onnx"], ["--engine", "onnx", "--beam", 3]]:
        assert translate(path, texts, *options) == translate(fixed["int8"], texts, *options)
    script = "import secryst, sys; print(secryst.Model.load(sys.argv[1]).translate('мир'))"
    assert run(sys.executable, "-c", script, path).stdout == "mir\n"
    assert in_oldest_runtime(path, texts)["tokens"] == tokens_of(
        translate(path, texts, "--engine", "onnx")
    )
