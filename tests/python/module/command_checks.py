"""Each function against its command. test_install.py runs these where the wheel is installed."""

import dataclasses
import html
import inspect
import json
import pickle
import re
import shutil
import subprocess
import sys
import typing
import urllib.error
import urllib.request
from pathlib import Path

import imfkit
import pytest

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
EXAMPLE, PLANE = EXAMPLES / "cyrl-grek-latn", EXAMPLES / "arab-plane"
CHECKPOINT, PAIRS = EXAMPLE / "checkpoint", EXAMPLE / "test.jsonl"


def command(*words, check=True):
    program = [Path(sys.executable).with_name("imf"), *map(str, words)]
    return subprocess.run(program, capture_output=True, text=True, check=check).stdout


@pytest.fixture(scope="module")
def zips(tmp_path_factory):
    out = tmp_path_factory.mktemp("zips")
    return imfkit.export(CHECKPOINT, out, metadata=EXAMPLE / "metadata.yaml").zips


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pairs.csv").write_bytes("ru;en\nмир;mir\nМосква;Moskwa|Moscow\n".encode("cp1251"))


TABLE = {"encoding": "cp1251", "separator": ";", "input_column": "ru"}
TABLE_FLAGS = ["--encoding", "cp1251", "--separator", ";", "--input-column", "ru"]
# The flags that have another name, or another function, or that only shape what is printed.
OTHERWISE = {"precision": "precisions", "model": "models", "check": None, "stats": None}


def test_every_command_and_flag_has_a_typed_twin():
    names = re.findall(r"^  (?!imf )([a-z]+) ", command("--help"), re.M)
    assert len(names) == 16
    for name in names:
        functions = [getattr(imfkit, name), *([imfkit.parity_share] if name == "parity" else [])]
        keywords = {key for function in functions for key in inspect.signature(function).parameters}
        flags = re.findall(r"^ +--(?:no-)?([a-z0-9-]+)", command(name, "--help"), re.M)
        wanted = {OTHERWISE.get(flag, flag.replace("-", "_")) for flag in flags} - {None, "json"}
        assert wanted <= keywords, name
        for function in functions:
            parameters = inspect.signature(function).parameters
            assert typing.get_type_hints(function).keys() == {*parameters, "return"}
            assert not any(one.kind == one.VAR_KEYWORD for one in parameters.values())


def test_the_typed_keywords_are_the_table_of_options():
    table = set(imfkit._core.decoding_names())
    assert typing.get_type_hints(imfkit._decoding.Decoding).keys() == table - {"n_best"}
    assert table <= inspect.signature(imfkit.run).parameters.keys()


def test_export_shrinks_as_the_command_does_with_rows_in_memory():
    rows = [json.loads(line) for line in (EXAMPLE / "sample.jsonl").read_text().splitlines()]
    flags = ["--calibrate", EXAMPLE / "sample.jsonl", "--bits", 3.5, "--neurons", 75]
    command("export", CHECKPOINT, "--out", "theirs", *flags, "--decoder", "plain")
    words = [row["input"] for row in rows]
    with pytest.warns(imfkit.ModelWarning, match="other runtimes"):
        made = imfkit.export(
            CHECKPOINT, "ours", calibrate=words, bits=3.5, neurons=75, decoder="plain"
        )
    assert made.zips["int8"].read_bytes() == next(Path("theirs").iterdir()).read_bytes()
    assert made.search is None

    made = imfkit.export(
        CHECKPOINT, "searched", calibrate=rows, smallest=True, max_rise=1, test_data=PAIRS
    )
    (chosen,) = (one for one in made.search.candidates if one.is_chosen)
    assert chosen.rise <= made.search.max_rise == 1
    assert made.zips["int8"].stat().st_size == pytest.approx(chosen.bytes, abs=2000)


def test_inspect_and_fixture():
    assert imfkit.fixture("made", seed=7) == Path("made")
    command("fixture", "--out", "theirs", "--seed", 7)
    assert (
        Path("made/model.safetensors").read_bytes() == Path("theirs/model.safetensors").read_bytes()
    )
    shown = dataclasses.asdict(imfkit.inspect("made", start_token=2))
    assert shown == json.loads(command("inspect", "made", "--start-token", 2, "--json")) | {
        "classes": []
    }
    plane = imfkit.inspect(PLANE / "model.pt", base=PLANE / "backbone")
    assert (plane.kind, plane.head, plane.classes[0]) == ("plane", None, "")


