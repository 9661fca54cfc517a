"""Plane zips in the published Python runtime, ONNX Runtime 1.12, and a browser."""

import json

import numpy as np
import planes
import pytest
from browser import in_browser
from planes import INPUTS, decode, ids_of
from secryst.plane import from_zip
from support import PRECISIONS, env_python, members, run

ROWS = [(ids_of(text), [11] * 4 + [1] * (len(ids_of(text)) - 4)) for text in INPUTS[:2]]


def assert_as_pytorch(precision, actual):
    model = planes.trained()
    expected = np.concatenate([planes.logits(model, *row) for row in ROWS], axis=None)
    tolerance = {"fp32": 1e-3, "fp16": 0.05, "int8": 0.5}[precision]
    np.testing.assert_allclose(np.concatenate(actual, axis=None), expected, atol=tolerance)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_published_runtime(plane, precision, tmp_path):
    runtime, model = from_zip(plane[precision].read_bytes()), planes.trained()
    assert [runtime.translate(text) for text in INPUTS[:50]] == [
        decode(model, text) for text in INPUTS[:50]
    ]
    readme = members(plane[precision])["README.md"].decode()
    usage = "\n".join(line[4:] for line in readme.split("\n") if "PlaneModel" in line)
    done = run(env_python("oracle"), "-c", usage, cwd=plane[precision].parent)
    assert planes.bare(done.stdout) == "your text\n"


@pytest.mark.parametrize("precision", PRECISIONS)
def test_onnx_runtime_1_12(plane, precision):
    script = """if True:
        import json, sys, zipfile, onnxruntime as ort
        assert ort.__version__.startswith("1.12")
        session = ort.InferenceSession(zipfile.ZipFile(sys.argv[1]).read("plane.onnx"))
        feeds = [{"input_ids": [ids], "plane_ids": [fed]} for ids, fed in json.load(sys.stdin)]
        print(json.dumps([session.run(None, feed)[0].tolist() for feed in feeds]))
    """
    done = run(env_python("ort112"), "-c", script, plane[precision], stdin=json.dumps(ROWS))
    assert_as_pytorch(precision, json.loads(done.stdout))


@pytest.mark.parametrize("bundle", ["ort.min.mjs", "ort.webgpu.min.mjs"])
def test_webgpu(plane, bundle):
    jobs = [{"zip": str(plane[precision]), "rows": ROWS} for precision in PRECISIONS]
    for precision, result in zip(
        PRECISIONS, in_browser(bundle, ["webgpu", "wasm"], jobs), strict=True
    ):
        assert "error" not in result and result["dispatches"] > 50
        assert_as_pytorch(precision, result["logits"])
