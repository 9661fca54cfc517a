"""Files as people save them: each is read as its owner means it, or the message says what to do."""

import bz2
import gzip
import json
import lzma

import pytest
import yaml
from support import EXAMPLE, imf, json_lines, metadata_of, refusal, write_jsonl

PAIRS = json_lines((EXAMPLE / "test.jsonl").read_text())
BOM = "\ufeff"


@pytest.fixture
def read(example, tmp_path):
    """The inputs that `run` finds in a file, and what it says of it."""

    def read(name, content, *flags, status=0):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        flags = ["--input", name, "--json", "--raw", *flags]
        done = imf("run", example["int8"], *flags, status=status, cwd=tmp_path)
        return [row["input"] for row in json_lines(done.stdout)], done.stderr

    return read


# A name, its content, the inputs, and what is said; then flags, and the inputs that they give.
DOUBTFUL = [
    ("a.csv", "дом\nсад\n\ntext\nлес\n", ["дом", "сад", "text", "лес"], ["line 1 is read as data"],
     ["--no-header"], ["дом", "сад", "text", "лес"]),
    ("a.csv", "Слова\n\ntext\nлес\n", ["лес"], ["line 1 is", "title", "line 3 is taken as the header"],
     ["--no-header"], ["Слова", "text", "лес"]),
    ("a.tsv", "text\tт е к с т\ntexts\tт е к с т ы\n", ["texts"], ["line 1 is taken as the header"],
     ["--no-header"], ["text", "texts"]),
    ("a.tsv", "gold\tг о л д\ngoat\tг о т\n", ["gold", "goat"], ["line 1 is read as data"],
     ["--no-header"], ["gold", "goat"]),
    ("a.tsv", "дом\tdom\nsource\ttarget\nлес\tles\n", ["лес"], ["line 1 is", "title"],
     ["--no-header"], ["дом", "source", "лес"]),
    ("a.tsv", "# дом\nлес\tles\nда\tda\n", ["лес", "да"], ["line 1 is", "title"],
     ["--no-header", "--separator", "tab"], ["# дом", "лес", "да"]),
    ("a.tsv", "ну, да\nой, нет\nлес\n", ["ну, да", "ой, нет", "лес"], ["line 1 is read as data"],
     ["--no-header"], ["ну, да", "ой, нет", "лес"]),
    ("a.tsv", "ну, да\nой, нет\n", ["ну", "ой"], ["split at commas"],
     ["--format", "lines"], ["ну, да", "ой, нет"]),
    ("a.csv", "ну, да;nu\r\nой, нет;oy\r\n", ["ну", "ой"], ["split at commas", "semicolons"],
     ["--separator", ";", "--no-header"], ["ну, да", "ой, нет"]),
    ("a.tsv", 'text\n"дом\nсад\nлес"\nмир\n', ["дом\nсад\nлес", "мир"], ["lines 2 to 4"],
     ["--no-quotes", "--input-column", "text"], ['"дом', "сад", 'лес"', "мир"]),
    ("a.tsv", 'input\ttarget\n"дом\tdom\nсад"\tsad\n', ['"дом', 'сад"'], ["lines 2 to 3"],
     ["--no-quotes"], ['"дом', 'сад"']),
    ("a.tsv", 'input\ttarget\n"дом"\tdom\n', ["дом"], ["line 2: quotes"],
     ["--no-quotes"], ['"дом"']),
    ("a.csv", 'input,target\nдом,"dom\nсад,sad"\n', ["дом"], ["lines 2 to 3"], ["--no-quotes"], ["дом", "сад"]),
    ("a.csv", "да\nнет\nно\n\nну; да\nой; нет\n", ["да", "нет", "но", "ну; да", "ой; нет"], ["one column"],
     ["--no-header"], ["да", "нет", "но", "ну; да", "ой; нет"]),
    ("a.csv", "input,target,note\nну, да,nu,\n", ["ну"], ["line 2 has more separators"],
     ["--format", "lines"], ["input,target,note", "ну, да,nu,"]),
    ("a.csv", "text,source,target\nдом,atlas,dom\n", ["atlas"], ["from 'source', and not from 'text'"],
     ["--input-column", "text"], ["дом"]),
    ("a.jsonl", '{"text":"дом"}\n{"text":"сад","source":"atlas"}', ["дом", "atlas"],
     ["line 2", "from 'source', and not from 'text'"], ["--input-column", "text"], ["дом", "сад"]),
    ("a.jsonl", '{"spelling":"дом","text":"dom","seconds":1}', ["dom"],
     ["from 'text', and not from 'spelling';"], ["--input-column", "spelling"], ["дом"]),
    ("a.jsonl", '{"input":"дом","Input":"сад"}', ["сад"], ["and not from 'input'"],
     ["--input-column", "input"], ["дом"]),
    ("a.jsonl", '{"input":"да нет","words":[{"text":"да"},{"text":"нет"}]}', ["да нет"],
     ["'words' holds a list"], ["--input-column", "words.text"], ["да", "нет"]),
    ("a.jsonl", '["дом"]\n["сад","sad","7"]', ["дом", "сад"], ["line 2: has 3 items"],
     ["--input-column", 1], ["дом", "сад"]),
    ("a.txt", "input\ttarget\r\nдом\tdom\r\n".encode("utf-16"), ["input\ttarget", "дом\tdom"],
     ["line 1 holds a tab"], ["--format", "table"], ["дом"]),
    ("a.txt", "input;target\nдом;dom\n", ["input;target", "дом;dom"], ["header"],
     ["--format", "table"], ["дом"]),
    ("a.txt", '{"input": "дом"}\n', ['{"input": "дом"}'], ["looks like JSON"],
     ["--format", "json"], ["дом"]),
]  # fmt: skip