def test_info_and_pack(zips):
    described, shown = (
        imfkit.info(zips["int8"]),
        json.loads(command("info", zips["int8"], "--json")),
    )
    assert described.metadata.items() < shown.items() and described.damage == []
    assert [(one.name, one.size, one.weights_sha256) for one in described.members] == [
        (one["name"], one["size"], one.get("weights_sha256")) for one in shown["members"]
    ]
    Path("m.yaml").write_text(json.dumps(described.metadata | {"license": "CC0-1.0"}))
    packed = imfkit.info(imfkit.pack(zips["int8"], "m.yaml", "new.zip", compress="store"))
    assert packed.metadata["license"] == "CC0-1.0"
    assert all(one.size == one.compressed_size for one in packed.members)


@pytest.mark.parametrize(
    "options, flags",
    [
        ({}, []),
        ({"json": True, "n_best": 2}, ["--json", "--n-best", 2]),
        (
            {"append_column": "latin", "prefix": "про"},
            ["--append-column", "latin", "--prefix", "про"],
        ),
    ],
)
def test_run_writes_what_the_command_writes(zips, options, flags):
    result = imfkit.run(zips["int8"], "pairs.csv", "ours", **TABLE, **options)
    assert (result.path, result.rows, result.truncated) == (Path("ours"), 2, 0)
    command("run", zips["int8"], "--input", "pairs.csv", "--out", "theirs", *TABLE_FLAGS, *flags)
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()


def test_run_gives_all_answers_or_none(zips):
    Path("long.txt").write_text("да\n" * 3000)
    with pytest.warns(imfkit.TruncationWarning, match="cut 3000 of 3000"):
        imfkit.run(zips["int8"], "long.txt", "out.txt", max_len=1)
    Path("bad.txt").write_text("да\n" + "a" * 5000)
    with pytest.raises(imfkit.InputError, match="^bad.txt: line 2: .*window=1400$") as refused:
        imfkit.run(zips["int8"], "bad.txt", "out.txt", raw=True)
    assert refused.value.file == "bad.txt" and Path("out.txt").read_text() == "d\n" * 3000
    with pytest.raises(imfkit.UsageError, match="long.txt"):
        imfkit.run(zips["int8"], "long.txt", "long.txt")
    with pytest.raises(imfkit.UsageError, match="^append_column= adds"):
        imfkit.run(zips["int8"], "long.txt", "out.txt", append_column="a", json=True)


def test_eval(zips):
    Path("saved.txt").write_text("mir\nMoscow\n")
    first, second = results = imfkit.eval(
        zips["fp32"], "pairs.csv", **TABLE, target_column=2, target_separator="|",
        predictions="saved.txt", exact_match_min=60,
    )  # fmt: skip
    assert first.scores["cer"].percent == pytest.approx(100 / 12, abs=1e-4)
    assert not results and not first and "exact_match_min=" in first.failures[0]
    assert second and second.baseline == str(zips["fp32"])
    assert second.comparisons["exact_match"].delta == 50
    assert pickle.loads(pickle.dumps(second)) == second
    with pytest.raises(imfkit.UsageError, match="^models= is empty"):
        imfkit.eval(Path().glob("*.zip"), PAIRS)


def test_golden_and_conformance(zips):
    path = zips["fp32"]
    assert imfkit.golden(path, "pairs.csv", "ours", **TABLE).rows == 2
    command("golden", path, "--inputs", "pairs.csv", "--out", "theirs", *TABLE_FLAGS)
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()

    written = imfkit.conformance(path, [PAIRS, PAIRS], "v.json", limit=9, id="other-1.0")
    assert (written.vectors, json.loads(written.path.read_text())["model"]) == (9, "other-1.0")
    assert imfkit.check_conformance(path, "v.json")
    vectors = json.loads(written.path.read_text())
    vectors["vectors"][0]["out"] = "wrong"
    written.path.write_text(json.dumps(vectors))
    checked = imfkit.check_conformance(path, "v.json")
    assert not checked and (checked.vectors, len(checked.failures)) == (9, 1)


