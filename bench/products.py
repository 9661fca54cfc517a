"""Where the native engine's time goes.

Its matmuls are compared with ONNX Runtime's, and a decoder step with the memory's bandwidth.
"""

import json
import statistics
import time

import numpy as np
import onnx
import onnxruntime as ort

from bench import courses
from bench.grow import BYT5_SMALL
from bench.measure import IMF, PRECISIONS, THREADS, note, run, spread, target
from bench.models import our_zip
from bench.step import read_gb_per_second

# A full batch for the engine's feed-forward layers.
ROWS = 384


def profile(course: courses.Course, precision: str) -> dict[str, float]:
    job = course.job("file")
    model = our_zip(precision, course.model(), course.name)
    drafts = "draft" if course.trained else "no-draft"
    program = IMF.with_name("imf_profile")
    done = run(program, model, THREADS, job.cap, drafts, stdin=json.dumps(job.texts))
    file, step = (json.loads(done.stdout)[part] for part in ["file", "step"])
    in_products = file["product_thread_seconds"] / THREADS
    return {
        "share": 100 * in_products / file["seconds"],
        "attention": 100 * file["attention_thread_seconds"] / THREADS / file["seconds"],
        "rate": 2 * file["multiply_adds"] / in_products / 1e9,
        "step_ms": 1e3 * statistics.median(step["seconds"]),
        "step_mb": step["weight_bytes"] / 1e6,
    }


def onnx_runtime_rate(is_integer: bool) -> float:
    """Times bare matmuls at the feed-forward shape, with as many weights as a stack has."""
    layers, inputs, outputs = 24, BYT5_SMALL.d_model, BYT5_SMALL.d_ff
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 256, (ROWS, inputs)).astype(np.uint8 if is_integer else np.float32)
    weights = [
        onnx.numpy_helper.from_array(
            rng.integers(-63, 64, (inputs, outputs)).astype(np.int8 if is_integer else np.float32),
            f"w{layer}",
        )
        for layer in range(layers)
    ]
    operator = "MatMulInteger" if is_integer else "MatMul"
    nodes = [onnx.helper.make_node(operator, ["x", w.name], [f"y{w.name}"]) for w in weights]
    kind = onnx.helper.np_dtype_to_tensor_dtype(rows.dtype)
    given = [onnx.helper.make_tensor_value_info("x", kind, rows.shape)]
    results = [onnx.helper.make_empty_tensor_value_info(node.output[0]) for node in nodes]
    graph = onnx.helper.make_graph(nodes, "products", given, results, weights)
    model = onnx.helper.make_model_gen_version(
        graph, opset_imports=[onnx.helper.make_opsetid("", 14)]
    )
    options = ort.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = ort.InferenceSession(model.SerializeToString(), options)
    seconds = []
    for _ in range(9):
        started = time.perf_counter()
        session.run(None, {"x": rows})
        seconds.append(time.perf_counter() - started)
    return 2 * layers * ROWS * inputs * outputs / statistics.median(seconds) / 1e9


def report_shares(case: str, profiles: list[dict[str, float]]) -> None:
    share, attention = (
        statistics.median(one[key] for one in profiles) for key in ["share", "attention"]
    )
    note(f"- {case}: attention takes {attention:.0f} % of the time")
    target(f"{case}, % in the weights' products", share, at_least=80)


def products(rounds: int) -> None:
    note("\n## The native engine's products, in 10^9 operations a second, and its step\n")
    words = courses.words()
    for precision in PRECISIONS:
        ours, theirs, bandwidths = [], [], []
        for _ in range(rounds):
            theirs.append(onnx_runtime_rate(precision == "int8"))
            ours.append(profile(words, precision))
            bandwidths.append(read_gb_per_second())
        rates, steps = ([one[key] for one in ours] for key in ["rate", "step_ms"])
        note(f"- {precision}: imf {spread(rates, 4)}; ONNX Runtime {spread(theirs, 4)}")
        megabytes = ours[0]["step_mb"]
        note(
            f"- {precision}: a step reads {megabytes:.0f} MB in {spread(steps)} ms, which is "
            f"{megabytes / statistics.median(steps):.1f} GB/s of at most {spread(bandwidths)}"
        )
        report_shares(f"words, {precision}", ours)
    for course in [courses.sentences(), courses.paragraphs()]:
        for precision in ["fp16", "int8"]:
            report_shares(f"{course.workload}, {precision}", [profile(course, precision)])
