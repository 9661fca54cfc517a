"""Real text with no flags, on zips with and without a profile."""

import json
import random
import resource
import subprocess
import sys
import unicodedata

import oracle
import pytest
from planes import PLANE, export_plane
from serving import serving
from support import (
    ARABIC,
    ENGINES,
    EXAMPLE,
    IMF,
    KHMER,
    ROOT,
    answers,
    encode,
    export,
    imf,
    json_lines,
    refusal,
    run,
    translate,
    write_jsonl,
)

MIXED_ARABIC = [
    "قال ﻻ بأس",
    "ﻗﺎﻝ ﻻ ﺑﺄﺱ",
    "كـــتب",
    "مطار DXB",
    "في ٣ أيام",
    'قال "نعم"',
    "كتاب Python 3",
]


def outputs(path, texts, *flags):
    done = imf("run", path, "--json", *flags, "--", *texts)
    return [row["output"] for row in json_lines(done.stdout)]


def is_mark(character):
    return unicodedata.category(character) == "Mn"


def bare(text):
    return "".join(character for character in text if not is_mark(character))


def marked_characters(text):
    return {a for a, b in zip(text, text[1:], strict=False) if is_mark(b) and not is_mark(a)}


def is_arabic_letter(character):
    return unicodedata.name(character, "").startswith(("ARABIC LETTER", "ARABIC LIGATURE"))


@pytest.fixture(scope="module", params=["no profile", "Zyyy", "learned", "traced"])
def transliterator(request, tmp_path_factory):
    if request.param == "no profile":
        return request.getfixturevalue("example")["int8"]
    if request.param == "traced":
        return request.getfixturevalue("traced")["fp32"]
    flags = ["--test-data", EXAMPLE / "test.jsonl"] * (request.param == "learned")
    return export(EXAMPLE / "checkpoint", tmp_path_factory.mktemp("words"), *flags)["fp32"]


@pytest.fixture(scope="module")
def arabic(tmp_path_factory):
    if not ARABIC.is_dir():
        pytest.skip("the Arabic checkpoint is not beside this checkout")
    flags = ["--metadata", ARABIC / "metadata.yaml"]
    return export(ARABIC / "checkpoint", tmp_path_factory.mktemp("arabic"), *flags)["fp32"]