@pytest.mark.parametrize(("name", "content", "inputs", "said", "flags", "settled"), DOUBTFUL)
def test_a_guess_is_noted_with_the_flag_that_settles_it(
    read, name, content, inputs, said, flags, settled
):
    found, warnings = read(name, content)
    assert found == inputs
    for words in [f"warning: {name}: ", *said, flags[0]]:
        assert words in warnings
    found, warnings = read(name, content, *flags)
    assert (found, name in warnings) == (settled, False)


POINTED = "\u05e9\u05c1\u05b8\u05dc\u05d5\u05b9\u05dd"
NESTED = '{"pair":{"ru":"дом","en":"dom"}}'
WRAPPED = '{"source":"atlas","rows":[\n{"input":"дом"},\n{"input":"сад"}]}'


@pytest.mark.parametrize(
    ("name", "content", "said", "flags", "inputs"),
    [
        ("a.jsonl", NESTED, "'pair.ru', 'pair.en'", ["--input-column", "pair.ru"], ["дом"]),
        ("a.json", WRAPPED, "--input-column rows", ["--input-column", "rows"], ["дом", "сад"]),
        ("a.json", '{"all":[{"w":"дом"}]}', "'all.w'", ["--input-column", "all.w"], ["дом"]),
        ("a.jsonl", '{"w":["да","нет"]}', "'w'", ["--input-column", "w.2"], ["нет"]),
        ("a.jsonl", '{"a":{"b":"x"},"a.b":"да"}', "'a.b'", ["--input-column", "a.b"], ["да"]),
        ("a.csv", "input;target\nдом;dom".encode("cp1251"), "line 2 is not UTF-8",
         ["--encoding", "cp1251"], ["дом"]),
        ("a.txt", "東京\n大阪".encode("shift_jis"), "line 1 is not UTF-8",
         ["--encoding", "shift_jis"], ["東京", "大阪"]),
        ("a.txt", POINTED.encode("cp1255"), "not UTF-8", ["--encoding", "cp1255"], [POINTED]),
        ("a.jsonl", '"東\\n京"'.encode("sjis"), "not UTF-8", ["--encoding", "sjis"], ["東\n京"]),
        ("a.txt", "дом".encode("utf-16-le"), "UTF-16LE", ["--encoding", "UTF-16LE"], ["дом"]),
        ("a.txt", "дом".encode("utf-16-be"), "UTF-16BE", ["--encoding", "UTF-16BE"], ["дом"]),
        ("a.txt", "dom".encode("utf-16-le"), "UTF-16LE", ["--encoding", "utf-16"], ["dom"]),
        ("a.csv", 'input\n"да" и нет\n', "line 2: a quote", ["--no-quotes"], ['"да" и нет']),
        ("a.csv", "input\nну, да\n", "line 2: has 2 cells", ["--separator", "tab"], ["ну, да"]),
    ],
)  # fmt: skip
def test_a_refusal_names_the_flag_that_settles_it(read, name, content, said, flags, inputs):
    _, error = read(name, content, status=1)
    assert f"error: {name}: " in error and said in error and flags[0] in error
    assert read(name, content, *flags)[0] == inputs


