"""Coarse and pruned zips."""

import hashlib
import json
import re
import unicodedata
import zipfile

import numpy as np
import oracle
import planes
import pytest
import yaml
from shrinking import (
    CALIBRATED,
    CHECKPOINT,
    SAMPLE,
    SAMPLE_PAIRS,
    TEST,
    TEST_PAIRS,
    divergence,
    int8,
    losses,
    matrices_in,
)
from support import (
    EXAMPLE,
    encode,
    engine_logits,
    export,
    imf,
    in_oldest_runtime,
    in_predecessor,
    members,
    metadata_of,
    record_of,
    refusal,
    rezip,
    short_pairs,
    tokens_of,
    translate,
    write_jsonl,
)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    flags = ["--bits", 4, "--neurons", 75, "--metadata", EXAMPLE / "metadata.yaml"]
    return int8(tmp_path_factory.mktemp("small"), *CALIBRATED, *flags)


@pytest.mark.parametrize(
    "bits, flags", [(2, []), (3.5, []), (6, []), (2.5, CALIBRATED), (5, CALIBRATED)]
)
def test_the_download_takes_about_so_many_bits_a_weight(tmp_path, bits, flags):
    path = int8(tmp_path, "--bits", bits, *flags)
    # This model is so small that its nodes, norms, position tables and codes count.
    assert -0.2 < 8 * path.stat().st_size / sum(one.size for one in matrices_in(path)) - bits < 0.8


def test_the_flags_for_size_make_int8_alone_by_default(tmp_path):
    assert "sample inputs" in imf("export", CHECKPOINT, "--out", tmp_path, "--bits", 4).stderr
    assert [path.name[-8:] for path in tmp_path.iterdir()] == ["int8.zip"]


def test_fewer_neurons_are_a_plain_t5_that_beats_dropping_the_weakest(tmp_path):
    path = export(CHECKPOINT, tmp_path, *CALIBRATED, "--neurons", 50)["fp32"]
    assert json.loads(record_of(members(path)["encoder.onnx"])["imf.config"])["d_ff"] == 96
    model = oracle.load(CHECKPOINT)
    for name, weight in model.named_parameters():
        if name.endswith("wo.weight"):
            weight[:, weight.norm(dim=0).argsort()[:96]] = 0
    model.save_pretrained(tmp_path / "cut")
    refitted, cut = losses([path, export(tmp_path / "cut", tmp_path / "cut")["fp32"]])
    assert refitted < cut / 10
    assert "has lost some of its neurons" in refusal("export", path, "--out", tmp_path / "again")
    assert "has lost some of its neurons" in refusal(
        "parity", path, "--reference", path, "--test-data", TEST
    )


def test_the_zip_records_how_it_was_made(small, example):
    recipe = metadata_of(small)["imf_export"]["recipe"]
    assert re.fullmatch("[0-9a-f]{64}", recipe.pop("calibration_sha256"))
    assert recipe == {
        "calibration_rows": 600,
        "calibration_bytes": sum(len(text.encode()) for text, _ in SAMPLE_PAIRS),
        "bits": 4,
        "neurons": 144,
        "checkpoint_neurons": 192,
    }
    assert b"about 4 bits a weight, 144 of 192 feed-forward neurons" in members(small)["README.md"]
    digests = {
        int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")
        for text, _ in SAMPLE_PAIRS
    }
    assert np.frombuffer(members(small)["calibration-rows.bin"], "<u4").tolist() == sorted(digests)
    assert "recipe" not in metadata_of(example["int8"])["imf_export"]


def test_a_small_zip_runs_everywhere(small):
    assert imf("validate", small).stderr == ""
    words, golds = zip(*TEST_PAIRS[:20], strict=True)
    expected = [encode(gold)[:-1] for gold in golds]
    for engine in ["native", "onnx"]:
        assert tokens_of(translate(small, words, "--engine", engine)) == expected
    assert in_oldest_runtime(small, words)["tokens"] == expected
    assert in_secryst(small, words) == list(golds)


