"""`imf eval`, against jiwer and the Python tool."""

import csv
import itertools
import json
import random
import re

import pytest
from support import (
    ARABIC,
    EXAMPLE,
    KHMER,
    export,
    imf,
    in_predecessor,
    json_lines,
    refusal,
    translate,
    write_jsonl,
)

TEST_DATA = EXAMPLE / "test.jsonl"
ORACLES = """
import json, sys, jiwer, regex
from framework.evaluator import accuracy, char_error_rate, token_error_rate
from sadeedbench.bootstrap import bootstrap_delta
from sadeedbench.scoring import per_item_der
from sadeedbench.vendored_sadeed_evaluator import ArabicDiacritizationEvaluator as Sadeed

golds, outputs, baseline = json.load(sys.stdin)
cers = lambda texts: [100 * char_error_rate(*pair) for pair in zip(texts, golds)]
wers = lambda texts: [100 * token_error_rate(a.split(), b.split()) for a, b in zip(texts, golds)]
units = lambda text: dict(enumerate(regex.findall(r"(?s).\\p{M}*", text)))
wrong = [units(a).get(i) != unit for a, b in zip(outputs, golds) for i, unit in units(b).items()]
mean = {"cer": sum(cers(outputs)) / len(golds), "wer": sum(wers(outputs)) / len(golds)}
mean |= {"der": 100 * sum(wrong) / len(wrong), "exact_match": 100 * accuracy(outputs, golds)}
vs = {"cer": bootstrap_delta(cers(outputs), cers(baseline)), "wer": bootstrap_delta(wers(outputs), wers(baseline))}
if any(map(Sadeed.has_arabic_letter, golds)):
    mean["sadeed_der"], mean["sadeed_der_no_endings"] = Sadeed.caculate_errors_on_sentences(outputs, golds)[2:4]
    vs["sadeed_der"] = bootstrap_delta(per_item_der(outputs, golds), per_item_der(baseline, golds))
as_it_is = jiwer.ReduceToListOfListOfChars()
corpus = {"cer": 100 * jiwer.cer(golds, outputs, as_it_is, as_it_is), "wer": 100 * jiwer.wer(golds, outputs)}
print(json.dumps([mean, mean | corpus, vs]))
"""


def scores(*arguments, **options):
    return json_lines(imf("eval", *arguments, "--json", **options).stdout)


def saved(folder, golds, *outputs):
    """The flags that score these lists of outputs."""
    pairs = [(f"x{i}", gold) for i, gold in enumerate(golds)]
    flags = ["--test-data", write_jsonl(folder / "gold.jsonl", pairs)]
    for i, texts in enumerate(outputs):
        flags += ["--predictions", write_jsonl(folder / f"{i}.jsonl", texts)]
    return flags


def hold_against_the_oracles(folder, golds, outputs, baseline):
    mean, corpus, vs = in_predecessor(ORACLES, stdin=json.dumps([golds, outputs, baseline]))
    flags = saved(folder, golds, baseline, outputs)
    for convention, expected in [("corpus-level", corpus), ("row-mean", mean)]:
        first, ours = scores(*flags, "--raw", "--convention", convention)
        assert {key: ours[key] for key in expected} == pytest.approx(expected, abs=1e-4)
        assert (ours["conventions"]["wer"], ours["conventions"]["der"]) == (
            convention,
            "corpus-level",
        )
        assert {key: ours["vs"][key] for key in vs} == vs and "vs" not in first
    return ours


def test_generated_arabic_scores_as_the_oracles_have_it(tmp_path):
    """Whether a gold word counts as fully marked turns on its particles and its article."""
    rng = random.Random(1)
    particles = [""] * 4 + ["وَ", "فَ", "بِ", "كَ", "أَ", "أَفَ", "بَ", "و", "ي", "َ"]
    articles = [""] * 2 + ["ال", "الْ", "الِا", "اَلْ", "لِل", "لِلْ", "لَلِا", "للْ"]
    marks = [*"ًََُِْ", "\u0651\u064e"] * 3 + ["", "\u0651", "\u064e\u0651", "\u0651\u0650\u064f"]

    def word():
        letters = rng.choices("كتبلمكتبلماويىآـٱپ", k=rng.randint(1, 3))
        stem = "".join(c + rng.choice([""] if c in "اويى" else marks) for c in letters)
        return rng.choice(particles) + rng.choice(articles) + stem

    def spoiled(text):
        text = "".join(c + rng.choice(marks) * (c in "الوي" and rng.random() < 0.3) for c in text)
        text = "".join(c for c in text if c not in marks or rng.random() < 0.95)
        return rng.choice([text] * 20 + [text[1:], f" {text}.", text.replace("1", "x"), ""])

    golds = [rng.choice([" ", "، ", " 1 "]).join(word() for _ in range(5)) for _ in range(200)]
    outputs, baseline = ([spoiled(gold) for gold in golds] for _ in "ab")
    doubled = "ت\u0651\u064e"  # In the other order, the benchmark does not see the shadda.
    stems = [doubled + "ابَ", doubled + "ا", doubled, "تَابَ", "ابْنَ"]
    for start in itertools.product(dict.fromkeys(particles), dict.fromkeys(articles)):
        golds.append(" ".join("".join(start) + stem for stem in stems))
        outputs.append(re.sub("([الوي])", "\\1\u064f", golds[-1]))
        baseline.append(golds[-1])
    ours = hold_against_the_oracles(tmp_path, golds, outputs, baseline)
    assert 200 < ours["vs"]["sadeed_der"]["n"] < 290 and ours["sadeed_der"] > 5


