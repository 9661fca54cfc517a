"""Files as people save them: each is read as its owner means it, or the message says what to do."""

import bz2
import gzip
import json
import lzma
import resource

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


# A name, its content, and what the refusal shows; then the flag that it names, and its inputs.
AMBIGUOUS = [
    ("a.csv", "id,name,source\n1,дом,atlas\n", "'id', 'name', 'source'", ["--input-column", "name"], ["дом"]),
    ("a.csv", "text,source,target\nдом,atlas,dom\n", "'source' or 'text'", ["--input-column", "text"], ["дом"]),
    ("a.csv", "input,Input\nдом,сад\n", "'input' or 'Input'", ["--input-column", 2], ["сад"]),
    ("a.csv", "ru,en\nдом,dom\nсад,sad\n", "'ru', 'en'", ["--input-column", "ru"], ["дом", "сад"]),
    ("a.csv", "ru,en\nдом,dom\nсад,sad\n", "or a header", ["--no-header"], ["ru", "дом", "сад"]),
    ("a.csv", "word,ipa\nhouse,haus\n", "or a header", ["--input-column", "word"], ["house"]),
    ("a.csv", "كلمة,مشكول\nكتب,كَتَبَ\nذهب,ذَهَبَ\n", "or a header", ["--input-column", "كلمة"], ["كتب", "ذهب"]),
    ("a.csv", "r1,дом,dom\nr2,сад,sad\n", "'r2', 'сад', 'sad'", ["--input-column", 2], ["дом", "сад"]),
    ("a.csv", "city,spelled\nдом,dom\nBMW,BMW\n7,7\nсад,sad\n", "or a header", ["--input-column", "city"],
     ["дом", "BMW", "7", "сад"]),
    ("a.tsv", "дом\tdom\nsource\ttarget\nлес\tles\n", "'дом', 'dom'", ["--no-header"], ["дом", "source", "лес"]),
    ("a.tsv", "Слова\nдом\tdom\nлес\tles\n", "or a title", ["--no-header"], ["Слова", "дом", "лес"]),
    ("a.tsv", "ну, да\nой, нет\n", "or one text", ["--format", "lines"], ["ну, да", "ой, нет"]),
    ("a.csv", "ну, да;nu\r\nой, нет;oy\r\n", "'ой, нет', 'oy'", ["--separator", ";"], ["ну, да", "ой, нет"]),
    ("a.tsv", 'text\n"дом\nсад"\n', "these 2 lines", ["--no-quotes"], ['"дом', 'сад"']),
    ("a.tsv", 'text\n"дом\nсад"\n', "these 2 lines", ["--quotes"], ["дом\nсад"]),
    ("a.tsv", 'input\ttarget\n"дом"\tdom\nсад\tsad\n', "around 'дом'", ["--no-quotes"], ['"дом"', "сад"]),
    ("a.tsv", 'input\ttarget\n"дом"\tdom\nсад\tsad\n', "around 'дом'", ["--quotes"], ["дом", "сад"]),
    ("a.csv", 'input,target\nдом,"dom\nсад,sad"\n', "these 2 lines", ["--no-quotes"], ["дом", "сад"]),
    ("a.csv", "input,target,note\nну, да,nu,\n", "has 4 cells", ["--format", "lines"], ["input,target,note", "ну, да,nu,"]),
    ("a.jsonl", '{"text":"сад","source":"atlas"}', "'source' or 'text'", ["--input-column", "text"], ["сад"]),
    ("a.jsonl", '{"spelling":"дом","text":"dom","seconds":1}', "'text' or 'spelling'",
     ["--input-column", "spelling"], ["дом"]),
    ("a.jsonl", '{"input":"да нет","words":[{"text":"да"},{"text":"нет"}]}', "'words' holds a list",
     ["--input-column", "words.text"], ["да", "нет"]),
    ("a.jsonl", '["r1","сад","sad"]', "'r1', 'сад', 'sad'", ["--input-column", 2], ["сад"]),
    ("a.csv", "Номер;Слово\n1;дом\n2;сад\n", "'2', 'сад'", ["--input-column", "Слово"], ["дом", "сад"]),
    ("a.tsv", "u_0\tдом\nu_1\tсад\nu_2\tлес\n", "'u_2', 'лес'", ["--input-column", 2], ["дом", "сад", "лес"]),
    ("a.tsv", "0\trus\tдом\n1\trus\tсад\n2\trus\tлес\n", "'rus', 'лес'", ["--input-column", 3], ["дом", "сад", "лес"]),
    ("a.txt", "Слова\n| Source | Target |\n| дом | dom |\n", "could be inputs", ["--format", "table"], ["дом"]),
    ("a.txt", "дом\tdom\nсад\tsad\n", "'дом', 'dom'", ["--format", "table"], ["дом", "сад"]),
    ("a.txt", "дом\tdom\nсад\tsad\n", "'дом', 'dom'", ["--format", "lines"], ["дом\tdom", "сад\tsad"]),
]  # fmt: skip
POINTED = "\u05e9\u05c1\u05b8\u05dc\u05d5\u05b9\u05dd"
NESTED = '{"pair":{"ru":"дом","en":"dom"}}'
WRAPPED = '{"source":"atlas","rows":[\n{"input":"дом"},\n{"input":"сад"}]}'


