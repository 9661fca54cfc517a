"""Files in and out: documents, lexicons, tags for each row, and saved answers."""

import csv
import json
import shutil

import oracle
import pytest
import transformers
from serving import serving
from support import (
    ENGINES,
    answers,
    encode,
    export,
    imf,
    json_lines,
    metadata_of,
    refusal,
    translate,
    write_jsonl,
)

# Each {} is a word for the model.
DOCUMENTS = {
    "doc.txt": "  {}, {}! C:\\new\\дом@дом.рф\n\n\t{} \n",
    "doc.srt": "1\n00:00:01,000 --> 00:00:02,000\n{{\\an8}}<i>{}</i> - {}\n\n2\n00:00:03,000 --> 00:00:04,000\n{}",
    "doc.md": "# {}\n\n- [{}](дом/сад.md) `дом`\n\n```\nдом\n```\n| **{}** |\t|\n",
    "doc.html": '<p title="дом"\n  lang="сад">{}&nbsp;{}</p>\n<!-- дом\nсад --><script>\n"дом"\n</script>{}\n',
}


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize(
    ("encoding", "mark", "line_end"),
    [
        ("utf-8", "", "\n"),
        ("utf-8", "\ufeff", "\r\n"),
        ("utf-16-be", "\ufeff", "\r"),
        ("cp1251", "", "\r\n"),
    ],
)
def test_a_document_changes_only_in_the_models_words(
    example, tmp_path, name, encoding, mark, line_end
):
    def saved(*words):
        return (mark + DOCUMENTS[name].format(*words).replace("\n", line_end)).encode(encoding)

    (tmp_path / name).write_bytes(saved("Москва", "столица", "России"))
    flags = ["--encoding", encoding] * (encoding == "cp1251")
    done = imf("run", example["int8"], "--input", name, "--out", "new", *flags, cwd=tmp_path)
    assert (tmp_path / "new").read_bytes() == saved("Moskva", "stolitsa", "Rossii")
    assert done.stderr == ""


def test_a_files_name_in_place_of_text_names_the_flag(example, tmp_path):
    for name in ["doc.txt", "мир"]:
        (tmp_path / name).write_text("дом")
    for name in ["doc.txt", "./мир"]:
        assert f"--input {name}" in refusal("run", example["int8"], name, status=2, cwd=tmp_path)
    assert imf("run", example["int8"], "мир", "дом.txt", cwd=tmp_path).stdout == "mir\ndom.txt\n"


@pytest.mark.parametrize(
    "texts", [["мир\nдом", "мир\\nдом", "да\\\r\nда\\n", "да\\\\"], ["мир\nдом", "да"]]
)
def test_saved_answers_score_as_the_model_does(example, tmp_path, texts):
    latin = str.maketrans("мирдоа", "mirdoa")
    data = write_jsonl(tmp_path / "pairs.jsonl", [[text, text.translate(latin)] for text in texts])
    imf("run", example["int8"], "--input", data, "--out", tmp_path / "saved.txt")
    done = imf(
        "eval",
        example["int8"],
        "--predictions",
        tmp_path / "saved.txt",
        "--test-data",
        data,
        "--json",
    )
    assert [row["exact_match"] for row in json_lines(done.stdout)] == [100, 100]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("words.tsv", "Москва\tMoscow\nМосква\tMoskau\n".encode()),
        ("words.csv", "\ufeffid;word;answer\r\n1;Москва;Moscow\r\n".encode()),
        ("words.csv", "ru, en\nМосква, Moscow\n".encode()),
        ("words.txt", "Москва\tMoscow\r\n".encode("utf-16")),
        (
            "words.jsonl",
            b'{"input": "\\u041c\\u043e\\u0441\\u043a\\u0432\\u0430", "target": "Moscow"}',
        ),
        ("words.json", '[["Москва", "Moscow"], ["да", "yes"]]'.encode()),
        ("words.json", '{\n "текст": "text",\n "Москва": "Moscow"\n}\n'.encode()),
        ("words.tsv", "слово\tword\nМосква\tMoscow\n".encode()),
    ],
)
def test_a_lexicon_in_any_form(example, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    done = imf(
        "run", example["int8"], "Москва, мир и Москва", "--lexicon", tmp_path / name, "--stats"
    )
    assert done.stdout == "Moscow, mir i Moscow\n"
    assert "the lexicon answered 2 words" in done.stderr and "warning" not in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "мир\tworld\nдом\n".encode(),
            "line 2: the target in column 2 is missing from 'дом'; give each",
        ),
        (
            "мир world\n".encode(),
            "line 1: the target in column 2 is missing from 'мир world'; give",
        ),
        ("мир\tworld\n".encode("cp1251"), "line 1 is not UTF-8 text; save the lexicon as UTF-8"),
        ('мир\tworld\nдом\t""\n'.encode(), "line 2: the word or its answer is empty; fill it in"),
        ("en,word\nworld,мир\n".encode(), "line 1, with 'en', 'word', could be a row or a header"),
        (b"", "holds no words"),
    ],
)
def test_a_malformed_lexicon_is_refused_with_its_line(example, tmp_path, content, cause):
    (tmp_path / "w.tsv").write_bytes(content)
    assert f"w.tsv: {cause}" in refusal(
        "run", example["int8"], "да", "--lexicon", tmp_path / "w.tsv"
    )