@pytest.mark.parametrize(
    ("name", "content", "flags", "inputs"),
    [
        ("a.csv", "id,name,land\n1,дом,RU\n2,,RU\n3,сад,\n", ["--input-column", "name"], ["дом", "", "сад"]),
        ("a.csv", 'name\nдом\n""\nсад\n', ["--input-column", "name"], ["дом", "", "сад"]),
        ("a.csv", "input,target,\nдом,dom,check this\n", [], ["дом"]),
        ("a.tsv", '"input"\t"target"\n"дом"\t"dom"\n', [], ["дом"]),
        ("a.jsonl", '{"input":"дом"}\n{"input":null}\n', [], ["дом", ""]),
        ("a.jsonl", f'{BOM}"дом"\r\n{BOM}"сад"\r\n', [], ["дом", "сад"]),
        ("a.txt", f"{BOM}дом\n{BOM}сад\n{BOM}", [], ["дом", "сад"]),
        ("a.txt", "дом\rсад\r".encode("utf-16-le"), [], ["дом", "сад"]),
        ("a.txt", "ab\t1\t2", ["--format", "lines"], ["ab\t1\t2"]),
        ("a.txt", "дом\nсад\n".encode("utf-32"), [], ["дом", "сад"]),
        ("a.txt", f"{BOM}дом\n", ["--encoding", "cp1251"], ["дом"]),
    ],
)  # fmt: skip
def test_a_clear_file_is_read_without_a_word(read, name, content, flags, inputs):
    assert read(name, content, *flags) == (inputs, "")


def test_a_name_that_may_lead_astray(read):
    for name, content, column, inputs, note in [
        ("a.jsonl", '{"w":["да","нет"]}\n{"w":[]}', "w", ["да", "нет"], "line 2: the list"),
        ("a.jsonl", '{"w":["да","нет"]}', "w", ["да", "нет"], "as in w.1"),
        ("a.jsonl", '["1","да"]', "w", ["1"], "no names"),
        ("a.csv", "w, v;w;x\nа, б;да;1\n", "w", ["а"], "semicolons"),
    ]:
        found, said = read(name, content, "--input-column", column)
        assert found == inputs and note in said
    for content, column in [('[["1","да","x"]]', "w"), ('{"all":[["1","да"]]}', "all.w")]:
        assert "no names" in read("a.json", content, "--input-column", column, status=1)[1]


def test_spaces_around_an_input_stay_and_are_noted_where_a_model_reads_them(read):
    for name, content in [("a.txt", "да\nнет \n"), ("a.csv", "input,target\nнет ,net\n")]:
        inputs, said = read(name, content)
        assert inputs[-1] == "нет " and "line 2: a space" in said


def test_joined_files(read):
    for header in ["input,target", "input"]:
        inputs, said = read("a.csv", f"{BOM}{header}\nдом\n{BOM}{header.title()}\nсад\n")
        assert inputs == ["дом", "сад"] and "line 3 repeats the header" in said
    _, error = read("a.csv", "input,target\nдом,dom\ntarget,input\nsad,сад\n", status=1)
    assert "line 3: a second header" in error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"a\n", mtime=0), "compressed with gzip"),
        (bz2.compress(b"a\n"), "compressed with bzip2"),
        (lzma.compress(b"a\n"), "compressed with xz"),
        (bytes.fromhex("d0cf11e0a1b11ae1") + bytes(64), "xls"),
        (b"ok\na\0b\n", "line 2 holds a NUL"),
    ],
)
def test_what_is_not_text_is_named(read, content, cause):
    _, error = read("a.txt", content, status=1)
    assert cause in error and "as UTF-8" not in error