@pytest.mark.parametrize(
    ("shared", "published"),
    [(KHMER, {"cer": 44.0262, "exact_match": 42.2346}), (ARABIC, {"der": 30.16})],
    ids=["khmer", "arabic"],
)
@pytest.mark.slow
def test_the_trained_models(shared, published, tmp_path):
    if not shared.is_dir():
        pytest.skip("the trained checkpoints are not beside this checkout")
    pairs = json_lines((shared / "test.jsonl").read_text())
    zips = export(shared / "checkpoint", tmp_path, precisions=["fp32", "int8"])
    cap = ["--max-len", 512 if shared == ARABIC else 256]
    fp32, int8 = scores(*zips.values(), "--test-data", shared / "test.jsonl", "--raw", *cap)
    assert {key: fp32[key] for key in published} == pytest.approx(published, abs=5e-3)
    exact, rounded = (
        [row["output"] for row in translate(path, [pair["input"] for pair in pairs], *cap)]
        for path in zips.values()
    )
    checked = hold_against_the_oracles(tmp_path, [pair["target"] for pair in pairs], rounded, exact)
    for key in [*checked["conventions"], "units"]:
        assert int8[key] == checked[key]
    assert int8["vs"] == checked["vs"] | {"name": str(zips["fp32"])}


def test_phonemes_are_split_at_spaces_if_the_gold_is_written_so(tmp_path):
    (spaced,) = scores(*saved(tmp_path, ["k æ t", "tʃ ɪ p s", "aɪ"], ["k ɑ t", "ʃ ɪ p s", "eɪ"]))
    assert spaced["per"] == pytest.approx(100 * (1 / 3 + 1 / 4 + 1) / 3, abs=1e-4)
    (joined,) = scores(*saved(tmp_path, ["kæt", "aɪ", "ə kæt"], ["kɑt", "eɪ", "ə kɑt"]))
    assert joined["per"] == pytest.approx(100 * (1 / 3 + 1 / 2 + 1 / 5) / 3, abs=1e-4)
    assert [row["units"]["per"] for row in (spaced, joined)] == [
        "phonemes split at spaces",
        "code points",
    ]
    assert "sadeed_der" not in joined


def test_words_of_a_sentence_are_no_phonemes(tmp_path):
    flags = saved(tmp_path, ["ʃalom olam", "boker tova"], ["ʃalom ulam", "boker tova"])
    assert scores(*flags)[0]["per"] == 5
    assert scores(*flags, "--phonemes", "spaces")[0]["per"] == 25
    flags = saved(tmp_path, ["a b"], ["a c"])
    assert scores(*flags)[0]["per"] == 50
    assert scores(*flags, "--phonemes", "characters")[0]["per"] == 33.3333


def test_the_best_of_several_answers_counts(tmp_path):
    flags = saved(tmp_path, ["color/colour", "ab/abcd"], ["colour", "abc"])
    (result,) = scores(*flags, "--target-separator", "/")
    assert (result["cer"], result["exact_match"]) == (12.5, 50)


def test_a_zip_is_decoded_as_run_does_and_cut_outputs_count(example, tmp_path):
    flags = ["--max-len", 7, "--beam", 2, "--normalize", "nfd"]
    imf(
        "run",
        example["int8"],
        "--input",
        TEST_DATA,
        "--json",
        "--out",
        tmp_path / "p.jsonl",
        *flags,
    )
    both = [example["int8"], "--predictions", tmp_path / "p.jsonl", "--limit", 50]
    run, kept = scores(*both, "--test-data", TEST_DATA, *flags)
    assert run["cer"] == kept["cer"] > 10 and kept["vs"]["cer"]["ci95"] == [0, 0]
    assert f"{run['capped_rows']} of 50 outputs were cut by the length cap" in run["warnings"][0]


