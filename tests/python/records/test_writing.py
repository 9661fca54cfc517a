"""`run --append-column` and `--out`."""

import csv
import io
import json
import random
import signal
import subprocess
import time

import pytest
from support import EXAMPLE, IMF, imf, json_lines, refusal, snapshot, write_jsonl

PAIRS = json_lines((EXAMPLE / "test.jsonl").read_text())
ANSWERS = {p["input"]: p["target"] for p in PAIRS if all("А" <= c <= "я" for c in p["input"])}
# Python's codec, the flags that name it, and its mark.
ENCODINGS = [
    ("utf-8", [], ""),
    ("utf-8", [], "\ufeff"),
    ("utf-16-le", [], "\ufeff"),
    ("utf-16-be", [], "\ufeff"),
    ("cp1251", ["--encoding", "cp1251"], ""),
    ("gb18030", ["--encoding", "gb18030"], ""),
]
PIECES = ["a", "я", " ", ",", ";", "|", "\t", '"', "'", "\n", "\r\n", "\\", "=1", "007", "#", "{"]


@pytest.fixture
def append(example, tmp_path):
    """A file's bytes with the column `latin`."""

    def append(name, content, *flags, column="latin"):
        source, out = tmp_path / name, tmp_path / "out"
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        flags = ["--input", source, "--append-column", column, "--out", out, *flags]
        imf("run", example["int8"], *flags)
        return out.read_bytes().decode() if isinstance(content, str) else out.read_bytes()

    return append