@pytest.mark.parametrize(
    ("name", "content", "said", "flags", "inputs"),
    [
        *AMBIGUOUS,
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
        ("a.jsonl", '"東\\n京"'.encode("sjis"), "not UTF-8", ["--encoding", "cp932"], ["東\n京"]),
        ("a.txt", "дом".encode("utf-16-le"), "UTF-16LE", ["--encoding", "UTF-16LE"], ["дом"]),
        ("a.txt", "дом".encode("utf-16-be"), "UTF-16BE", ["--encoding", "UTF-16BE"], ["дом"]),
        ("a.txt", "dom\n".encode("utf-16-le"), "UTF-16LE", ["--encoding", "UTF-16LE"], ["dom"]),
        ("a.txt", "東京\n".encode("utf-16-be"), "UTF-16", ["--encoding", "UTF-16BE"], ["東京"]),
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
        ("a.txt", "дом\rсад\r".encode("utf-16"), [], ["дом", "сад"]),
        ("a.txt", "ab\t1\t2", ["--format", "lines"], ["ab\t1\t2"]),
        ("a.txt", "дом\nсад\n".encode("utf-32"), [], ["дом", "сад"]),
        ("a.txt", f"{BOM}дом\n", ["--encoding", "cp1251"], ["дом"]),
        ("a.txt", "дом\nсад\n".encode("utf-16"), ["--encoding", "utf-16"], ["дом", "сад"]),
        ("a.csv", "id;name;tags\n1;дом;noun\n2;сад;place,name\n3;мир;a,b\n", ["--input-column", "name"], ["дом", "сад", "мир"]),
        ("a.tsv", "дом\tdom\na song, text, and tune\tпесня\nсад\tsad\n", [], ["дом", "a song, text, and tune", "сад"]),
        ("a.csv", "id, input, note\n1, дом, x\n2, \"ну, да\", y\n", [], ["дом", "ну, да"]),
        ("a.tsv", 'input\ttarget\n дом \tdom\nсад\tsad\n', [], ["дом", "сад"]),
        ("a.csv", 'input,n\n" дом ",1\n', [], [" дом "]),
        ("a.csv", "1, дом, x\n2, сад, y\n", ["--input-column", 2], ["дом", "сад"]),
        ("a.csv", "Details,,,Values\ninput,target,a,b\nдом,dom,1,2\n", [], ["дом"]),
        ("a.csv", "Слова\n\ntext\nлес\n", [], ["лес"]),
        ("a.csv", "# Слова, все\ninput,target\nдом,dom\n", [], ["дом"]),
        ("a.csv", "Text\n\nid,input\n1,дом\n", [], ["дом"]),
        ("a.csv", "input;a,b\nдом;x,y\n", [], ["дом"]),
        ("a.csv", "input;note\nдом\nсад\nлес\n", [], ["дом", "сад", "лес"]),
        ("a.txt", "input, target\nдом, dom\n", [], ["дом"]),
        ("a.csv", "дом\nсад\n\ntext\nлес\n", [], ["дом", "сад", "text", "лес"]),
        ("a.csv", "дом;dom\r\n;\r\nсад;sad\r\n", [], ["дом", "сад"]),
        ("a.csv", "1,дом\n2,сад\n", [], ["дом", "сад"]),
        ("a.csv", "1,дом,dom\n2,сад,sad\n", [], ["дом", "сад"]),
        ("a.csv", "0,1\nдом,dom\nсад,sad\n", [], ["дом", "сад"]),
        ("a.csv", "0\nдом\nсад\n", [], ["дом", "сад"]),
        ("a.csv", "0\n1\n", [], ["0", "1"]),
        ("a.csv", '"input","n"\n"дом",1\nNA,2\n"NA",3\n', [], ["дом", "", "NA"]),
        ("a.txt", "Отчёт\n\nid\ttext\n1\tдом\n2\tсад\n", [], ["дом", "сад"]),
        ("a.txt", "Source\tТАСС\n\nда\nнет\n", [], ["Source\tТАСС", "", "да", "нет"]),
        ("a.txt", "ну, да\nSee input, target\nой, нет\n", [], ["ну, да", "See input, target", "ой, нет"]),
        ("a.csv", ",0\n0,дом\n1,сад\n", [], ["дом", "сад"]),
        ("a.csv", "Город,n\nдом,1\n", ["--input-column", "город"], ["дом"]),
        ("a.txt", 'id,text\n1,"ну, да"\n2,сад\n', [], ["ну, да", "сад"]),
        ("a.dict", "ну да\t0.9\t1.0\tn u d a\n", [], ["ну да"]),
        ("a.csv", "id,lang,source\n1,ru,дом\n", [], ["дом"]),
        ("a.csv", "source,text\nдом,дом\n", [], ["дом"]),
        ("a.csv", "```csv\ninput,target\nдом,dom\n```\n", [], ["дом"]),
        ("a.csv", "| input | target |\n|---|:--|\n| дом | dom |\n", [], ["дом"]),
        ("a.json", '```json\n[{"input": "дом"}]\n```\n', [], ["дом"]),
        ("a.csv", 'input,n\n"да\r\nнет\rно",1\r\n', [], ["да\r\nнет\rно"]),
        ("a.tsv", "# Слова\nлес\tles\nда\tda\n", [], ["лес", "да"]),
        ("a.tsv", "ну, да\nлес\nсад\n", [], ["ну, да", "лес", "сад"]),
        ("a.tsv", 'input\ttarget\n"дом\tdom\nсад" и\tsad\n', [], ['"дом', 'сад" и']),
        ("a.txt", "input\ttarget\r\nдом\tdom\r\n".encode("utf-16"), [], ["дом"]),
        ("a.txt", "input;target\nдом;dom\n", [], ["дом"]),
        ("a.txt", '{"input": "дом"}\n', [], ["дом"]),
        ("a.txt", "\tну, да\n\tой, нет \n", [], ["\tну, да", "\tой, нет "]),
        ("a.dict", ";;; Words\nдом d o m\nдом(2) d a m # rare\nсад  s a t\n", [], ["дом", "дом", "сад"]),
    ],
)  # fmt: skip
def test_a_clear_file_is_read_without_a_word(read, name, content, flags, inputs):
    assert read(name, content, *flags) == (inputs, "")