def in_secryst(path, words):
    script = (
        "import json, sys; from secryst import Model; model = Model.load(sys.argv[1]);"
        "print(json.dumps([model.translate(word) for word in sys.argv[2:]]))"
    )
    return in_predecessor(script, path, *words)


def test_the_bytes_depend_on_no_thread_count_and_no_form_of_the_sample(small, tmp_path):
    words = [text for text, _ in reversed(SAMPLE_PAIRS)]
    (tmp_path / "a.txt").write_bytes("\r\n".join([*words, "", *words[:9]]).encode("utf-16"))
    (tmp_path / "b.csv").write_text(
        "n;word\n" + "".join(f"{n};{word}\n" for n, word in enumerate(words))
    )
    flags = ["--bits", 4, "--neurons", 75, "--metadata", EXAMPLE / "metadata.yaml"]
    for name, more in [
        ("a.txt", ["--threads", 1]),
        ("b.csv", ["--threads", 3, "--input-column", "word"]),
    ]:
        assert (
            int8(tmp_path / name[0], "--calibrate", tmp_path / name, *flags, *more).read_bytes()
            == small.read_bytes()
        )


def test_rows_that_calibration_saw_count_in_no_gate(small, tmp_path):
    words = {text for text, _ in SAMPLE_PAIRS}
    fresh = [pair for pair in short_pairs() if pair[0] not in words][:500]
    seen = [(unicodedata.normalize("NFD", text) + " ", gold) for text, gold in SAMPLE_PAIRS[:40]]
    data = ["--test-data", write_jsonl(tmp_path / "test.jsonl", seen + fresh)]
    done = imf("export", CHECKPOINT, "--out", tmp_path, "--precision", "int8", *CALIBRATED, *data)
    assert "500 samples" in done.stdout and "calibration saw 40 rows" in done.stderr

    with zipfile.ZipFile(small) as archive:
        archive.extractall(tmp_path / "parts")
    packed = tmp_path / "packed.zip"
    parts = tmp_path / "parts"
    imf("pack", "--source", parts, "--metadata", parts / "metadata.yaml", "--out", packed)
    later = ["--checkpoint", CHECKPOINT, "--check-only", "--json"]
    assert json.loads(imf("parity", packed, *later, *data).stdout)["samples"] == 500
    assert "calibration sees 600 of its 600 rows" in refusal(
        "parity", small, *later, "--test-data", SAMPLE
    )
    stripped = rezip(small, tmp_path / "stripped.zip", {"calibration-rows.bin": None})
    assert "lacks calibration-rows.bin" in refusal("parity", stripped, *later, *data)


def test_a_plane_model_takes_the_same_flags(plane, tmp_path):
    sample = write_jsonl(tmp_path / "gold.jsonl", [pair["target"] for pair in planes.PAIRS[:300]])
    flags = ["--calibrate", sample, "--metadata", planes.PLANE / "metadata.yaml"]
    zips = planes.export_plane(planes.PLANE, tmp_path / "a", *flags, precisions=["int4"])
    small = planes.export_plane(
        planes.PLANE, tmp_path / "b", *flags, "--bits", 5, "--neurons", 90, precisions=["int8"]
    )
    model, texts = planes.trained(), planes.INPUTS[300:340]
    rows = [(ids, [11] * len(ids)) for ids in map(planes.ids_of, texts)]
    expected = [planes.logits(model, *row) for row in rows]
    before, after = (
        divergence(expected, engine_logits(path, [([*ids, 1], fed) for ids, fed in rows]))
        for path in (plane["int4"], zips["int4"])
    )
    assert after < before / 2
    assert small["int8"].stat().st_size < 0.6 * plane["int8"].stat().st_size
    same = [
        a == b
        for a, b in zip(
            *(tokens_of(translate(one, texts)) for one in (small["int8"], plane["fp32"])),
            strict=True,
        )
    ]
    assert sum(same) >= 38
    assert "has no meaning" in refusal(
        "export", *planes.source(planes.PLANE), "--out", tmp_path, "--decoder", "plain", status=2
    )