def test_parity_of_several_zips_and_in_shares(zips):
    both = [zips["fp16"], zips["int8"]]
    shares = imfkit.parity_share(both, CHECKPOINT, PAIRS, shard=(1, 1), limit=20)
    assert [(share.zip, share.rows, share.passed) for share in shares] == [
        (path, 20, True) for path in both
    ]
    results = imfkit.parity(both, CHECKPOINT, PAIRS, limit=20)
    assert [(one.precision, one.reused_rows, one.gated_score) for one in results] == [
        ("fp16", 20, "cer"),
        ("int8", 20, "cer"),
    ]
    assert shares and not results
    with pytest.raises(imfkit.GateError) as failed:
        imfkit.export(CHECKPOINT, "out", precisions="int8", test_data=PAIRS, limit=20)
    exported = pickle.loads(pickle.dumps(failed.value)).export
    assert exported.zips == {} and exported.parity["int8"].cer_onnx == results[1].cer_onnx


def test_build_and_index():
    good = {"checkpoint": str(CHECKPOINT), "metadata": str(EXAMPLE / "metadata.yaml")}
    good |= {"precisions": ["int8"], "test_data": str(PAIRS)}
    bad = good | {"checkpoint": str(CHECKPOINT / "model.safetensors")}
    Path("registry.yaml").write_text(json.dumps({"models": {"good": good, "bad": bad}}))
    planned = imfkit.build("registry.yaml", "release", models="good", dry_run=True)
    assert planned and planned.models["good"].status == "would-build"

    built = imfkit.build("registry.yaml", "release")
    assert not built and built.models["bad"].error.endswith("with 'base:'")
    assert built.models["good"] == imfkit.BuiltModel(
        "good", "built", ["int8"], None, built.models["good"].warnings
    )
    index = imfkit.index("release", Path("release").absolute().as_uri())
    assert index == imfkit.Index(
        Path("release/models.yaml"), ["cyrl-grek-latn-1.0", "cyrl-grek-latn-1.0-int8"]
    )


def test_metrics():
    entry = {"repo": "a/b", "ref": "main", "path": "R.md", "anchor": "all", "metadata": "m.yaml"}
    Path("map.yaml").write_text(json.dumps({"m-1.0": entry | {"tables": [{"row": "cer"}]}}))
    Path("a/b/main").mkdir(parents=True)
    Path("a/b/main/R.md").write_text("## All\n\n| Score | Value |\n|---|---|\n| cer | 1.5 |\n")
    for value, is_quoted in [(1.5, True), (1.6, False)]:
        Path("m.yaml").write_text(json.dumps({"metrics": [{"name": "cer", "value": value}]}))
        checked = imfkit.metrics("map.yaml", base_url=Path.cwd().as_uri())
        assert (checked.models, checked.passed) == (1, is_quoted), checked.failures


