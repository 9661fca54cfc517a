"""Running plane models: passes, votes, windows and kept marks, on both engines."""

import json
import math
import random
import re

import planes
import pytest
from planes import (
    DAMMA,
    FATHA,
    INPUTS,
    KASRA,
    PAIRS,
    PLANE,
    SHADDA,
    bare,
    decode,
    export_plane,
    random_plane,
)
from serving import serving
from support import ARABIC, ENGINES, imf, json_lines, refusal, rezip, run, translate, write_jsonl

# Of one to four bytes each.
ALPHABET = "ab \0éسنش…ភ😀𐤀"


def outputs(path, texts, *flags, window=1400):
    """As the runtimes give them, and in the gate's windows."""
    stdin = "".join(json.dumps({"input": text}) + "\n" for text in texts)
    done = imf(
        "run", path, "--json", "--format", "json", "--raw", "--window", window, *flags, stdin=stdin
    )
    return [row["output"] for row in json_lines(done.stdout)]


def random_texts(count, marks=("",)):
    rng = random.Random(count)
    return [
        "س" + "".join(rng.choice(ALPHABET) + rng.choice(marks) for _ in range(rng.randrange(20)))
        for _ in range(count)
    ]


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    """A random model, and its fp32 zip."""
    folder = tmp_path_factory.mktemp("noisy")
    (model := random_plane()).save(folder)
    return model, export_plane(folder, folder)["fp32"]


@pytest.fixture(scope="module")
def expected():
    model = planes.trained()
    return [decode(model, text) for text in INPUTS[:200]]


@pytest.mark.parametrize("engine", ENGINES)
def test_every_precision_gives_pytorchs_text(plane, expected, engine):
    assert planes.der(expected, [pair["target"] for pair in PAIRS[:200]]) < 2
    for precision, path in plane.items():
        actual = outputs(path, INPUTS[:200], "--engine", engine)
        assert planes.der(actual, expected) <= (0 if precision == "fp32" else 0.2)


@pytest.mark.parametrize("form", ["older", "newer"])
def test_traced_zips_run_on_onnx_runtime_and_ours_natively(traced_planes, plane, expected, form):
    zips = traced_planes[form]
    assert outputs(zips["fp32"], INPUTS[:200]) == expected
    assert planes.der(outputs(zips["int8"], INPUTS[:200]), expected) < 1
    assert "engine onnx" in imf("run", zips["int8"], "a", "--stats").stderr
    assert "engine native" in imf("run", plane["int8"], "a", "--stats").stderr
    assert "--engine onnx" in refusal("run", zips["int8"], "a", "--engine", "native")


@pytest.mark.parametrize("engine", ENGINES)
def test_the_shared_model(tmp_path, engine):
    if not ARABIC.is_dir():
        pytest.skip("the Arabic plane model is not beside this checkout")
    path = export_plane(ARABIC / "plane", tmp_path)["fp32"]
    rows = json_lines((ARABIC / "plane/expected.jsonl").read_text())
    actual = outputs(path, [row["input"] for row in rows], "--engine", engine)
    assert len(rows) == 600 and actual == [row["output"] for row in rows]
    flags = ["--test-data", ARABIC / "test.jsonl", "--json", "--raw", "--engine", engine]
    assert json.loads(imf("eval", path, *flags).stdout)["der"] == 6.8765


@pytest.mark.parametrize("engine", ENGINES)
def test_passes_and_votes(noisy, engine, tmp_path):
    model, path = noisy
    texts, seen = random_texts(40), []
    for passes in [1, 2, 3]:
        changed = rezip(path, tmp_path / f"{passes}.zip", metadata={"k_passes": passes})
        seen.append(outputs(changed, texts, "--engine", engine))
        assert seen[-1] == [decode(model, text, passes) for text in texts]
    assert seen[0] != seen[1] != seen[2]


