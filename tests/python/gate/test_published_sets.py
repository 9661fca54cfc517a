"""Test sets in the forms in which they are published."""

import json
import re

import pytest
import yaml
from support import EXAMPLE, ROOT, answers, export, imf, json_lines, metadata_of, refusal

PAIRS = json_lines((EXAMPLE / "test.jsonl").read_text())
PLANE = ROOT / "examples/arab-plane"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, lines):
    with open(name, "w", encoding="utf-8") as file:  # noqa: PTH123
        file.writelines(line + "\n" for line in lines)
    return name


def scored(*arguments):
    return json.loads(imf("eval", *arguments, "--json").stdout)


def test_a_diacritizer_gets_gold_alone_without_its_marks(tmp_path):
    flags = ["--base", PLANE / "backbone", "--id", "m-1.0"]
    model = export(PLANE / "model.pt", tmp_path, *flags)["fp32"]
    golds = [row["target"] for row in json_lines((PLANE / "test.jsonl").read_text())[:30]]
    golds[0] = golds[0].replace("\u064e", "\u064f")
    pairs = put("pairs.tsv", [re.sub("[\u064b-\u0652]", "", gold) + "\t" + gold for gold in golds])
    expected = scored(model, "--test-data", pairs)
    assert 0 < expected["tashkeela_der"] < 10
    for name, lines in [
        ("gold.txt", [*golds, ""]),
        ("gold.csv", ["text", *(f'"{gold}"' for gold in golds)]),
        ("gold.jsonl", [json.dumps({"id": "a", "text": gold}) for gold in golds]),
    ]:
        assert scored(model, "--test-data", put(name, lines)) == expected


def test_gold_alone_is_refused_for_a_transliterator(example):
    data = ["--test-data", put("gold.txt", ["café", "mir"])]
    assert "--inputs" in refusal("eval", example["fp32"], *data)
    assert "--inputs" in refusal(
        "parity", example["fp32"], "--checkpoint", EXAMPLE / "checkpoint", *data
    )
    assert scored("--predictions", put("mine.txt", ["cafe", "mir"]), *data)["exact_match"] == 50


def test_gold_alone_is_never_split_on_a_guess():
    for lines in [
        ["Zażółć to", "Łódź ma", "Kraków to miasto"],
        ["Người dân ở đây rất thân", "Chúng tôi đi học"],
        ["nu, da", "oy, net", "mir"],
    ]:
        gold = put("gold.txt", lines)
        assert scored("--predictions", gold, "--test-data", gold)["exact_match"] == 100
    mine = ["--predictions", put("mine.txt", ["Moskva", "dom"]), "--test-data"]
    pairs = put("pairs.txt", ["Москва Moskva", "дом dom"])
    assert "--format dict" in refusal("eval", *mine, pairs)
    assert scored(*mine, pairs, "--format", "dict")["exact_match"] == 100
    numbered = put("gold.tsv", ["1\tMoskva", "2\tdom"])
    assert "--target-column" in refusal("eval", *mine, numbered)
    assert scored(*mine, numbered, "--target-column", 2)["exact_match"] == 100


def test_the_gate_takes_gold_alone_for_a_diacritizer_of_any_script(tmp_path):
    path = export(EXAMPLE / "checkpoint", tmp_path, "--task", "diacritization")["fp32"]
    flags = ["--checkpoint", EXAMPLE / "checkpoint", "--test-data", put("vi.txt", ["Hà Nội"])]
    assert json.loads(imf("parity", path, *flags, "--json", status=1).stdout)["samples"] == 1


def test_saved_outputs_may_follow_their_inputs():
    data = [
        "--test-data",
        put("a.tsv", ["мир\tm i r", "дом\td o m", "сад\ts a t"]),
        "--predictions",
    ]
    for separator in ",\t ":
        lines = [f"мир{separator}m i r", "дом", f"сад{separator}s a t"]
        assert scored(*data, put("mine.txt", lines))["exact_match"] == 66.6667
    swapped = put("mine.tsv", ["m i r\tмир", "d o m\tдом", "s a t\tсад"])
    assert "--prediction-column" in refusal("eval", *data, swapped)
    assert scored(*data, swapped, "--prediction-column", 1)["exact_match"] == 100


def test_two_parallel_files_are_paired_line_by_line(example):
    gold = ["--test-data", put("test.tgt", ["mir, dom", "Moskwa", "sad"])]
    ours = scored(
        example["fp32"], *gold, "--inputs", put("test.src", ["мир, дом", "Москва", "сад"])
    )
    assert (ours["samples"], ours["exact_match"]) == (3, 66.6667)
    error = refusal("eval", example["fp32"], *gold, "--inputs", put("test.src", ["мир", "сад"]))
    assert "test.src: has 2 inputs, but test.tgt has 3 rows" in error