def test_a_number_does_not_settle_whether_there_is_a_header(read):
    _, error = read("a.csv", "Номер;Слово\n1;дом\n2;сад\n", "--input-column", 2, status=1)
    assert "or a header; give its names to --input-column" in error


def test_a_name_finds_nothing_in_rows_without_names(read):
    for content, column in [('[["1","да","x"]]', "w"), ('{"all":[["1","да"]]}', "all.w")]:
        assert "no names" in read("a.json", content, "--input-column", column, status=1)[1]


def test_test_data_is_held_to_the_same_rules(tmp_path):
    row = {"id": "r0", "word": "дом", "spelling": "dom", "source": "atlas"}
    data = ["--test-data", write_jsonl(tmp_path / "a.jsonl", [row]), "--predictions", "-"]
    error = refusal("eval", *data, "--target-column", "spelling", stdin="dom")
    assert "'id', 'word', 'spelling', 'source'" in error and "--input-column" in error
    imf("eval", *data, "--target-column", "spelling", "--input-column", "word", stdin="dom")


@pytest.mark.parametrize("flag", ["--append-column", "--input-column", "--prefix", "--encoding"])
def test_a_flag_for_one_value_is_refused_twice(read, flag):
    _, error = read("a.csv", "a,b\nда,нет\n", flag, "a", flag, "b", status=2)
    assert f"{flag} takes one value" in error