def test_without_the_kv_graph_the_answers_and_the_gates_figures_stay(example, tmp_path):
    # Unknown letters make the two engines part at near ties, where the drafts must be corrected.
    pairs = [
        (text + "ъѣ"[n % 2], gold) for n, (text, gold) in enumerate(short_pairs()[:100])
    ] + short_pairs()[:400]
    done = imf("export", CHECKPOINT, "--out", tmp_path, "--precision", "int8", "--decoder", "plain")
    assert "other runtimes compute the whole output again" in done.stderr
    (path,) = tmp_path.glob("*.zip")
    assert "decoder-kv.onnx" not in members(path) and metadata_of(path)["decoder"] == "plain"
    assert members(path)["decoder.onnx"] == members(example["int8"])["decoder.onnx"]
    assert (
        in_secryst(path, ["Москва"])
        == [imf("run", path, "--engine", "native", "Москва").stdout.strip()]
        == ["Moskva"]
    )
    data = ["--test-data", write_jsonl(tmp_path / "test.jsonl", pairs), "--max-len", 5, "--json"]
    gated = json.loads(imf("parity", path, "--checkpoint", CHECKPOINT, *data, status=None).stdout)
    stepped = json.loads(imf("eval", path, *data, "--raw", "--engine", "onnx").stdout)
    assert gated["cer_onnx"] == stepped["cer"] > 0


def test_a_registry_builds_again_when_its_sample_or_its_flags_change(tmp_path):
    sample = write_jsonl(tmp_path / "sample.jsonl", SAMPLE_PAIRS)
    entry = {"checkpoint": str(CHECKPOINT), "metadata": str(EXAMPLE / "metadata.yaml")}

    def build(**keys):
        (tmp_path / "registry.yaml").write_text(yaml.safe_dump({"models": {"one": entry | keys}}))
        return json.loads(
            imf("build", tmp_path / "registry.yaml", "--out", tmp_path, "--json").stdout
        )["models"][0]["status"]

    keys = {"calibrate": "sample.jsonl", "bits": 4.5, "neurons": 75, "decoder": "plain"}
    assert [build(**keys), build(**keys)] == ["built", "up-to-date"]
    (path,) = tmp_path.glob("one/*.zip")
    recipe = metadata_of(path)["imf_export"]["recipe"]
    assert (recipe["bits"], recipe["neurons"], metadata_of(path)["decoder"]) == (4.5, 144, "plain")
    write_jsonl(sample, SAMPLE_PAIRS[1:])
    assert [build(**keys), build(**keys | {"bits": 5})] == ["built", "built"]


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--bits", 1.9], "from 2 to 8"),
        (["--bits", "nan"], "from 2 to 8"),
        (["--bits", 4, "--precision", "int4"], "add int8 to --precision"),
        (["--bits", 4, "--compress", "store"], "by compression"),
        (["--neurons", 75], "needs sample inputs"),
        ([*CALIBRATED, "--neurons", 0.75], "as in 75"),
        ([*CALIBRATED, "--precision", "fp16"], "changes only int8 and int4"),
        ([*CALIBRATED, "--smallest"], "--test-data"),
        ([*CALIBRATED, "--smallest", "--test-data", TEST, "--bits", 4], "leave them out"),
        (
            [*CALIBRATED, "--neurons", 75, "--test-data", TEST, "--precision", "fp32"],
            "take fp32 out",
        ),
        (["--max-rise", 5], "needs --smallest"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_usage_names_the_fix(tmp_path, flags, words):
    assert words in refusal("export", CHECKPOINT, "--out", tmp_path, *flags, status=2)