def test_a_wrong_encoding_shows(read):
    assert "looks like UTF-8" in read("a.txt", "дом\n", "--encoding", "cp1251")[1]
    assert (
        "line 2 is not cp1251" in read("a.txt", b"a\n\x98\n", "--encoding", "cp1251", status=1)[1]
    )
    for name in ["klingon", "cp1251//IGNORE"]:
        assert "unknown --encoding" in read("a.txt", "a", "--encoding", name, status=2)[1]


def test_notes_do_not_grow_with_the_file(read):
    inputs, said = read("a.tsv", "input\ttarget\n" + '"да\nнет"\tx\n' * 50)
    assert len(inputs) == 50 and said.count("warning") == 10 and "not listed" in said


def test_every_file_that_is_named_is_read(example, tmp_path):
    (tmp_path / "a.csv").write_text("target,input\ndom,дом\n")
    write_jsonl(tmp_path / "b.jsonl", ["сад", "лес"])
    done = imf("run", example["int8"], "--input", "a.csv", "--input", "b.jsonl", cwd=tmp_path)
    assert done.stdout == "dom\nsad\nles\n"
    flags = ["--inputs", "a.csv", "--inputs", "b.jsonl", "--out"]
    done = imf("golden", example["int8"], *flags, "-", cwd=tmp_path)
    assert [row["output"] for row in json_lines(done.stdout)] == ["dom", "sad", "les"]
    refusal("golden", example["int8"], *flags, "b.jsonl", cwd=tmp_path, status=2)


def gate(example, *flags):
    """Too few rows to pass, so the zip is left as it is."""
    flags = ["--checkpoint", EXAMPLE / "checkpoint", "--json", *flags]
    return json.loads(imf("parity", example["fp32"], *flags, status=1).stdout)


def test_the_best_of_several_answers_counts(example, tmp_path):
    (tmp_path / "a.tsv").write_text("мир\tmyr, mir\nдом\tdum,dooom\n")
    write_jsonl(tmp_path / "a.jsonl", [["мир", ["myr", "mir"]], ["дом", "dum,dooom"]])
    for name in ["a.tsv", "a.jsonl"]:
        result = gate(example, "--test-data", tmp_path / name, "--target-separator", ",")
        assert result["cer_reference"] == result["cer_onnx"] == round(100 * (0 + 1 / 3) / 2, 4)
    assert gate(example, "--test-data", tmp_path / "a.tsv")["cer_reference"] > 60


def test_in_test_data_an_empty_cell_is_an_error_and_a_lone_item_is_noted(example, tmp_path):
    (tmp_path / "a.csv").write_text("input,target\nмир,mir\n,dom\n")
    flags = ["--checkpoint", EXAMPLE / "checkpoint", "--test-data", tmp_path / "a.csv"]
    assert "line 3: the input" in refusal("parity", example["fp32"], *flags)
    data = write_jsonl(tmp_path / "a.jsonl", [["мир", "mir", "x"], ["дом"]])
    result = gate(example, "--test-data", data)
    assert (result["samples"], result["cer_reference"]) == (2, 50)
    assert "line 2: has one item" in " ".join(result["warnings"])


def test_a_registry_takes_the_same_options(tmp_path):
    rows = [{"w": {"ru": p["input"], "en": f"?|{p['target']}"}} for p in PAIRS]
    for name, part in [("a", rows[:300]), ("b", rows[300:])]:
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in part)
        (tmp_path / name).write_bytes(text.encode("gb18030"))
    model = {
        "checkpoint": str(EXAMPLE / "checkpoint"),
        "metadata": "m.yaml",
        "precisions": ["fp32"],
        "test_data": ["a", "b"],
        "format": "json",
        "input_column": "w.ru",
        "target_column": "w.en",
        "target_separator": "|",
    }
    (tmp_path / "m.yaml").write_text("id: m-1.0\nlicense: MIT\n")

    def build(status):
        (tmp_path / "r.yaml").write_text(yaml.safe_dump({"models": {"m": model}}))
        return imf("build", tmp_path / "r.yaml", "--out", tmp_path, status=status)

    assert "name its encoding with 'encoding:'" in build(1).stderr
    model["encoding"] = "gb18030"
    build(0)
    metadata = metadata_of(tmp_path / "m/m-1.0-fp32.zip")
    (metric,) = metadata["metrics"]
    assert (metadata["parity"]["samples"], metric["value"]) == (len(PAIRS), 0)
    assert "closest" in metric["protocol"]
