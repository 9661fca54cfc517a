"""A program written against release 0.2. It runs in a copy of this folder."""

import http.client
import json
import os
import pickle
import warnings
from pathlib import Path
from urllib.parse import urlsplit

import imf
import imfkit

ZIP = "release/upper/upper-1.0-fp32.zip"
INT8 = Path("release/upper/upper-1.0-int8.zip")
PLANE = "release/plane/arab-plane-1.0-fp32.zip"
os.environ["SECRYST_CACHE"] = "fresh-cache"
stages = set()
common = {"threads": 1, "progress": lambda stage, done, total: stages.add(stage)}
source = {"revision": None, "subfolder": None, "base": None, "head": "untied", "start_token": 0}
source |= {"input_eos": True, "prefix": None, "assume_bytes": True}
table = {"format": "table", "encoding": "utf-8", "separator": "tab", "header": True}
table |= {"quotes": False, "input_column": "input"}
data = table | {"target_column": "target", "target_separator": "|", "limit": 500}
limits = {"convention": "corpus-level", "cer_max": 5, "wer_max": 10, "per_max": 5, "der_max": 5}
limits |= {"exact_match_min": 90}
gate = data | limits | {"max_len": "auto", "mismatch_max": 5, "metrics": ["cer", "exact_match"]}
decoding = {"max_len": 8, "beam": 1, "window": 100, "batch_size": 2, "prefix": "", "draft": False}
decoding |= {"keep_letters": False, "keep_marks": False, "valid_utf8": True, "normalize": "nfc"}
decoding |= {"loop_guard": True}


def export():
    seen = imfkit.inspect("checkpoint", **source)
    print(seen.kind, seen.family, seen.parameters, seen.d_model, seen.head, len(seen.zips))
    seen = imfkit.inspect("plane/model.pt", base="plane/backbone")
    print(seen.kind, len(seen.classes))
    exported = imfkit.export(
        "checkpoint",
        "zips",
        metadata="metadata.yaml",
        readme="test.tsv",
        precisions=["fp16", "int8"],
        compress="store",
        any_past_shape=True,
        id="mine-2.0",
        task="g2p",
        source_script="Latn",
        target="IPA",
        license="MIT",
        trained_from="nothing",
        test_data="test.tsv",
        report="export.html",
        **gate | source | common,
    )
    print(exported.id, exported.zips["int8"], exported.parity["fp16"].passed)
    checked = imfkit.validate(exported.zips["int8"], strict=True, progress=False)
    print(bool(checked), checked.ok, checked.errors, exported.release_needs)
    plane = imfkit.export(
        "plane/model.pt", "zips", base="plane/backbone", passes=3, id="p-1.0", precisions="int8"
    )
    info = imfkit.info(plane.zips["int8"])
    print(info.metadata["kind"], info.metadata["k_passes"], info.damage)
    print(sorted(member.name for member in info.members))
    Path("reused.yaml").write_text(json.dumps(imfkit.info(ZIP).metadata))
    print(imfkit.pack(ZIP, "reused.yaml", "packed.zip", readme="test.tsv", compress="deflate"))
    print(imfkit.fixture("fixture", seed=7, shape="tiny"))


def run():
    model = imfkit.Model(ZIP, engine="native", index=None, **common)
    print(model.id, model.kind, model.engine, bool(model.instruction_set))
    print(model.translate("bad"), model.translate(["jig", "face"], **decoding))
    print(model.translate("bad cafe", window=4, beam=2), model.translate("ad", prefix="b"))
    print(model.translate("bad", keep_letters=True))
    print(list(model.stream((word for word in ["dig", "face"]), **decoding)))
    Path("words.txt").write_text("bad\njig\n")
    with Path("words.txt").open() as lines:
        print(model.translate(lines))
    best = model.n_best("head", 2, beam=3, max_len=8, valid_utf8=True)[0]
    print(best.output, best.tokens, best.truncated, best.loops, best.log_prob <= best.score)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        print(model.translate("head", max_len=2), caught[0].category is imfkit.TruncationWarning)
    copy = pickle.loads(pickle.dumps(imfkit.Model(INT8, decoder="plain")))
    print(copy.translate("bad"), copy.engine)

    plane = imfkit.Model(PLANE)
    print(plane.kind, plane.engine, plane.translate("سنش الجاقس"))
    print(plane.translate("سُنش الجاقس", keep_marks=True))

    done = imfkit.run(ZIP, "words.txt", "outputs.txt", engine="onnx", **decoding | common)
    print(done.rows, done.truncated, repr(Path("outputs.txt").read_text()))
    imfkit.run(ZIP, "test.tsv", "appended.tsv", append_column="upper", **table)
    print(Path("appended.tsv").read_text().splitlines()[:2])
    imfkit.run(ZIP, "words.txt", "rows.jsonl", json=True, n_best=2)
    row = json.loads(Path("rows.jsonl").read_text().splitlines()[0])
    print(row["input"], row["tokens"], row["output"], row["truncated"], len(row["n_best"]))