def test_a_row_past_a_limit_is_refused_by_it_in_little_memory(example, tmp_path):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (300 << 20, 300 << 20))

    for content, limit in [
        ("input,a\n" + "," * (16 << 20), "limit of 16384 columns"),
        ('input,a\nда,"' + "x\n" * 100_001 + '"', "limit of 100000 lines"),
    ]:
        (tmp_path / "a.csv").write_text(content)
        flags = ["--input", tmp_path / "a.csv", "--threads", 1]
        assert limit in refusal("run", example["int8"], *flags, preexec_fn=limit_memory)
    (tmp_path / "a.csv").write_text('input,a\nда,"' + "x\n" * 5000 + '"\nнет,y')
    assert imf("run", example["int8"], *flags).stdout == "da\nnet\n"


def test_a_pipe_is_judged_by_its_first_line_however_it_arrives(example):
    run = ["run", example["int8"], "--raw", "--json"]
    for text, inputs in [
        ('"id","text"\n1,"ну, да"\n', ["ну, да"]),
        ("Source\tТАСС\nда\nнет\n", ["Source\tТАСС", "да", "нет"]),
        ("Слова\nid,text\n1,мир\n", ["Слова", "id,text", "1,мир"]),
    ]:
        assert [row["input"] for row in json_lines(imf(*run, stdin=text).stdout)] == inputs
    assert "--format lines" in refusal(*run, stdin="мир\tдом\nсад\n")


def test_joined_files(read):
    for header in ["input,target", "input"]:
        joined = f"{BOM}{header}\nдом\n{BOM}{header.title()}\nсад\n"
        assert read("a.csv", joined) == (["дом", "сад"], "")
    _, error = read("a.csv", "input,target\nдом,dom\ntarget,input\nsad,сад\n", status=1)
    assert "line 3: a second header" in error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"a\n", mtime=0), "compressed with gzip"),
        (bz2.compress(b"a\n"), "compressed with bzip2"),
        (lzma.compress(b"a\n"), "compressed with xz"),
        (bytes.fromhex("d0cf11e0a1b11ae1") + bytes(64), "xls"),
        (b"ARROW1\0\0" + bytes(64), "an Arrow file, not text; load it with pandas"),
        (b"\xff\xff\xff\xff\x78\0\0\0", "an Arrow stream"),
        (b"ok\na\0b\n", "line 2 holds a NUL"),
    ],
)
def test_what_is_not_text_is_named(read, content, cause):
    _, error = read("a.txt", content, status=1)
    assert cause in error and "as UTF-8" not in error


def test_a_wrong_encoding_shows(read):
    for order in ["utf-16-be", "utf-16-le"]:
        _, error = read("a.txt", "дом".encode(order), "--encoding", "utf-16", status=1)
        assert "no byte order mark" in error and "--encoding UTF-16BE" in error
    assert (
        "line 2 is not cp1251" in read("a.txt", b"a\n\x98\n", "--encoding", "cp1251", status=1)[1]
    )
    for name in ["klingon", "cp1251//IGNORE", "latin_1"]:
        assert "unknown --encoding" in read("a.txt", "a", "--encoding", name, status=2)[1]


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


def test_test_data_with_a_part_missing_is_refused(example, tmp_path):
    (tmp_path / "a.csv").write_text("input,target\nмир,mir\n,dom\n")
    (tmp_path / "none.csv").write_text("input,target\n")
    write_jsonl(tmp_path / "a.jsonl", [["мир", "mir"], ["дом"]])
    for files, cause in [
        (["a.csv"], "line 3: the input"),
        (["a.jsonl"], "line 2: the target is missing"),
        ([write_jsonl(tmp_path / "b.jsonl", [["input", "target"], ["мир", "mir"]])], "is a header"),
        ([EXAMPLE / "test.jsonl", "none.csv"], "none.csv: holds no rows"),
    ]:
        flags = [f"--test-data={file}" for file in files]
        assert cause in refusal("eval", example["fp32"], *flags, cwd=tmp_path)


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

    assert "name its encoding, as in 'encoding: " in build(1).stderr
    model["encoding"] = "gb18030"
    build(0)
    metadata = metadata_of(tmp_path / "m/m-1.0-fp32.zip")
    (metric,) = metadata["metrics"]
    assert (metadata["parity"]["samples"], metric["value"]) == (len(PAIRS), 0)
    assert "closest" in metric["protocol"]
