"""Calibrated, coarse and pruned zips. PyTorch is the oracle of what they lose."""

import hashlib
import json
import re
import signal
import subprocess
import time
import unicodedata
import zipfile

import numpy as np
import onnx
import oracle
import planes
import pytest
import torch
import yaml
from support import (
    EXAMPLE,
    IMF,
    Graphs,
    encode,
    engine_logits,
    export,
    imf,
    in_oldest_runtime,
    in_predecessor,
    json_lines,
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

CHECKPOINT, SAMPLE, TEST = EXAMPLE / "checkpoint", EXAMPLE / "sample.jsonl", EXAMPLE / "test.jsonl"
CALIBRATED = ["--calibrate", SAMPLE]
INTEGERS = ["int8", "int4"]
SAMPLE_PAIRS, TEST_PAIRS = (
    [(row["input"], row["target"]) for row in json_lines(path.read_text())]
    for path in (SAMPLE, TEST)
)


def int8(out, *flags, checkpoint=CHECKPOINT):
    return export(checkpoint, out, *flags, precisions=["int8"])["int8"]


def divergence(expected, actual):
    """At a temperature of 4, since the example models are sure of nearly everything."""
    own, other = (
        torch.tensor(np.concatenate(part)).double().div(4).log_softmax(-1)
        for part in (expected, actual)
    )
    return float((own.exp() * (own - other)).sum(-1).mean())


def losses(zips, pairs=TEST_PAIRS[:60], checkpoint=CHECKPOINT):
    """Of each zip's KV graph on ONNX Runtime, with the gold text fed."""
    rows = [([encode(text)], [[0, *encode(gold)[:-1]]]) for text, gold in pairs]
    model = oracle.load(checkpoint)
    expected = [oracle.logits(model, *row)[0] for row in rows]
    return [
        divergence(expected, [graphs.logits(*row)[0] for row in rows])
        for graphs in map(Graphs, zips)
    ]


def matrices_in(path):
    return [
        onnx.numpy_helper.to_array(tensor)
        for name, data in members(path).items()
        if name.endswith(".onnx")
        for tensor in onnx.load_from_string(data).graph.initializer
        if len(tensor.dims) == 2 and ".weight" in tensor.name and "bias" not in tensor.name
    ]


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    return export(
        CHECKPOINT, tmp_path_factory.mktemp("calibrated"), *CALIBRATED, precisions=INTEGERS
    )


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    flags = ["--bits", 4, "--neurons", 75, "--metadata", EXAMPLE / "metadata.yaml"]
    return int8(tmp_path_factory.mktemp("small"), *CALIBRATED, *flags)


@pytest.mark.parametrize("precision, most", [("int8", 0.7), ("int4", 0.5)])
def test_calibration_lessens_the_loss(example, calibrated, precision, most):
    before, after = losses([example[precision], calibrated[precision]])
    assert after < most * before


def test_no_pair_of_calibrated_weights_can_saturate(calibrated):
    matrices = [
        np.abs(one.astype(int)) for one in matrices_in(calibrated["int8"]) if one.dtype == np.int8
    ]
    assert max((one[::2] + one[1::2]).max() for one in matrices) == 127


@pytest.mark.parametrize(
    "lacking", ["щюжψώ", "αβγδεζηθικλμνξοπρστυφχψωάέήίόύώς"], ids=["letters", "script"]
)
def test_letters_that_the_sample_lacks_are_not_harmed(example, tmp_path, lacking):
    lacks = {pair: set(pair[0].lower()).isdisjoint(lacking) for pair in SAMPLE_PAIRS + TEST_PAIRS}
    flags = [
        "--calibrate",
        write_jsonl(tmp_path / "sample.jsonl", [pair for pair in lacks if lacks[pair]]),
    ]
    zips = export(CHECKPOINT, tmp_path, *flags, precisions=INTEGERS)
    coarse = int8(tmp_path / "coarse", *flags, "--bits", 4)
    nearest = [example["int8"], example["int4"], int8(tmp_path / "nearest", "--bits", 4)]
    found = losses(
        [*zips.values(), coarse, *nearest], [pair for pair in lacks if not lacks[pair]][:60]
    )
    assert all(after < before for after, before in zip(found[:3], found[3:], strict=True))


def test_a_product_that_the_sample_hardly_excites_is_rounded_to_nearest(tmp_path):
    model = oracle.load(CHECKPOINT)
    # The first layer's neurons now lie far down the GELU's tail for every byte.
    block = model.encoder.block[0].layer[1]
    model.shared.weight[:, 0] = -100 * model.shared.weight.std()
    block.layer_norm.weight[0] = 1
    block.DenseReluDense.wi_0.weight[:] = 0
    block.DenseReluDense.wi_0.weight[:, 0] = 0.75
    model.save_pretrained(checkpoint := tmp_path / "model")
    nearest, calibrated = (
        {
            tensor.name: tensor.raw_data
            for tensor in onnx.load_from_string(members(path)["encoder.onnx"]).graph.initializer
        }
        for path in (
            int8(tmp_path / str(len(flags)), *flags, checkpoint=checkpoint)
            for flags in ([], CALIBRATED)
        )
    )
    idle, busy = (f"encoder.block.{n}.layer.1.DenseReluDense.wo.weight" for n in range(2))
    assert calibrated[idle] == nearest[idle] and calibrated[busy] != nearest[busy]


@pytest.mark.parametrize("seed", range(5))
def test_models_of_any_shape_gain(tmp_path, seed):
    shape = oracle.random_shape(seed)
    oracle.random_model(seed=seed, **shape).save_pretrained(checkpoint := tmp_path / "model")
    texts = [" ".join(text for text, _ in SAMPLE_PAIRS[at : at + 2]) for at in range(0, 440, 2)]
    flags = ["--calibrate", write_jsonl(tmp_path / "sample.jsonl", texts)]
    zips = [
        path
        for own in ([], flags)
        for path in export(checkpoint, tmp_path / str(len(own)), *own, precisions=INTEGERS).values()
    ]
    found = losses(zips, TEST_PAIRS[:20], checkpoint)
    assert found[2] < found[0] and found[3] < found[1]
    small = int8(tmp_path / "small", *flags, "--bits", 7, "--neurons", 90, checkpoint=checkpoint)
    assert losses([small], TEST_PAIRS[:20], checkpoint)[0] < 0.05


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


def test_the_search_publishes_the_smallest_candidate_within_its_limit(
    tmp_path, example, short_words
):
    flags = [
        *CALIBRATED,
        "--smallest",
        "--test-data",
        short_words,
        "--metadata",
        EXAMPLE / "metadata.yaml",
    ]
    shown = imf("export", CHECKPOINT, "--out", tmp_path, *flags).stdout
    rows = re.findall(
        r"^ +([\d.]+) +([\d.]+) % +([\d.]+) MB +[\d.]+ % +(\S+) % +\S+ *(.*)$", shown, re.M
    )
    ((bits, neurons, size, rise, _),) = (row for row in rows if row[4] == "chosen")
    assert float(rise) <= 3 and len(rows) >= 5
    assert all(float(row[3]) >= 3 for row in rows if float(row[2]) < float(size))
    (path,) = tmp_path.glob("*.zip")
    assert path.stat().st_size == pytest.approx(float(size) * 1e6, abs=7000)
    assert path.stat().st_size < example["int8"].stat().st_size / 2
    recipe = metadata_of(path)["imf_export"]["recipe"]
    assert (recipe["bits"], recipe["max_rise"]) == (float(bits), 3)
    assert recipe.get("neurons", 192) == 192 * float(neurons) / 100
    imf("validate", "--strict", path)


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


def test_the_search_feeds_a_plane_model_its_own_classes(tmp_path):
    pairs = [(pair["input"], pair["target"]) for pair in planes.PAIRS]
    others = [
        (f"{text} ({n % 7}0{n % 9})", f"{gold} ({n % 7}0{n % 9})")
        for n, (text, gold) in enumerate(pairs[:240])
    ]
    data = ["--test-data", planes.PLANE / "test.jsonl", "--der-max", 100]
    flags = ["--smallest", "--calibrate", write_jsonl(tmp_path / "sample.jsonl", others), *data]
    done = imf("export", *planes.source(planes.PLANE), "--out", tmp_path, *flags, status=None)
    own, gated = (
        float(re.search(pattern, done.stdout)[1])
        for pattern in (r"rate is ([\d.]+)", r"der_reference ([\d.]+)")
    )
    assert own == pytest.approx(gated, rel=0.6)
    assert float(re.search(r"der_delta (\S+),", done.stdout)[1]) < 0.5


@pytest.mark.parametrize("marked", ["test data", "both"])
def test_a_diacritizers_rows_are_known_with_or_without_their_marks(tmp_path, marked):
    pairs = [
        (pair["input"][0] + planes.FATHA + pair["input"][1:], pair["target"])
        for pair in planes.PAIRS
    ]
    test = write_jsonl(tmp_path / "test.jsonl", pairs)
    flags = [
        "--test-data",
        test,
        "--calibrate",
        test if marked == "both" else planes.PLANE / "test.jsonl",
    ]
    assert "calibration sees 600 of its 600 rows" in refusal(
        "export", *planes.source(planes.PLANE), "--out", tmp_path, *flags
    )


def test_a_sample_need_not_be_laid_out_as_the_test_data_is(tmp_path):
    """The overlap shows that both files were read."""
    for name, head, between in [("test.csv", "word;roman\n", ";"), ("sample.txt", "", "\t")]:
        (tmp_path / name).write_text(
            head + "".join(between.join(pair) + "\n" for pair in TEST_PAIRS)
        )
    flags = [
        "--test-data",
        tmp_path / "test.csv",
        "--input-column",
        "word",
        "--target-column",
        "roman",
    ]
    long = write_jsonl(tmp_path / "long.jsonl", [*TEST_PAIRS, ("мир " * 2000, "mir " * 2000)])
    for sample in ([TEST], [tmp_path / "sample.txt"], [long, "--smallest"]):
        assert "calibration sees 600 of" in refusal(
            "export", CHECKPOINT, "--out", tmp_path, *flags, "--calibrate", *sample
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


def test_an_interrupted_search_leaves_nothing(tmp_path, short_words):
    command = [
        IMF,
        "export",
        CHECKPOINT,
        "--out",
        tmp_path,
        *CALIBRATED,
        "--smallest",
        "--test-data",
        short_words,
    ]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while not any(tmp_path.iterdir()) and process.poll() is None:
        time.sleep(0.001)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) != 0 and not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "rows, flags, words",
    [
        ([], [], "has 0 bytes of distinct inputs, but calibration needs at least 5000"),
        (SAMPLE_PAIRS[:100] * 9, [], "needs at least 5000"),
        (
            [f"word{n}" for n in range(900)],
            ["--test-data", TEST],
            "are in Latn, but .* inputs in Cyrl",
        ),
        ([f"слово{n}" for n in range(900)], ["--test-data", TEST], "inputs in Grek"),
        ([f"word{n}" for n in range(900)], ["--source-script", "Cyrl"], "inputs in Cyrl"),
        (TEST_PAIRS, ["--test-data", TEST], "calibration sees 600 of its 600 rows"),
        ([text for text, _ in SAMPLE_PAIRS], ["--test-data", TEST, "--smallest"], "needs pairs"),
        (
            [(text, "1234") for text, _ in SAMPLE_PAIRS],
            ["--test-data", TEST, "--smallest"],
            "most of its targets wrong",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unfit_sample_is_refused(tmp_path, rows, flags, words):
    sample = write_jsonl(tmp_path / "sample.jsonl", rows)
    assert re.search(
        words,
        refusal("export", CHECKPOINT, "--out", tmp_path / "out", "--calibrate", sample, *flags),
    )
    assert not list(tmp_path.glob("out/*"))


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