def prove():
    (share,) = imfkit.parity_share(INT8, "checkpoint", "test.tsv", shard=(1, 2), **data | source)
    print(share.zip, share.rows > 0, share.failures)
    result = imfkit.parity(ZIP, "checkpoint", "test.tsv", report="gate.html", **gate | source)
    print(bool(result), result.zip, result.samples, result.token_mismatches, result.failures)
    print(result.cer_delta == 0, result.margins["tokens"], result.scores["cer"].convention)
    results = imfkit.parity([INT8], test_data="test.tsv", reference=ZIP, check_only=True)
    print(bool(results), results[0].precision)

    results = imfkit.eval(
        [ZIP, INT8], "test.tsv", report="scores.html", **data | limits | decoding | common
    )
    first, second = results
    print(bool(results), first.name, first.samples, first.scores["cer"].percent < 5)
    print(second.comparisons["cer"].n, len(second.comparisons["cer"].ci95), second.failures)
    (scored,) = imfkit.eval(PLANE, "plane/sentences.tsv", sadeed_der_max=0)
    print(bool(scored), scored.scores["sadeed_der"].percent == 0)
    Path("pairs.tsv").write_text("input\ttarget\nbad\tBAD\njig\tJIB\n")
    (saved,) = imfkit.eval(test_data="pairs.tsv", predictions="outputs.txt", exact_match_min=60)
    print(bool(saved), saved.scores["exact_match"].percent == 50, len(saved.failures))
    print(imfkit.metrics("results/mapping.yaml", base_url=f"file://{Path.cwd()}/results").failures)

    golden = imfkit.golden(ZIP, "words.txt", "golden.jsonl", max_len=8, loop_guard=True)
    print(golden.path, golden.rows)
    print(imfkit.conformance(ZIP, "test.tsv", "vectors.json", limit=3, **table).vectors)
    checked = imfkit.check_conformance(PLANE, "release/plane/arab-plane-1.0-vectors.json")
    print(bool(checked), checked.failures, checked.warnings)


def release():
    built = imfkit.build("registry.yaml", "built", models="upper", dry_run=False, **common)
    print(bool(built), built.models["upper"].status, bool(built.models["upper"].error))
    index = imfkit.index("built", f"file://{Path.cwd()}/built")
    print(index.path, index.keys)
    print(imfkit.Model("upper-1.0-int8", index=index.path).translate("dig"))


def serve():
    def ask(route, body=None, key="secret"):
        connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
        method, text = ("POST", json.dumps(body)) if body else ("GET", None)
        connection.request(method, route, text, {"X-API-Key": key})
        response = connection.getresponse()
        return response.status, json.load(response)

    with imfkit.serve([ZIP, PLANE], host="127.0.0.1", port=0, key="secret", threads=1) as server:
        status, health = ask("/health")
        print(sorted(server.models), status, health["ok"], sorted(health["models"]))
        upper = {"model": "upper-1.0", "input": "bad"}
        _, answer = ask("/infer", upper)
        print([answer[key] for key in ["model", "task", "source_script", "input", "output"]])
        options = {"max_len": "auto", "window": 100, "prefix": "b", "normalize": "nfc"}
        options |= {"keep_letters": False, "valid_utf8": True, "draft": False}
        print(ask("/infer", upper | {"input": ["ad", "ig"]} | options)[1]["output"])
        _, answer = ask("/infer", upper | {"beam": 3, "n_best": 2})
        print(len(answer["n_best"]), answer["n_best"][0]["output"])
        print(ask("/infer", upper | {"max_len": 2})[1]["truncated"])
        marked = {"model": "arab-plane-1.0", "input": "سُنش الجاقس", "keep_marks": True}
        print(ask("/infer", marked)[1]["output"])
        for status, answer in [
            ask("/infer", upper | {"beam": 0}),
            ask("/infer", upper, key="wrong"),
            ask("/infer", upper | {"model": "absent-1.0"}),
        ]:
            print(status, bool(answer["error"]))


def errors():
    for call in [
        lambda: imfkit.Model("absent.zip"),
        lambda: imfkit.Model(ZIP).translate("a", beam=0),
        lambda: imfkit.Model(PLANE).translate("سنش", beam=2),
        lambda: imfkit.export("checkpoint", "few", test_data="test.tsv", limit=5),
    ]:
        try:
            call()
        except imfkit.GateError as error:
            print("GateError", error.export.zips, error.export.parity["fp32"].passed)
        except imfkit.Error as error:
            print(type(error).__name__, isinstance(error, ValueError), error.file, error.option)
    print(issubclass(imfkit.IoError, OSError), issubclass(imfkit.ModelWarning, UserWarning))


for part in [export, run, prove, release, serve, errors]:
    part()
print(bool(stages), bool(imfkit.__version__), imf.Model is imfkit.Model)
