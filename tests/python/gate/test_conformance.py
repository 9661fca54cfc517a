"""Conformance vectors, against the procedure of the publishing script's checker."""

import hashlib
import json

import numpy as np
import onnx
import pytest
from support import (
    ARABIC,
    EXAMPLE,
    GRAPHS,
    KHMER,
    Graphs,
    encode,
    export,
    imf,
    in_oldest_runtime,
    json_lines,
    members,
    refusal,
    translate,
    with_graph,
    write_jsonl,
)

WORDS = [pair["input"] for pair in json_lines((EXAMPLE / "test.jsonl").read_text())]
# The model was not trained on these, and is often unsure of them.
ODD = ["".join(np.random.default_rng(i).choice(list("qwxЖψ7-é ъΩ"), 5)) for i in range(40)]


def as_their_checker(graphs, text):
    """The output, and the least lead of its tokens. One row, decoder.onnx, no guard."""
    hidden, fed, lead = graphs.encode([encode(text)]), [0], np.inf
    for _ in range(512):
        logits = graphs.plain_logits(hidden, [fed])[0, -1]
        lead = min(lead, np.ptp(np.sort(logits)[-2:]))
        if logits.argmax() == 1:
            break
        fed.append(int(logits.argmax()))
    return bytes(token - 3 for token in fed[1:]).decode(errors="replace"), lead


def written(path, texts, folder, *flags):
    inputs = write_jsonl(folder / "inputs.jsonl", texts)
    said = imf("conformance", path, "--inputs", inputs, "--out", folder / "v.json", *flags).stderr
    file = json.loads((folder / "v.json").read_bytes())
    assert f"left out {len(texts) - len(file['vectors'])} of {len(texts)} inputs" in said
    return file, said


def hold_against_every_runtime(path, file, folder):
    graphs, texts = Graphs(path), [vector["src"] for vector in file["vectors"]]
    expected = [vector["out"] for vector in file["vectors"]]
    assert [as_their_checker(graphs, text)[0] for text in texts] == expected
    assert [
        row["output"] for row in translate(path, texts, "--max-len", 512, "--loop-guard")
    ] == expected
    assert "OK (conformance" in imf("conformance", path, "--check", folder / "v.json").stdout


@pytest.mark.parametrize(("precision", "key"), [("fp32", ""), ("int8", "-int8")])
def test_the_file_has_its_form_and_passes(example, precision, key, tmp_path):
    path = example[precision]
    file, said = written(path, [*WORDS[:20], "", WORDS[0], *ODD], tmp_path)
    digests = {name: hashlib.sha256(members(path)[name]).hexdigest() for name in GRAPHS}
    source = hashlib.sha256((tmp_path / "inputs.jsonl").read_bytes()).hexdigest()
    assert file | {"vectors": None} == {
        "model": "cyrl-grek-latn-1.0" + key,
        "decode": {"mode": "single-row-greedy"},
        "source_slice": {"file": "inputs.jsonl", "sha256": source},
        "candidate": {
            "zip_sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
            "onnx_member_sha256": digests,
        },
        "vectors": None,
    }
    assert WORDS[0].encode() in (tmp_path / "v.json").read_bytes() and "2 empty or repeated" in said
    hold_against_every_runtime(path, file, tmp_path)
    kept = {vector["src"]: vector["out"] for vector in file["vectors"]}
    oldest = in_oldest_runtime(path, list(kept))["tokens"]
    assert oldest == [encode(output)[:-1] for output in kept.values()]

    margin, graphs = float(said.split("less than ")[1].split(",")[0]), Graphs(path)
    assert min(as_their_checker(graphs, text)[1] for text in kept) > 0.99 * margin
    assert margin == 0.001 if precision == "fp32" else margin > 0.1 and 20 <= len(kept) < 55


def test_another_exporters_int8_is_stepped_through_as_their_checker_does(traced, tmp_path):
    file, _ = written(traced["int8"], WORDS[:15] + ODD[:5], tmp_path, "--id", "traced-1.0")
    assert file["model"] == "traced-1.0"
    hold_against_every_runtime(traced["int8"], file, tmp_path)


@pytest.mark.parametrize(("shared", "rows"), [(KHMER, 200), (ARABIC, 20)], ids=["khmer", "arabic"])
@pytest.mark.slow
def test_the_trained_models(shared, rows, tmp_path):
    if not shared.is_dir():
        pytest.skip("the trained checkpoints are not beside this checkout")
    texts = [row["input"] for row in json_lines((shared / "test.jsonl").read_text())[:rows]]
    for path in export(shared / "checkpoint", tmp_path, precisions=["fp32", "int8"]).values():
        file, _ = written(path, texts, tmp_path)
        assert rows / 10 < len(file["vectors"])
        hold_against_every_runtime(path, file, tmp_path)


def test_a_difference_in_either_graph_fails_the_check(example, tmp_path):
    def never_writes_m(model):
        (head,) = [tensor for tensor in model.graph.initializer if tensor.name == "lm_head.weight"]
        values = onnx.numpy_helper.to_array(head).copy()
        values[:, ord("m") + 3] = 0
        head.raw_data = values.tobytes()

    written(example["fp32"], ["мир", "да"], tmp_path)
    for graph in GRAPHS[1:]:
        broken = with_graph(example["fp32"], tmp_path / "broken.zip", graph, never_writes_m)
        done = imf("conformance", broken, "--check", tmp_path / "v.json", status=1)
        assert f"vectors[0]: for 'мир', {graph} gives" in done.stderr and "1 of 2" in done.stdout
        assert f"made with another {graph}" in done.stderr
    flags = ["--inputs", "-", "--out", tmp_path / "none.json"]
    assert "no input gives a safe vector" in refusal("conformance", broken, *flags, stdin="мир")
    assert not (tmp_path / "none.json").exists()


def test_files_that_their_script_would_refuse_are_refused(example, tmp_path):
    good = {"model": "other-1.0", "decode": {"mode": "single-row-greedy"}, "candidate": 3}
    good |= {"vectors": [{"src": "мир", "out": "mir", "lang": "ru"}]}
    check = ["conformance", example["int8"], "--check", tmp_path / "v.json"]
    (tmp_path / "v.json").write_text(json.dumps(good), "utf-8-sig")
    assert "the vectors are for other-1.0" in imf(*check).stderr
    for change, reason in [
        ({"model": ""}, "no 'model'"),
        ({"decode": {"mode": "beam"}}, "decode.mode"),
        ({"vectors": []}, "no 'vectors'"),
        ({"vectors": [{"src": "", "out": ""}]}, "vectors[0] needs"),
        ({"vectors": [*good["vectors"], {"src": "a"}]}, "vectors[1] needs"),
    ]:
        (tmp_path / "v.json").write_text(json.dumps(good | change))
        assert reason in refusal(*check)
    assert "leave out" in refusal(*check, "--out", "x", status=2)
    assert "--inputs and --out" in refusal(*check[:2], status=2)