def test_serve(zips):
    def infer(url, key):
        body = json.dumps({"model": "cyrl-grek-latn-1.0", "input": "мир"}).encode()
        request = urllib.request.Request(f"{url}/infer", body, {"X-API-Key": key})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)["output"]

    with imfkit.serve(zips["int8"], port=0, key="s3cret") as server:
        assert server.models == ["cyrl-grek-latn-1.0"] and infer(server.url, "s3cret") == "mir"
        with pytest.raises(urllib.error.HTTPError, match="401"):
            infer(server.url, "other")
    server.wait()
    with pytest.raises(ValueError, match="closed"):
        server.reload()
    with pytest.raises(urllib.error.URLError, match="refused"):
        infer(server.url, "s3cret")
    with pytest.raises(imfkit.UsageError, match="needs a key; give key_file="):
        imfkit.serve(zips["int8"], host="0.0.0.0")
    script = f"import imfkit; imfkit.serve({str(zips['int8'])!r}, port=0)"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_server_reloads_and_logs(zips, caplog):
    path = shutil.copy(zips["fp32"], "served.zip")
    with imfkit.serve(path, port=0, allow_origin="https://a.example", access_log="log") as server:
        Path(path).write_bytes(b"no zip")
        assert not server.reload() and "not reloaded" in caplog.text
        shutil.copy(zips["int8"], path)
        assert server.reload()
        request = urllib.request.Request(
            f"{server.url}/models", headers={"Origin": "https://a.example"}
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            assert json.load(reply)["models"][0]["precision"] == "int8"
    assert json.loads(Path("log").read_text())["route"] == "/models"


def test_a_report_shows_the_call_as_it_was_written(zips):
    imfkit.eval(zips["int8"], [("мир", "secret")] * 40, cer_max=1, beam=2, report="r.html")
    page = html.unescape(Path("r.html").read_text())
    arguments = "test_data=<list>, report='r.html', cer_max=1, beam=2"
    assert f"imfkit.eval(models='{zips['int8']}', {arguments})" in page and "over cer_max=1" in page
    imfkit.parity(zips["fp32"], CHECKPOINT, PAIRS, limit=5, mismatch_max=0.5, report="r.html")
    assert "limit=5, report=&#39;r.html&#39;, mismatch_max=0.5)" in Path("r.html").read_text()
    with pytest.raises(imfkit.UsageError):
        imfkit.eval(zips["int8"], PAIRS, engine="other", report="r.html")
    assert "Not finished" in Path("r.html").read_text()


def test_the_gate_and_eval_give_scores_alike(zips):
    gated = imfkit.parity(zips["fp32"], CHECKPOINT, PAIRS, limit=20, check_only=True)
    (scored,) = imfkit.eval(zips["fp32"], PAIRS, limit=20)
    assert gated.scores["cer"].rows == 20 and gated.scores == scored.scores


def test_an_empty_path_is_refused_by_name(zips):
    path, before = zips["int8"], set(Path().iterdir())
    for function, arguments, name in [
        (imfkit.export, ("", "out"), "checkpoint"),
        (imfkit.export, (None, "out"), "checkpoint"),
        (imfkit.inspect, ("",), "checkpoint"),
        (imfkit.export, (CHECKPOINT, ""), "out"),
        (imfkit.fixture, ("",), "out"),
        (imfkit.pack, (path, EXAMPLE / "metadata.yaml", ""), "out"),
        (imfkit.run, (path, PAIRS, ""), "out"),
        (imfkit.golden, (path, PAIRS, ""), "out"),
        (imfkit.conformance, (path, PAIRS, ""), "out"),
    ]:
        with pytest.raises(imfkit.UsageError, match=name) as refused:
            function(*arguments)
        assert refused.value.option == name
    for function in [imfkit.Model, imfkit.info]:
        with pytest.raises(imfkit.InputError, match="a path is empty"):
            function("")
    assert set(Path().iterdir()) == before


def test_a_wrong_argument_is_named(zips):
    with pytest.raises(TypeError, match="^metadata takes a path, not dict"):
        imfkit.export(CHECKPOINT, "out", metadata={"id": "a-1.0"})
    for name, value in [("threads", "two"), ("max_len", 1.5), ("header", "no"), ("progress", 3)]:
        with pytest.raises(TypeError, match=f"^{name} "):
            imfkit.golden(zips["int8"], PAIRS, "out", **{name: value})
    for inputs, out, name in [
        (None, "out", "inputs"),
        ([("a", "b")], "out", "inputs"),
        (PAIRS, None, "out"),
    ]:
        with pytest.raises(TypeError, match=f"^{name} "):
            imfkit.golden(zips["int8"], inputs, out)
    with pytest.raises(imfkit.UsageError, match="^port= is out of range") as refused:
        imfkit.serve(zips["int8"], port=70000)
    assert refused.value.option == "port"
    beams = Path(shutil.copytree(CHECKPOINT, "beams"))
    (beams / "generation_config.json").write_text('{"num_beams": 4}')
    with pytest.warns(imfkit.ModelWarning) as caught:
        imfkit.export(beams, "out", precisions="fp32")
    assert caught[0].filename == __file__