@pytest.mark.parametrize("engine", ENGINES)
def test_kept_marks_are_pinned_on_every_pass(noisy, engine):
    model, path = noisy
    texts = random_texts(40, ["", "", FATHA, KASRA, FATHA + SHADDA, SHADDA + FATHA])
    expected = [decode(model, text, keep_marks=True) for text in texts]
    assert outputs(path, texts, "--keep-marks", "--engine", engine) == expected
    # Without the flag, marks are bytes like any other, as in the runtimes.
    assert outputs(path, texts, "--engine", engine) == [decode(model, text) for text in texts]


def test_one_kept_mark_guides_the_others(plane):
    active, passive = outputs(plane["int8"], ["سنش", f"س{DAMMA}نش"], "--keep-marks")
    assert (active, passive) == (f"س{FATHA}ن{FATHA}ش{FATHA}", f"س{DAMMA}ن{KASRA}ش{FATHA}")
    golds = [pair["target"] for pair in PAIRS[:100]]
    assert outputs(plane["int8"], golds, "--keep-marks") == golds


@pytest.mark.parametrize("window", [4, 9, 1400])
def test_no_mark_of_the_input_is_lost_or_moved(noisy, window):
    odd = ["", "", "", FATHA, SHADDA, FATHA + KASRA, "\u0670", KASRA + "\u0670", "\u0301" * 900]
    texts = [*random_texts(30, odd), FATHA, f"{FATHA}\u0670س", f" {FATHA} ", "", "\0" + DAMMA]
    answers = outputs(noisy[1], texts, "--keep-marks", window=window)
    for text, answer in zip(texts, answers, strict=True):
        given, written = (re.split("([^\u0301\u064b-\u0670])", one) for one in (text, answer))
        assert written[0] == given[0]
        assert all(own == kept for own, kept in zip(written, given, strict=True) if kept)
    assert sum(map(len, answers)) > sum(map(len, texts))


def test_a_mark_that_no_class_holds_does_not_unpin_the_others(noisy):
    model, path = noisy
    texts = random_texts(20, ["", KASRA])
    beside = [text.replace(KASRA, KASRA + "\u0670") for text in texts]
    answers = [answer.replace("\u0670", "") for answer in outputs(path, beside, "--keep-marks")]
    assert answers == [decode(model, text, keep_marks=True) for text in texts]


def test_a_class_may_hold_what_unicode_calls_no_mark(tmp_path):
    random_plane(["", "\u05b8", "\u05be"]).save(tmp_path)
    text = "כ\u05b8ל\u05be" * 9
    assert outputs(export_plane(tmp_path, tmp_path)["fp32"], [text], "--keep-marks") == [text]


def test_long_text_is_cut_at_the_last_white_space_of_each_window(noisy):
    model, path = noisy
    text = "  ".join(INPUTS[:150]).replace("…", "\n")
    expected, rest = "", text
    while len(rest.encode()) > 1400:
        window = re.match(r"(?s).*\S(?=\s)", rest.encode()[:1401].decode(errors="ignore"))[0]
        space = re.match(r"\s+", rest[len(window) :])[0]
        expected += decode(model, window) + space
        rest = rest[len(window + space) :]
    assert len(text.encode()) > 4096 and outputs(path, [text]) == [expected + decode(model, rest)]

    # Kept marks do not count, and a word that is longer than a window is cut between characters.
    marked = f"س{FATHA}ن " * 280
    assert outputs(path, [marked], "--keep-marks") == [decode(model, marked, keep_marks=True)]
    assert outputs(path, ["س" * 1000]) == [decode(model, "س" * 700) + decode(model, "س" * 300)]
    assert bare(outputs(path, [text], window=30)[0]) == text


def test_a_rows_answer_does_not_depend_on_its_neighbours_or_the_threads(noisy, tmp_path):
    noisy[0].save(tmp_path)
    path = export_plane(tmp_path, tmp_path, precisions=["int8"])["int8"]
    together = translate(path, INPUTS[:80])
    assert translate(path, INPUTS[:80], "--batch-size", 1, "--threads", 1) == together


