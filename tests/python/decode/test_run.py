"""The run and golden commands."""

import json
import subprocess

import onnx
import oracle
import pytest
import secryst
import torch
from support import (
    ENGINES,
    EXAMPLE,
    IMF,
    KHMER,
    PRECISIONS,
    ROOT,
    encode,
    env_python,
    export,
    imf,
    json_lines,
    refusal,
    run,
    tokens_of,
    translate,
    with_graph,
)

PAIRS = json_lines((EXAMPLE / "test.jsonl").read_text())
TEXTS = [pair["input"] for pair in PAIRS]


@pytest.mark.parametrize("engine", ENGINES)
def test_one_line_out_for_each_line_in(example, engine):
    stdin = "".join(f"{text}\r\n\n" for text in TEXTS * 3)
    done = imf("run", example["int8"], "--engine", engine, stdin="\ufeff" + stdin)
    assert done.stdout == "".join(f"{pair['target']}\n\n" for pair in PAIRS * 3)
    assert done.stderr == ""


def test_arguments_are_taken_as_they_are(example):
    texts = ["[a,b]", "", "info", "[]", "-x", "a\nb", "++", "{}"]
    rows = json_lines(imf("run", example["fp32"], "--json", "--", *texts).stdout)
    assert [row["input"] for row in rows] == texts
    assert (rows[1]["tokens"], rows[1]["output"]) == ([], "")
    rows = json_lines(
        imf("run", example["fp32"], *texts[:4], "--json", "мир", "--threads", 1).stdout
    )
    assert [row["input"] for row in rows] == [*texts[:4], "мир"]


def test_line_ends_in_the_output_are_spelled_out(example):
    assert imf("run", example["fp32"], "--window", 8, "мир\nмир").stdout == "mir\\nmir\n"


def test_a_pipe_gets_each_answer_before_it_sends_the_next(example):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(["timeout", "60", IMF, "run", example["fp32"]], **pipes) as process:
        for pair in PAIRS[:3]:
            print(pair["input"], file=process.stdin, flush=True)
            assert process.stdout.readline() == pair["target"] + "\n"


def test_the_cap_is_reported(example):
    done = imf("run", example["fp32"], "--json", "--max-len", 4, "мир", "Москва")
    assert [(row["output"], row["truncated"]) for row in json_lines(done.stdout)] == [
        ("mir", False),
        ("Mosk", True),
    ]
    assert "argument 2: the output was cut" in done.stderr and "argument 1" not in done.stderr


def test_the_raw_cap_is_256_unless_it_is_auto(tmp_path):
    model = oracle.random_model()
    model.lm_head.weight[1] = 0
    model.save_pretrained(tmp_path / "endless")
    path = export(tmp_path / "endless", tmp_path)["fp32"]
    lengths = [
        [len(row["tokens"]) for row in translate(path, ["a", "b" * 20], *flags)]
        for flags in [[], ["--max-len", "auto"]]
    ]
    assert lengths == [[256, 256], [259, 316]]


def test_long_raw_input_needs_a_window(example):
    separators = [" ", "  ", "\t", "\u3000"] * 100
    chosen = [pair for pair in PAIRS if len(pair["input"]) in (7, 8)][:40] * 10
    text, expected = (
        "".join(p[key] + s for p, s in zip(chosen, separators, strict=True))
        for key in ["input", "target"]
    )
    done = imf("run", example["fp32"], "--raw", stdin=f"мир\n{text}\nмир\n", status=1)
    assert done.stdout == "mir\n"
    assert "line 2" in done.stderr and "--window" in done.stderr
    for flags in [[], ["--raw", "--window", 16]]:
        assert (
            imf("run", example["fp32"], "--format", "lines", *flags, stdin=text).stdout
            == expected + "\n"
        )


def test_wrong_usage(example):
    for flags in [
        ["--max-len", 0],
        ["--beam", 0],
        ["--beam", 2, "--n-best", 3],
        ["--window", 3],
        ["--decoder", "x"],
        ["--engine", "x"],
        ["--window", 9, "--n-best", 2],
        ["--input", "file"],
    ]:
        refusal("run", example["fp32"], "a", *flags, status=2)


@pytest.mark.parametrize(("beam", "max_len"), [(2, 40), (5, 40), (4, 6)])
@pytest.mark.parametrize("name", ["example", "khmer"])
def test_beam_search_matches_transformers(request, name, beam, max_len):
    path = request.getfixturevalue(name)["fp32"]
    folder = KHMER if name == "khmer" else EXAMPLE
    model = oracle.load(folder / "checkpoint")
    texts = [row["input"] for row in json_lines((folder / "test.jsonl").read_text())[:15]]
    flags = ["--beam", beam, "--n-best", beam, "--max-len", max_len]
    rows = translate(path, texts, *flags)
    for decoder in ["kv", "plain"]:
        assert tokens_of(translate(path, texts, *flags, "--decoder", decoder)) == tokens_of(rows)
    for text, row in zip(texts, rows, strict=True):
        expected = model.generate(
            torch.tensor([encode(text)]),
            num_beams=beam,
            num_return_sequences=beam,
            max_new_tokens=max_len,
            return_dict_in_generate=True,
            output_scores=True,
        )
        sequences = [(ids + [1])[1 : (ids + [1]).index(1)] for ids in expected.sequences.tolist()]
        assert tokens_of(row["n_best"]) == sequences
        assert [best["score"] for best in row["n_best"]] == pytest.approx(
            expected.sequences_scores.tolist(), abs=1e-4
        )
        assert row["n_best"][0].items() <= row.items()