@pytest.fixture(
    scope="module", params=["seq2seq", "plane", "Zyyy plane", "traced plane", "trained"]
)
def diacritizer(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("marks")
    if request.param == "seq2seq":
        oracle.marking_model().save_pretrained(folder)
        flags = ["--task", "diacritization", "--source-script", "Arab"]
        return export(folder, folder / "zips", *flags)["fp32"]
    if request.param == "Zyyy plane":
        return export_plane(PLANE, folder)["fp32"]
    if request.param == "traced plane":
        return request.getfixturevalue("traced_planes")["older"]["fp32"]
    if request.param == "plane":
        return request.getfixturevalue("plane")["int8"]
    return request.getfixturevalue("arabic")


def test_each_word_is_answered_and_the_rest_copied(transliterator):
    cases = {
        "Москва — столица России.": "Moskva — stolitsa Rossii.",
        "В 1961 году": "V 1961 godu",
        "Привет!": "Privet!",
        "дом ": "dom ",
        unicodedata.normalize("NFD", "θάλασσα"): "thalassa",
        "мир\r\nдом и сад\n\n": "mir\r\ndom i sad\n\n",
        "мир, дом и сад. " * 400: "mir, dom i sad. " * 400,
    }
    assert outputs(transliterator, cases) == list(cases.values())


def test_raw_gives_what_pytorch_gives(example):
    text = "Москва — столица России."
    expected = oracle.greedy(oracle.load(EXAMPLE / "checkpoint"), encode(text), 256)
    assert translate(example["fp32"], [text])[0]["tokens"] == expected
    for flags in [["--unit", "word"], ["--lexicon", EXAMPLE / "test.jsonl"]]:
        assert "--raw" in refusal("run", example["fp32"], "a", "--raw", *flags, status=2)


def test_a_diacritizer_returns_every_character_and_marks_only_its_letters(diacritizer):
    copied = ["00:00:01,000 --> 00:00:02,000", "Hello world", "قَاْلَ"]
    texts = [*MIXED_ARABIC, "قال\r\nنعم\n", "سنش الجاقس على المهقوغ. " * 200]
    answered = outputs(diacritizer, texts + copied)
    assert [bare(output) for output in answered[: len(texts)]] == texts
    assert answered[len(texts) :] == copied
    marked = marked_characters("".join(answered))
    assert len(marked) > 10 and all(map(is_arabic_letter, marked))


def test_the_writers_marks_stay_and_only_a_shadda_leaves_room_for_a_vowel(plane):
    assert outputs(plane["fp32"], ["قَالَ", "سُنش", "مخبّق."]) == ["قَالَ", "سُنِشَ", "مُخَب\u0651\u0650قٌ."]


def test_taking_the_new_marks_off_gives_random_text_back(diacritizer):
    rng = random.Random(27)
    parts = [*" \n\t.,5٣😀aéـ<>`@\u064e\u0651\u0654\u200f", "قال", "كتب", "ﻻ", "ﷺ", "<b>", "שָׁם"]
    texts = ["".join(rng.choices(parts, k=rng.randint(1, 30))) for _ in range(150)]
    for text, output in zip(texts, outputs(diacritizer, texts), strict=True):
        rest, letter = list(text), ""
        for character in output:
            if rest[:1] == [character]:
                rest.pop(0)
                letter = letter if is_mark(character) else character
            else:
                assert is_mark(character) and is_arabic_letter(letter), text
        assert rest == [], text


def test_the_arabic_model_keeps_every_letter_and_cuts_nothing(arabic):
    pairs = json_lines((ARABIC / "test.jsonl").read_text())
    inputs = [pair["input"] for pair in pairs]
    paragraph = " ".join(inputs[:14])
    rows = answers(arabic, [*inputs, paragraph])
    assert [bare(row["output"]) for row in rows] == [*inputs, paragraph]
    assert len(paragraph) > 1000 and len(rows[-1]["output"]) > 1.5 * len(paragraph)
    assert not any(row["truncated"] for row in rows)
    assert outputs(arabic, ["قَالَ"]) == ["قَالَ"]
    scored = imf("eval", arabic, "--test-data", ARABIC / "test.jsonl", "--json")
    assert json.loads(scored.stdout)["der"] <= 6.4


def test_the_khmer_models_loops_are_stopped_and_its_lines_go_by_words(khmer):
    scored = imf("eval", khmer["int8"], "--test-data", KHMER / "test.jsonl", "--json")
    assert json.loads(scored.stdout)["cer"] <= 38
    done = imf("run", khmer["int8"], "--json", stdin="រោក\nពីណាពីណី\n")
    assert [(row["loops"], row["truncated"]) for row in json_lines(done.stdout)] == [
        (False, False),
        (True, False),
    ]
    assert "line 2: the model repeats itself" in done.stderr
    assert outputs(khmer["fp32"], ["ភាសា រោក សង់ផ្ទះ។"]) == ["pheasaea rok sangphteah។"]


@pytest.mark.parametrize("engine", ENGINES)
def test_confidence_is_the_least_probability_in_pytorch(example, engine):
    model = oracle.load(EXAMPLE / "checkpoint")
    (row,) = answers(example["fp32"], ["мир, 5 подъёмный"], "--engine", engine)
    assert [span["source"] for span in row["spans"]] == ["model", "copy", "model"]
    assert "".join(span["text"] for span in row["spans"]) == row["output"]
    for word, span in zip(["мир", "подъёмный"], row["spans"][::2], strict=True):
        tokens = encode(span["text"])
        logits = oracle.torch.tensor(oracle.logits(model, [encode(word)], [[0, *tokens[:-1]]]))
        least = logits[0].softmax(-1)[range(len(tokens)), tokens].min().item()
        assert span["confidence"] == pytest.approx(least, abs=1e-4)
    assert row["confidence"] == row["spans"][2]["confidence"] < 0.99


def test_a_plane_models_confidence_is_that_of_its_least_sure_class(plane):
    (one, sentence) = answers(plane["fp32"], ["ب", "سنش DXB قَاْلَ"])
    assert one["confidence"] == pytest.approx(oracle.np.exp(one["log_prob"]))
    assert [span["source"] for span in sentence["spans"]] == ["model", "copy"]


def test_text_in_none_of_the_scripts_is_copied_with_a_warning(example):
    done = imf("run", example["int8"], stdin="Hello\n\n海\n")
    assert done.stdout == "Hello\n\n海\n" and "right model" in done.stderr
    assert imf("run", example["int8"], stdin="Hello\nмир\n").stderr == ""


def test_all_four_front_ends_give_one_answer(venv, tmp_path):
    model = oracle.random_model()
    model.save_pretrained(tmp_path / "model")
    path = export(tmp_path / "model", tmp_path, "--id", "m-1.0")["fp32"]
    text = "One two, three.\r\n" + "word " * 900
    (row,) = json_lines(imf("run", path, "--json", text).stdout)
    with serving(path) as server:
        _, reply = server.infer({"model": "m-1.0", "input": text, "confidence": True})
    assert [reply[key] for key in ["output", "confidence", "spans"]] == [
        row[key] for key in ["output", "confidence", "spans"]
    ]
    script = "import imfkit, json, sys; print(json.dumps(imfkit.Model(sys.argv[1]).translate(sys.argv[2])))"
    assert json.loads(run(venv / "python", "-c", script, path, text).stdout) == row["output"]
    (tmp_path / "main.cpp").write_text(
        "#include <imf/model.hpp>\n#include <cstdio>\nint main(int, char** argv) {"
        'for (int id : imf::Model(argv[1]).translate(argv[2]).tokens) std::printf("%d ", id); }'
    )
    library = [f"-L{ROOT}/build/lib", "-limf", f"-Wl,-rpath,{ROOT}/build/lib"]
    compiler = ROOT / ".envs/build/bin/c++"
    run(compiler, "main.cpp", "-std=c++20", f"-I{ROOT}/runtime/include", *library, cwd=tmp_path)
    assert list(map(int, run(tmp_path / "a.out", path, text).stdout.split())) == row["tokens"]


def test_eval_scores_what_run_gives_and_says_how(example, tmp_path):
    data = write_jsonl(tmp_path / "pairs.jsonl", [["мир, дом!", "mir, dom!"]])
    usual, raw = (
        json.loads(imf("eval", example["int8"], "--test-data", data, "--json", *flags).stdout)
        for flags in [[], ["--raw", "--beam", 2]]
    )
    assert usual["cer"] == 0 < raw["cer"]
    assert "Cyrl+Grek" in usual["method"] and raw["method"] == "native engine; raw; beam 2"


def limited(*args):
    """Runs the program with a limit on CPU time that only quadratic work would reach."""
    cpu = lambda: resource.setrlimit(resource.RLIMIT_CPU, (30, 30))  # noqa: E731
    subprocess.run([IMF, *map(str, args)], check=True, capture_output=True, preexec_fn=cpu)


@pytest.mark.parametrize(
    "text",
    [
        "ب" + "\u064e" * 1_000_000,
        "д" + "\u0301\u0323" * 500_000,
        '<a b="' * 200_000 + "<",
        "a." * 500_000,
        "`" * 500_000 + "&" + "a" * 500_000,
        "a" + ">" * 1_000_000,
        "]: ,(" * 50_000 + "](<" * 250_000,
        "```\n" + "```a" * 250_000,
    ],
    ids=["marks", "alternating marks", "tags", "dots", "backticks", "quotes", "links", "fences"],
)
def test_odd_text_costs_no_more_than_its_length(example, plane, tmp_path, text):
    (tmp_path / "odd.txt").write_text(f"{text}\n")
    for path in [example["int8"], plane["int8"]]:
        limited("run", path, "--input", tmp_path / "odd.txt", "--normalize", "nfc")


def test_a_long_line_takes_a_few_times_its_size(example, tmp_path):
    def peak(text):
        (tmp_path / "line.txt").write_text(text)
        script = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], {}), 0)[2].ru_maxrss)"
        flags = ["--input", tmp_path / "line.txt", "--out", tmp_path / "out.txt", "--window", 5]
        done = run(
            sys.executable,
            "-S",
            "-c",
            script,
            IMF,
            "run",
            example["int8"],
            *flags,
            "--unit",
            "word",
        )
        return 1024 * int(done.stdout.split()[-1])

    assert peak("да " * 2_000_000) - peak("да") < 8 * 10_000_000
    assert (tmp_path / "out.txt").read_text() == "da"
