"""The scores of the Tashkeela benchmark, and Arabic that differs only in how it is typed."""

import json
import random
import re

import pytest
from support import ROOT, imf, json_lines, refusal

PUBLISHED = ROOT.parent / "shared/tashkeela"
NAMES = ["tashkeela_der", "tashkeela_der_no_endings", "tashkeela_wer", "tashkeela_wer_no_endings"]
FATHA, DAMMA, KASRA, SHADDA, SUKUN = "\u064e\u064f\u0650\u0651\u0652"


@pytest.fixture
def score(tmp_path):
    def score(golds, outputs, *flags, run=imf):
        for name, lines in [("gold.txt", golds), ("outputs.txt", outputs)]:
            (tmp_path / name).write_text("".join(line + "\n" for line in lines))
        files = ["--test-data", "gold.txt", "--predictions", "outputs.txt"]
        done = run("eval", *files, "--json", *flags, cwd=tmp_path)
        return json.loads(done.stdout) if run is imf else done

    return score


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="the benchmark is not beside this checkout")
@pytest.mark.parametrize("system", ["mishkal", "farasa"])
def test_published_outputs_get_the_figures_of_the_benchmarks_script(system):
    files = ["--predictions", f"{system}.txt", "--test-data", "gold.txt"]
    (ours,) = json_lines(imf("eval", *files, "--json", cwd=PUBLISHED).stdout)
    expected = json.loads((PUBLISHED / "expected.json").read_text())[system]
    assert {name: round(ours[name], 2) for name in NAMES} == expected
    first = imf("eval", *files, cwd=PUBLISHED).stdout.splitlines()[1]
    assert first.split()[0] == "tashkeela_der"


@pytest.mark.parametrize("seed", range(5))
def test_planted_errors_are_counted_however_the_text_is_typed(score, seed):
    """The counts are kept while the texts are made, so nothing here parses Arabic."""
    rng = random.Random(seed)
    classes = ["", FATHA, DAMMA, KASRA, SUKUN, "\u064b", SHADDA, SHADDA + FATHA, SHADDA + "\u064d"]
    breaks = [" ", "  ", "، ", " (1) ", f" {FATHA}", ":", " abc "]
    golds, outputs, words = [], [], []
    for _ in range(40):
        golds.append("")
        outputs.append("")
        for _ in range(rng.randint(1, 8)):
            words.append([])
            for letter in rng.choices("بتكلمنءغفي", k=rng.randint(1, 5)):
                right = rng.choice(classes)
                written = rng.choice([right] * 4 + [rng.choice(classes)])
                words[-1].append(written != right)
                golds[-1] += letter + right[:: rng.choice([1, -1])]
                outputs[-1] += rng.choice([letter] * 9 + ["س"]) + written[:: rng.choice([1, -1])]
            golds[-1] += rng.choice(breaks)
            outputs[-1] += rng.choice(breaks)
    inner = [word[:-1] for word in words]
    expected = [100 * sum(map(sum, some)) / sum(map(len, some)) for some in (words, inner)]
    expected += [100 * sum(map(any, some)) / len(some) for some in (words, inner)]
    for flags in [[], ["--raw"]]:
        ours = score(golds, outputs, *flags)
        assert [ours[name] for name in NAMES] == pytest.approx(expected, abs=1e-4)
        assert "tashkeela_der" not in ours["rows_out_of_step"]


def test_a_space_shifts_only_the_positional_score_and_that_says_so(score):
    ours = score(["سَمِعَ : فَتَحَ خَالِدٌ بَابَهُ", "شَرِبَ"], ["سَمِعَ: فَتَحَ خَالِدٌ بَابَهُ", "شَرِبَ"])
    assert [ours[name] for name in NAMES] == [0, 0, 0, 0]
    assert ours["der"] > 50 and ours["rows_out_of_step"] == {"der": 1}
    assert "lost its place in 1 of 2 rows" in ours["units"]["der"]


def test_words_are_aligned_where_a_row_has_other_letters(score):
    gold = "سَمِعَ فَتَحَ شَرِبَ لَعِبَ"
    for output, expected in [
        ("سَمِعَ شَرِبَ لَعِبَ", [25, 25, 25, 25]),
        ("سَمِعَ فَتَحَتْ شَرِبَ لَعِبُ", [100 * 4 / 12, 25, 50, 25]),
        ("قَدْ سَمِعَ فَتَحَ شَرِبَ لَعِبَ", [100 * 2 / 14, 100 / 9, 20, 20]),
        ("-", [100, 100, 100, 100]),
    ]:
        ours = score([gold], [output])
        assert [ours[name] for name in NAMES] == pytest.approx(expected, abs=1e-4)
        assert "words aligned in 1 of 1 rows" in ours["units"]["tashkeela_wer"]


def test_the_order_of_a_shadda_and_its_vowel_counts_only_raw(score):
    gold = f"مَد{SHADDA}{FATHA} يَدَهُ"
    output = re.sub(f"({SHADDA})(.)", r"\2\1", gold)
    ours = score([gold], [output])
    assert [ours[name] for name in ["der", "cer", "sadeed_der", "exact_match"]] == [0, 0, 0, 100]
    assert score([gold], [output], "--raw")["der"] == round(100 / 6, 4)


def test_each_score_has_a_limit(score):
    texts = ["سَمِعَ شَرِبَ"], ["سُمِعَ شَرِبُ"]
    for name, value in zip(NAMES, [33.3333, 25, 100, 50], strict=True):
        flag = f"--{name}-max".replace("_", "-")
        assert score(*texts, flag, value)["passed"]
        assert f"{name} is {value}" in score(*texts, flag, value - 0.01, run=refusal)
    assert "cannot be met" in score(["a"], ["a"], "--tashkeela-der-max", 99, run=refusal)