def test_a_registry_takes_parallel_files(tmp_path):
    model = {
        "checkpoint": str(EXAMPLE / "checkpoint"),
        "metadata": put("m.yaml", ["id: m-1.0", "license: MIT"]),
        "precisions": ["fp32"],
        "test_data": put("test.tgt", [pair["target"] for pair in PAIRS]),
        "inputs": put("test.src", [pair["input"] for pair in PAIRS]),
        "phonemes": "characters",
        "per_max": 0,
    }
    imf("build", put("r.yaml", [yaml.safe_dump({"models": {"m": model}})]), "--out", "out")
    assert metadata_of(tmp_path / "out/m/m-1.0-fp32.zip")["parity"]["samples"] == len(PAIRS)


def test_rows_with_one_input_are_one_item(example):
    rows = ["сад\tsat\t1", "лес\tles\t3", "сад\tsad\t4", "лес\tlyes\t1", "дом\tdohm\t2"]
    data = ["--test-data", put("variants.tsv", rows)]
    imf("run", example["fp32"], "--input", data[1], "--input-column", 1, "--out", "each.txt")
    for source in [
        [example["fp32"]],
        ["--predictions", "each.txt"],
        ["--predictions", put("distinct.txt", ["sad", "les", "dom"])],
    ]:
        ours = scored(*source, *data)
        assert (ours["samples"], ours["exact_match"]) == (3, 66.6667)
    assert scored(example["fp32"], *data, "--raw")["exact_match"] == 40
    by_row = ["--predictions", put("by-row.txt", ["sat", "les", "sad", "lyes", "dom"])]
    assert scored(*by_row, *data)["exact_match"] == 80
    assert "by-row.txt: has different outputs" in refusal("eval", example["fp32"], *by_row, *data)


def test_the_gates_limits_and_metrics_count_items(tmp_path):
    rows = [f"{pair['input']}\t{pair['target']}{end}" for pair in PAIRS for end in ["h", ""]]
    flags = ["--test-data", put("variants.tsv", rows), "--exact-match-min", 100, "--id", "m-1.0"]
    metadata = metadata_of(export(EXAMPLE / "checkpoint", tmp_path, *flags)["fp32"])
    (metric,) = metadata["metrics"]
    assert metric["value"] == 0 and f"{len(PAIRS)} test rows" in metric["protocol"]
    assert metadata["parity"]["samples"] == 2 * len(PAIRS)


def test_top_k_accuracy_counts_any_of_the_best_outputs(example):
    words = ["сад", "лес", "дом", "мир"]
    ranked = answers(example["fp32"], words, "--n-best", 3)
    golds = [row["n_best"][rank]["output"] for rank, row in enumerate(ranked[:3])] + ["none"]
    data = ["--test-data", put("a.tsv", map("\t".join, zip(words, golds, strict=True)))]
    ours = scored(example["fp32"], *data, "--n-best", 3)
    assert (ours["exact_match"], ours["n_best"], ours["top_k_accuracy"]) == (25, 3, 75)
    assert re.search(r"top_3 +75.0", imf("eval", example["fp32"], *data, "--n-best", 3).stdout)
    for form in [[], ["--json"]]:
        imf("run", example["fp32"], *words, "--n-best", 3, *form, "--out", "saved")
        assert scored("--predictions", "saved", *data, "--n-best", 2)["top_k_accuracy"] == 50
    assert scored("--predictions", "saved", *data)["exact_match"] == 25
    lists = [[one["output"] for one in row["n_best"]] for row in ranked]
    flags = [*data, "--n-best", 3, "--predictions"]
    assert scored(*flags, put("a.jsonl", map(json.dumps, lists)))["top_k_accuracy"] == 75
    numbered = put("b.tsv", ["\t".join([str(i), *own]) for i, own in enumerate(lists)])
    assert scored(*flags, numbered)["exact_match"] == 25
    refusal("eval", *flags, numbered, "--prediction-column", 2, status=2)
    printed = imf("run", example["fp32"], *words, "--n-best", 3).stdout.splitlines()
    for leads in ["1234", words]:
        for lines in [printed, map(json.dumps, lists)]:
            led = put("led.txt", map("\t".join, zip(leads, lines, strict=True)))
            assert scored(*flags, led)["top_k_accuracy"] == 75
    assert "one output in each row" in refusal("eval", *flags, put("a.csv", map(",".join, lists)))
    assert "same order" in refusal("eval", *flags, put("a.jsonl", map(json.dumps, ranked[::-1])))


def test_ranked_outputs_in_brackets_get_their_line_ends_back():
    data = put("a.jsonl", [json.dumps({"input": "[а\nб]", "target": "[a\nb]"})])
    saved = put("saved.txt", ["[a\\nb]\t-0.1\t[a\\np]\t-2.5"])
    assert scored("--test-data", data, "--predictions", saved, "--n-best", 2)["exact_match"] == 100


@pytest.mark.parametrize("name", ["words.dict", "cmudict-0.7b", "lexicon.txt"])
def test_a_pronouncing_dictionary(name):
    entries = [";;; Words", "READ  R IY1 D", "READ(2)  R EH1 D # past", "#SHARP SH AA1 R P"]
    mine = put("mine.txt", ["R EH1 D", "SH AA1 R B"])
    ours = scored("--test-data", put(name, entries), "--predictions", mine)
    assert (ours["samples"], ours["exact_match"], ours["per"]) == (2, 50, 12.5)