def test_limits_set_the_exit_status(tmp_path):
    flags = saved(tmp_path, ["abcd", "ef"], ["abcx", "ef"])
    assert scores(*flags, "--cer-max", 12.5, "--exact-match-min", 50, "--der-max", 17)[0]["passed"]
    for limit, said in [
        (
            ["--cer-max", 12.5, "--convention", "corpus-level"],
            "16.6667 % (corpus-level), over --cer-max 12.5",
        ),
        (["--wer-max", 49], "wer is 50.0000"),
        (["--per-max", 12], "per is 12.5000"),
        (["--der-max", 16], "der is 16.6667"),
        (["--exact-match-min", 51], "under --exact-match-min 51"),
        (["--sadeed-der-max", 99], "cannot be met"),
    ]:
        assert said in refusal("eval", *flags, *limit)
    for bad in ["nan", "-1", "5%", "2,5", ""]:
        assert "percentage" in refusal("eval", *flags, f"--cer-max={bad}", status=2)


def test_a_sadeed_limit_is_not_met_by_losing_most_rows(tmp_path):
    word = "كَتَبَ"
    assert scores(*saved(tmp_path, [word] * 4, [word, word, "", "x"]), "--sadeed-der-max", 1)
    flags = saved(tmp_path, [word] * 4, [word, "", "", "x"])
    assert "3 outputs lack the letters" in refusal("eval", *flags, "--sadeed-der-max", 1)


def test_predictions_as_people_save_them(tmp_path):
    pairs = [("один", "odin"), ("два", "dva"), ("три", "t,ri"), ("ноль", "")]
    outputs = ["odin", "", "t,ri", ""]
    rows = [(text, output) for (text, _), output in zip(pairs, outputs, strict=True)]
    data = ["--test-data", write_jsonl(tmp_path / "gold.jsonl", pairs)]
    (tmp_path / "a.txt").write_text("\r\n".join(outputs) + "\r\n\r\n", "utf-16", newline="")
    (tmp_path / "b.tsv").write_text("".join(f"{text}\t{output}\n" for text, output in rows))
    write_jsonl(tmp_path / "c.jsonl", [{"idx": 1, "src": a, "student": b} for a, b in rows])
    write_jsonl(tmp_path / "d.jsonl", rows)
    for name, heading, encoding in [
        ("e.csv", "Prediction", "utf-8-sig"),
        ("f.csv", "mine", "cp1251"),
    ]:
        with (tmp_path / name).open("w", encoding=encoding, newline="") as file:
            csv.writer(file).writerows([("input", heading), *rows])
    own = {"f.csv": ["--prediction-column", "mine", "--prediction-encoding", "cp1251"]}
    for name in ["a.txt", "b.tsv", "c.jsonl", "d.jsonl", "e.csv", "f.csv"]:
        (result,) = scores(*data, "--predictions", tmp_path / name, *own.get(name, []))
        assert (result["cer"], result["exact_match"]) == (25, 75)
    assert "--prediction-encoding" in refusal("eval", *data, "--predictions", tmp_path / "f.csv")
    assert "--prediction-column" in refusal(
        "eval", *data, "--predictions", write_jsonl(tmp_path / "g.jsonl", [{"y": ""}])
    )
    assert "has 3 predictions" in refusal("eval", *data, "--predictions", "-", stdin="a\nb\nc\n")
    error = refusal("eval", *data, "--predictions", write_jsonl(tmp_path / "h.jsonl", rows[::-1]))
    assert "line 1: answers 'ноль', where the test data has 'один'" in error
    assert "--predictions" in refusal("eval", *data, status=2)


def test_the_gold_is_never_scored_against_itself(tmp_path):
    both = write_jsonl(tmp_path / "both.jsonl", [{"input": "a", "output": "b", "prediction": "c"}])
    flags = ["--predictions", both, "--test-data", both, "--target-column", "output"]
    assert scores(*flags, "--prediction-column", "prediction")[0]["cer"] == 100
    assert "the gold itself" in refusal("eval", *flags, "--prediction-column", "output", status=2)


def test_differences_that_nobody_sees_count_only_raw(tmp_path):
    flags = saved(tmp_path, ["\u00e9", "a", " c", "d "], ["e\u0301", "b", "c", "d"])
    (result,), (raw,) = scores(*flags), scores(*flags, "--raw")
    assert (result["exact_match"], result["cer"], result["warnings"]) == (75, 25, [])
    assert raw["exact_match"] == 0


def test_the_report_ranks_confusions_and_rows_and_keeps_text_as_text(tmp_path):
    golds = ["cat", "cab", "<b>dog</b>", "fine", "ca"]
    flags = saved(tmp_path, golds, ["kat", "kab", "<b>do</b>", "fine", "<script>"])
    imf("eval", *flags, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "<script" not in page and "<b>do" not in page
    confusions, worst = page.split("Commonest confusions")[1].split("Worst rows")
    rows = [re.sub("<[^>]*>", " ", row).split() for row in confusions.split("<tr>")[2:]]
    assert (
        rows[0] == ["2", "c", "U+0063", "k", "U+006B"] and ["1", "g", "U+0067", "nothing"] in rows
    )
    assert re.findall(r'"Line">(\d)</th>', worst) == ["5", "1", "2", "3"]