def test_json_rows(plane):
    empty, blank, row = translate(plane["fp32"], ["", " ", "سنش"])
    assert (empty["output"], blank["output"]) == ("", " ")
    assert row["tokens"] == planes.ids_of(row["output"]) and not row["truncated"]
    model, ids = planes.trained(), planes.ids_of("سنش")
    logits = planes.logits(model, ids, planes.logits(model, ids, [11] * 6).argmax(1).tolist())
    log_prob = sum(own.max() - math.log(sum(map(math.exp, own))) for own in logits[::2])
    assert row["log_prob"] == pytest.approx(log_prob, abs=1e-5)


@pytest.mark.parametrize(
    "flag",
    [
        "--beam 4",
        "--n-best 2",
        "--max-len 512",
        "--prefix a",
        "--no-draft",
        "--keep-letters",
        "--valid-utf8",
        "--loop-guard",
        "--decoder kv",
    ],
)
def test_an_option_of_the_other_kind_is_a_usage_error(plane, flag):
    error = refusal("run", plane["int8"], "a", *flag.split(), status=2)
    assert f"is a plane model, for which {flag.split()[0]} has no meaning" in error


def test_keeping_marks_means_nothing_to_imf_v1(example):
    error = refusal("run", example["int8"], "a", "--keep-marks", status=2)
    assert "is a seq2seq model, for which --keep-marks has no meaning" in error


def test_eval_gives_each_kind_the_options_that_it_takes(plane, example, expected, tmp_path):
    long_row = {key: " ".join(pair[key] for pair in PAIRS[:200]) for key in PAIRS[0]}
    data = ["--test-data", write_jsonl(tmp_path / "long.jsonl", [long_row]), "--json"]
    assert json.loads(imf("eval", plane["int8"], *data).stdout)["der"] < 50

    data = ["--test-data", PLANE / "test.jsonl", "--limit", 20, "--json", "--keep-letters"]
    ours, other = json_lines(imf("eval", plane["fp32"], example["int8"], *data).stdout)
    golds = [pair["target"] for pair in PAIRS[:20]]
    assert ours["der"] == pytest.approx(planes.der(expected[:20], golds), abs=1e-4)
    assert other["der"] == pytest.approx(planes.der(INPUTS[:20], golds), abs=1e-4)
    assert "--keep-letters" in refusal("eval", plane["fp32"], plane["int8"], *data, status=2)


def test_serve(plane, example, expected):
    with serving(plane["fp32"], example["int8"]) as server:
        job = {"model": "arab-plane-1.0", "input": INPUTS[:20]}
        status, reply = server.infer(job)
        assert (status, reply["task"], reply["output"]) == (200, "diacritization", expected[:20])
        _, reply = server.infer(job | {"input": f"س{DAMMA}نش", "keep_marks": True})
        assert reply["output"] == f"س{DAMMA}ن{KASRA}ش{FATHA}"
        assert server.infer(job | {"beam": 2}) == (
            400,
            {
                "error": 'arab-plane-1.0 is a plane model, for which "beam" has no meaning; leave it out'
            },
        )
        assert (
            server.infer({"model": "cyrl-grek-latn-1.0", "input": "a", "keep_marks": True})[0]
            == 400
        )


def test_the_python_api(venv, tmp_path):
    script = """if True:
        import sys, imfkit, pytest
        model, base, data, text = sys.argv[1:]
        exported = imfkit.export(model, "zips", base=base, passes=3, precisions="int8")
        path = exported.zips["int8"]
        result = imfkit.parity(path, model, data, base=base)
        assert result.passed and result.der_onnx < 2 and abs(result.der_delta) < 0.25
        assert imfkit.validate(path).ok
        loaded = imfkit.Model(path)
        with pytest.raises(imfkit.UsageError, match="for which beam= has no meaning") as raised:
            loaded.translate("a", beam=2)
        print(raised.value.option, loaded.kind, loaded.translate(text, keep_marks=True))
    """
    files = [PLANE / name for name in ["model.pt", "backbone", "test.jsonl"]]
    done = run(venv / "python", "-c", script, *files, f"س{DAMMA}نش", cwd=tmp_path)
    assert done.stdout == f"beam plane س{DAMMA}ن{KASRA}ش{FATHA}\n"
    info = imf("info", next(tmp_path.glob("zips/*.zip")), "--json")
    assert json.loads(info.stdout)["k_passes"] == 3