def test_scores_are_log_probabilities(example):
    (row,) = translate(example["fp32"], ["hello"])
    labels = torch.tensor([row["tokens"] + [1]])
    loss = oracle.load(EXAMPLE / "checkpoint")(
        input_ids=torch.tensor([encode("hello")]), labels=labels
    ).loss.item()
    assert (row["score"], row["log_prob"]) == pytest.approx(
        (-loss, -loss * labels.numel()), abs=1e-4
    )


@pytest.mark.parametrize("precision", PRECISIONS)
def test_zips_of_another_exporter_are_never_padded(traced, precision):
    texts = [*TEXTS[:30], "hello", " ".join(TEXTS[:5])]
    model = secryst.Model.load(traced[precision])
    rows = translate(traced[precision], texts, "--batch-size", 16)
    assert tokens_of(rows) == [model.generate(text) for text in texts]
    assert [row["output"] for row in translate(traced[precision], TEXTS[:5], "--beam", 3)] == [
        pair["target"] for pair in PAIRS[:5]
    ]


UNSURE = ["hello", "два слова", "ёлка"]


def n_best_of(path, *flags):
    done = imf("run", path, *UNSURE, "--raw", "--n-best", 3, "--json", "--max-len", 20, *flags)
    return [best for row in json_lines(done.stdout) for best in row["n_best"]], done.stderr


def assert_same_beams(path, ours, *flags):
    (actual, said), (expected, _) = n_best_of(path, *flags), n_best_of(ours, *flags)
    assert tokens_of(actual) == tokens_of(expected) and "scaled down" not in said
    assert [best["log_prob"] for best in actual] == pytest.approx(
        [best["log_prob"] for best in expected], abs=1e-3
    )


@pytest.mark.parametrize("decoder", ["kv", "plain"])
def test_the_false_scale_of_a_traced_zip_is_undone(traced, example, decoder):
    assert_same_beams(traced["fp32"], example["fp32"], "--decoder", decoder)
    for path in traced.values():
        assert translate(path, ["мир"], "--decoder", decoder)[0]["log_prob"] > -0.01


def test_the_true_scale_of_a_tied_head_is_kept(tmp_path):
    oracle.random_model(tie_word_embeddings=True).save_pretrained(tmp_path / "tied")
    run(env_python("oracle"), "-m", "bench.traced", tmp_path / "tied", tmp_path, cwd=ROOT)
    assert_same_beams(
        tmp_path / "traced-1.0-fp32.zip", export(tmp_path / "tied", tmp_path / "ours")["fp32"]
    )


@pytest.mark.parametrize(("factor", "warns"), [(1, False), (1 / 8, True)])
def test_a_scale_that_the_graph_hides_gets_a_warning(example, tmp_path, factor, warns):
    def fold_into_head(model):
        del model.metadata_props[:]
        (head,) = (tensor for tensor in model.graph.initializer if tensor.name == "lm_head.weight")
        head.raw_data = (onnx.numpy_helper.to_array(head) * factor).tobytes()

    path = with_graph(example["fp32"], tmp_path / "m.zip", "decoder-kv.onnx", fold_into_head)
    for flags in [["--beam", 2], ["--json"]]:
        assert ("look scaled down" in imf("run", path, "мир", *flags).stderr) == warns
    assert imf("run", path, "мир").stderr == ""
    command = [IMF, "serve", path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        assert server.stdout.readline().startswith(b"listening")
        server.terminate()
        assert (b"look scaled down" in server.stderr.read()) == warns


def test_golden(example, tmp_path):
    inputs = tmp_path / "inputs.jsonl"
    inputs.write_text(json.dumps("мир") + '\n{"text": ""}\n["да", "x"]\n')
    out = tmp_path / "golden.jsonl"
    imf("golden", example["fp32"], "--inputs", inputs, "--out", out)
    expected = [
        {"input": source, "tokens": encode(output)[:-1], "output": output}
        for source, output in [("мир", "mir"), ("", ""), ("да", "da")]
    ]
    assert json_lines(out.read_text()) == expected
    refusal("golden", example["fp32"], "--inputs", inputs, "--out", inputs, status=2)
    inputs.write_text('"мир"\n{"word": "да"}\n')
    assert "line 2" in refusal("golden", example["fp32"], "--inputs", inputs, "--out", out)
    assert json_lines(out.read_text()) == expected