def any_table(rng):
    """Its rows' text with and without the answers, by Python's own writer, and its inputs' column."""
    dialect = {
        "delimiter": rng.choice(",;\t|"),
        "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
    width = rng.randint(2, 5)
    column = rng.randrange(width)
    rows = [[f"c{i}" for i in range(width)]]
    for _ in range(rng.randint(1, 30)):
        row = ["x" + "".join(rng.choices(PIECES, k=rng.randint(0, 4))) for _ in range(width)]
        row = [cell[rng.randint(0, 1) :] for cell in row]
        row[column] = rng.choice([*rng.sample(sorted(ANSWERS), 4), ""])
        if any(cell.strip() for cell in row):
            rows.append(row)
    lines = []
    for row in rows:
        csv.writer(text := io.StringIO(), **dialect).writerow(row)
        lines.append(text.getvalue().removesuffix("\r\n"))
    return rows, lines, dialect, column


def settling_flags(rows, lines, separator):
    """A row in which every line has all the separators could be several rows."""
    parts = [line.splitlines() for line in lines if "\n" in line]
    is_full = [all(part.count(separator) == len(rows[0]) - 1 for part in row) for row in parts]
    return ["--quotes"] * any(is_full)


@pytest.mark.parametrize("seed", range(60))
def test_any_table_comes_back_with_every_cell(append, seed):
    rng = random.Random(seed)
    rows, lines, dialect, column = any_table(rng)
    codec, flags, mark = rng.choice(ENCODINGS)
    separator, line_end = dialect["delimiter"], rng.choice(["\n", "\r\n", "\r"])
    above = rng.choice([[], [], ["Отчёт", ""], [f"sep={separator}"]])
    last = rng.choice([line_end, ""])
    answers = ["latin"] + [ANSWERS.get(row[column], "") for row in rows[1:]]
    answered = [line + separator + answer for line, answer in zip(lines, answers, strict=True)]
    source, expected = (
        (mark + line_end.join(above + table) + last).encode(codec) for table in (lines, answered)
    )
    name = rng.choice(["a.csv", "a.tsv", "a.txt"])
    flags = flags + settling_flags(rows, lines, separator)
    assert append(name, source, "--input-column", f"c{column}", *flags) == expected


@pytest.mark.parametrize("seed", range(20))
def test_any_cell_is_read_as_it_was_written(example, tmp_path, seed):
    rng = random.Random(seed)
    rows, lines, dialect, _ = any_table(rng)
    (tmp_path / "a.csv").write_bytes("\r\n".join(lines).encode())
    for column, title in enumerate(rows[0]):
        flags = ["--input", tmp_path / "a.csv", "--input-column", title, "--json", "--max-len", 1]
        flags += settling_flags(rows, lines, dialect["delimiter"])
        found = [row["input"] for row in json_lines(imf("run", example["int8"], *flags).stdout)]
        special = {dialect["delimiter"], '"', "\n"}
        is_bare = dialect["quoting"] == csv.QUOTE_MINIMAL
        cells = [row[column] for row in rows[1:]]
        assert found == [c.strip() if is_bare and not special & set(c) else c for c in cells]


@pytest.mark.parametrize(
    ("name", "content", "flags", "expected"),
    [
        ("a.csv", "input,a,b\nмир\n\n,,\nдом,1,2,,\n\n", [], "input,a,b,latin\nмир,,,mir\n\n,,,\nдом,1,2,dom,,\n\n"),
        ("a.csv", "input,a\r\nмир,1\n\ufeffinput,a\rдом,2", [], "input,a,latin\r\nмир,1,mir\n\ufeffinput,a,latin\rдом,2,dom"),
        ("a.csv", "мир;1\nдом;\n", [], "мир;1;mir\nдом;;dom\n"),
        ("a.csv", "input,target\n", [], "input,target,latin\n"),
        ("a.csv", "", [], ""),
        ("a.txt", "мир\n\nдом\n", [], "мир\tmir\n\nдом\tdom\n"),
        ("a.txt", "input\tn\nмир\t1\n", [], "input\tn\tlatin\nмир\t1\tmir\n"),
        ("a.txt", "мир, дом\n", ["--keep-letters"], "мир, дом\tмир, дом\n"),
        ("a.csv", b"input,n\n,\xf9\xd1\xcc", ["--encoding", "cp1255"], b"input,n,latin\n,\xf9\xd1\xcc,"),
        ("a.csv", b"input,n\n,a\xec", ["--encoding", "cp1258"], b"input,n,latin\n,a\xec,"),
        ("a.csv", "мир\r\n\r\nдом", ["--format", "lines"], "мир\tmir\r\n\r\nдом\tdom"),
        ("a.jsonl", '{"n":1.50,"input":"\\u043cир"}\r\n\r\n{"input": ""} \r\n', [],
         '{"n":1.50,"input":"\\u043cир","latin":"mir"}\r\n\r\n{"input": "", "latin": ""} \r\n'),
        ("a.json", '[\r\n {\r\n  "input": "мир"\r\n }\r\n]', [],
         '[\r\n {\r\n  "input": "мир",\r\n  "latin": "mir"\r\n }\r\n]'),
        ("a.json", '[["мир", 1], "дом", null]', [],
         '[["мир", 1, "mir"], {"input": "дом", "latin": "dom"}, {"input": null, "latin": ""}]'),
        ("a.json", '{"v":1,"rows":[{"w":{"ru":"мир"}},{"w":{"ru":"дом"}}]}', ["--input-column", "rows.w.ru"],
         '{"v":1,"rows":[{"w":{"ru":"мир"},"latin":"mir"},{"w":{"ru":"дом"},"latin":"dom"}]}'),
    ],
)  # fmt: skip
def test_only_the_new_column_differs(append, name, content, flags, expected):
    assert append(name, content, *flags) == expected


def test_only_what_a_spreadsheet_would_run_is_guarded_and_eval_takes_the_guard_off(
    append, tmp_path
):
    texts = ["-ov", "-5", "=1+1", "-1+A1", "@a", "+1-555"]
    written = append("a.csv", "input,n\n" + "".join(f"{text},1\n" for text in texts))
    cells = [row["latin"] for row in csv.DictReader(io.StringIO(written))]
    assert cells == texts[:2] + [f"'{text}" for text in texts[2:]]
    (tmp_path / "saved.csv").write_text(written)
    flags = ["--predictions", "saved.csv", "--prediction-column", "latin", "--json"]
    gold = write_jsonl(tmp_path / "gold.jsonl", [[text, text] for text in texts])
    assert json.loads(imf("eval", "--test-data", gold, *flags, cwd=tmp_path).stdout)["cer"] == 0


def test_a_long_file_keeps_its_order(append):
    words = sorted(ANSWERS) * 40
    rows = json_lines(append("a.jsonl", "".join(json.dumps({"src": w}) + "\n" for w in words)))
    assert rows == [{"src": word, "latin": ANSWERS[word]} for word in words]


def test_a_failure_leaves_the_earlier_file(example, tmp_path):
    (tmp_path / "out").write_text("earlier")
    (tmp_path / "a.csv").write_text("input,latin\nмир,1\nдом,2,3\n")
    before = snapshot(tmp_path)
    run = ["run", example["int8"], "--input", "a.csv"]
    for flags, status, cause in [
        (["--out", "out"], 1, "line 3"),
        (["--out", "out", "--append-column", "new"], 1, "line 3"),
        (["--out", "out", "--append-column", "Latin"], 1, "already"),
        (["--out", "out", "--append-column", ""], 2, "needs a name"),
        (["--out", "out", "--append-column", "new", "--json"], 2, "--json"),
        (["--out", "out", "--append-column", "new", "--input", "a.csv"], 2, "only one"),
        (["--out", "./a.csv"], 2, "is an input"),
        (["--out", example["int8"]], 2, "is an input"),
        (["--out", "new.jsonl"], 2, "give --json"),
        (["--out", "new.csv", "--n-best", 2], 2, "one answer in each row"),
        (["--out", "new.xlsx"], 2, "writes no .xlsx file; write a .csv"),
        (["--out", "new.Parquet"], 2, "convert that with pandas"),
        (["--out", "out/new"], 1, "error: out"),
    ]:
        assert cause in refusal(*run, *flags, status=status, cwd=tmp_path)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("flags", [[], ["--json"], ["--n-best", 2]])
def test_out_gets_what_would_be_printed(example, tmp_path, flags):
    run = ["run", example["int8"], "мир", "дом", *flags]
    assert imf(*run, "--out", tmp_path / "out").stdout == f"wrote {tmp_path}/out (2 rows)\n"
    assert (tmp_path / "out").read_text() == imf(*run).stdout == imf(*run, "--out", "-").stdout


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.TSV", "\t")])
def test_out_with_a_tables_name_is_a_table(example, tmp_path, name, separator):
    texts, expected = ["мир, дом", "", "=1, 2", "дом,\tсад"], ["mir, dom", "", "=1, 2", "dom,\tsad"]
    data = write_jsonl(tmp_path / "a.jsonl", zip(texts, expected, strict=True))
    imf("run", example["int8"], "--input", data, "--out", tmp_path / name)
    with (tmp_path / name).open(newline="") as file:
        assert list(csv.reader(file, delimiter=separator)) == [
            [cell.replace("=", "'=")] for cell in expected
        ]
    flags = ["--test-data", data, "--predictions", tmp_path / name, "--exact-match-min", 100]
    imf("eval", *flags)


def test_a_signal_leaves_no_file(example, tmp_path):
    command = [IMF, "run", example["int8"], "--out", tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while not list(tmp_path.iterdir()):
            time.sleep(0.01)
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM
    assert not list(tmp_path.iterdir())