def test_a_diacritizers_lexicon_gives_marks_that_guide_the_model(plane, tmp_path):
    lexicon = write_jsonl(tmp_path / "w.jsonl", [["سنش", "سُنِشَ"]])
    (row,) = answers(plane["fp32"], ["سنش الجاقس"], "--lexicon", lexicon)
    assert row["output"] == answers(plane["fp32"], ["سُنِشَ الجاقس"])[0]["output"]
    assert [span["source"] for span in row["spans"]] == ["lexicon", "copy", "model"]
    refusal("run", plane["fp32"], "--lexicon", lexicon, "--out", lexicon, status=2)
    write_jsonl(lexicon, [["سنش", "سُنِشَ"], ["كتب", "kataba"]])
    assert "w.jsonl: line 2: " in refusal("run", plane["fp32"], "سنش", "--lexicon", lexicon)


def test_the_server_takes_a_lexicon_file_and_a_client_only_entries(example, tmp_path):
    lexicon = write_jsonl(tmp_path / "w.jsonl", [["мир", "world"]])
    job = {"model": "cyrl-grek-latn-1.0", "input": "мир и дом"}
    with serving(example["int8"], "--lexicon", lexicon) as server:
        assert server.infer(job)[1]["output"] == "world i dom"
        assert server.infer(job | {"lexicon": {"дом": "house"}})[1]["output"] == "mir i house"
        assert server.infer(job | {"input": "мир", "raw": True})[1]["output"] == "mir"
        for bad in [str(lexicon), {"дом": ""}, {"дом": 1}]:
            assert server.infer(job | {"lexicon": bad})[0] == 400


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.txt"])
def test_a_confidence_column_stands_beside_the_answers(example, tmp_path, name):
    texts = ["мир", "подъёмный"]
    content = {
        "a.csv": "id,input\n1,мир\n,\n2,подъёмный\n",
        "a.jsonl": '{"input": "мир"}\n"подъёмный"\n',
        "a.txt": "мир\n\nподъёмный\n",
    }
    (tmp_path / name).write_text(content[name])
    command = ["run", example["int8"], "--input", tmp_path / name, "--confidence-column", "sure"]
    lines = imf(*command, "--append-column", "latin").stdout.splitlines()
    if name == "a.jsonl":
        rows = list(map(json.loads, lines))
    else:
        form = (
            {"fieldnames": ["input", "latin", "sure"], "delimiter": "\t"} if name == "a.txt" else {}
        )
        rows = list(csv.DictReader(lines, **form))
        assert all(None not in row.values() for row in rows)
    assert [(row["latin"], float(row["sure"])) for row in rows if row["input"]] == [
        (row["output"], round(row["confidence"], 4)) for row in answers(example["int8"], texts)
    ]
    assert "--append-column" in refusal(*command, status=2)
    assert "another name" in refusal(*command, "--append-column", "sure", status=2)


@pytest.fixture(scope="module")
def tagged(tmp_path_factory):
    """A random model whose tags are added tokens, with its tokenizer and its zip."""
    folder = tmp_path_factory.mktemp("tagged")
    model, tokenizer = oracle.random_model(vocab_size=386), transformers.ByT5Tokenizer()
    tokenizer.add_tokens(["[lo]", transformers.AddedToken("[up]", rstrip=True)])
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer, export(folder, folder / "zips", "--id", "m-1.0")["fp32"]


@pytest.mark.parametrize("engine", ENGINES)
def test_an_added_token_is_fed_as_its_id(tagged, engine):
    model, tokenizer, path = tagged
    flags = ["--engine", engine, "--max-len", 6]
    for tag in ["[lo]", "[up] "]:
        expected = oracle.greedy(model, tokenizer(tag + "word").input_ids, 6)
        assert translate(path, ["word"], "--prefix", tag, *flags)[0]["tokens"] == expected
        as_bytes = oracle.greedy(model, encode(tag + "word"), 6)
        assert translate(path, [tag + "word"], *flags)[0]["tokens"] == as_bytes != expected
        (typed,) = answers(path, [tag + "word"], *flags)
        assert typed["log_prob"] == answers(path, ["word"], "--prefix", tag, *flags)[0]["log_prob"]


def test_each_row_may_have_its_own_tag(tagged, tmp_path):
    path = tagged[2]
    flags = ["--max-len", 6, "--prefix", "x"]
    expected = [
        answers(path, ["word"], *flags[:2], "--prefix", tag)[0] for tag in ["[lo]", "[up]", "x"]
    ]
    assert len({row["log_prob"] for row in expected}) == 3
    (tmp_path / "a.csv").write_text("Tag,input\n[lo],word\n[up],word\n,word\n")
    write_jsonl(
        tmp_path / "a.jsonl", [{"tag": tag, "input": "word"} for tag in ["[lo]", "[up]", None]]
    )
    for name in ["a.csv", "a.jsonl"]:
        command = ["run", path, "--input", tmp_path / name, "--json", *flags, "--prefix-column"]
        assert json_lines(imf(*command, "tag").stdout) == expected
        assert "--prefix-column" in refusal(*command, "language")
    with serving(path) as server:
        job = {"model": "m-1.0", "input": ["word"] * 3, "max_len": 6, "confidence": True}
        _, reply = server.infer(job | {"prefix": ["[lo]", "[up]", "x"]})
        assert reply["spans"] == [row["spans"] for row in expected]
        assert server.infer(job | {"prefix": ["[lo]"]})[0] == 400


def test_a_zip_that_is_exported_again_keeps_its_added_tokens(tagged, tmp_path):
    again = export(shutil.copy(tagged[2], tmp_path / "old.zip"), tmp_path / "new")["fp32"]
    assert metadata_of(again)["imf_export"]["added_tokens"] == [
        {"text": "[lo]", "id": 384},
        {"text": "[up]", "id": 385, "rstrip": True},
    ]
