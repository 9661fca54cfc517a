"""Tokenizers, added tokens, prefixes and generation settings."""

import json
import shutil

import numpy as np
import oracle
import pytest
import secryst
import transformers
import yaml
from support import (
    ALL_PRECISIONS,
    EXAMPLE,
    ROOT,
    Graphs,
    edit_json,
    encode,
    export,
    imf,
    in_oldest_runtime,
    json_lines,
    members,
    metadata_of,
    record_of,
    refusal,
    tokens_of,
    translate,
    write_jsonl,
)

# The gold fits a cap of 4, which keeps the gates of random models short.
PAIRS = [
    (row["input"], row["target"][:4]) for row in json_lines((EXAMPLE / "test.jsonl").read_text())
]
FAULTS = ROOT.parent / "shared/faults"


@pytest.fixture
def tagged(tmp_path):
    """A random model with the added tokens [lo] and [up]."""
    tokenizer = transformers.ByT5Tokenizer()
    tokenizer.add_tokens(["[lo]", "[up]"])
    oracle.random_model(vocab_size=386).save_pretrained(tmp_path / "tagged")
    tokenizer.save_pretrained(tmp_path / "tagged")
    return tmp_path / "tagged"


def gated(checkpoint, pairs, *flags, status):
    data = write_jsonl(checkpoint.parent / "pairs.jsonl", pairs)
    flags = ["--test-data", data, "--max-len", 4, "--precision", "fp32", "--id", "m-1.0", *flags]
    return imf(
        "export", checkpoint, "--out", checkpoint.parent / "zips", *flags, status=status
    ).stderr


def test_the_export_names_added_tokens(tagged, checkpoint, tmp_path):
    def said(folder, *flags):
        return imf("export", folder, "--out", tmp_path, *flags).stderr

    assert "added tokens ([lo], [up])" in said(tagged)
    assert "added tokens ([lo], [up])" in said(tagged, "--prefix", "[Lo]")
    assert "warning" not in said(tagged, "--prefix", "[lo]")
    transformers.ByT5Tokenizer().save_pretrained(checkpoint)
    assert "warning" not in said(checkpoint)
    for path in tagged.glob("*token*.json"):
        path.unlink()
    assert "386 ids, more than ByT5's 384" in said(tagged)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("[up]мир", "mir"), "line 8: the input holds [up]"),
        (("мир", "m[lo]ir"), "line 8: the target holds [lo]"),
        (("м<extra_id_0>р", "mir"), "line 8: the input holds <extra_id_0>"),
        (("м<unk>", "mir"), "line 8: the input holds <unk>"),
        (("мир", "mir</s>"), "line 8: the target holds </s>"),
    ],
)
def test_the_gate_fails_on_an_added_token(tagged, row, cause):
    assert cause in gated(tagged, [*PAIRS[:7], row, *PAIRS[7:]], status=1)
    assert not list(tagged.parent.glob("zips/*"))


def test_a_model_without_tokenizer_files_has_the_tokens_of_byt5(checkpoint):
    gated(checkpoint, [("<extra_id_125> <un k> [lo]", "<s>"), *PAIRS], status=0)
    assert "holds <extra_id_124>" in gated(checkpoint, [("<extra_id_124>", "a"), *PAIRS], status=1)


@pytest.mark.parametrize("saved_as", ["today", "before transformers 4.34"])
def test_a_prefix_is_tokenized_as_transformers_does(saved_as, tmp_path):
    tokenizer = transformers.ByT5Tokenizer()
    tokenizer.add_tokens(
        ["[lo]", "[lo]x", "«é»", transformers.AddedToken("<s>", lstrip=True, rstrip=True)]
    )
    tokenizer.add_tokens([transformers.AddedToken("en", single_word=True)])
    oracle.random_model(vocab_size=400).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    if saved_as != "today":
        edit_json(tmp_path / "tokenizer_config.json", added_tokens_decoder=...)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    for prefix in [
        "[lo]",
        "<khm>: ",
        "é [lo]x[lo] «é»[l",
        "a \t<s>\u00a0 b </s> c<unk>",
        "<extra_id_7><extra_id_124><extra_id_125>",
        "en ten end en",
    ]:
        path = export(tmp_path, tmp_path / "zips", f"--prefix={prefix}")["fp32"]
        record = record_of(members(path)["encoder.onnx"])
        expected = tokenizer(prefix, add_special_tokens=False).input_ids
        assert json.loads(record["imf.config"])["prefix_ids"] == expected
        assert metadata_of(path)["imf_export"]["prefix"] == prefix


@pytest.mark.parametrize("flags", [[], ["--no-input-eos"]], ids=str)
def test_the_encoder_puts_the_prefix_before_each_row_of_a_padded_batch(tagged, flags, tmp_path):
    graphs = Graphs(export(tagged, tmp_path, "--prefix", "[up]: ", *flags)["fp32"])
    rows = [encode("a"), encode("a longer row")]
    padded = [row + [0] * (len(rows[1]) - len(row)) for row in rows]
    actual = graphs.logits(padded, oracle.FED * 2)
    for row, logits in zip(rows, actual, strict=True):
        ids = [385, 61, 35, *(row[:-1] if flags else row)]
        np.testing.assert_allclose(logits, oracle.logits(oracle.load(tagged), [ids])[0], atol=1e-3)


def test_a_prefixed_zip_is_gated_and_runs_everywhere(tagged, tmp_path):
    gated(tagged, PAIRS, "--prefix", "[lo]", status=0)
    path = tmp_path / "zips/m-1.0-fp32.zip"
    flags = ["--checkpoint", tagged, "--test-data", tmp_path / "pairs.jsonl", "--max-len", 4]
    imf("parity", path, *flags)
    assert "weights digest" in refusal("parity", path, *flags, "--prefix", "[up]")
    other = export(tagged, tmp_path / "up", "--prefix", "[up]")["fp32"]
    assert "different prefixes" in refusal("parity", path, other, *flags, status=2)

    texts = [text for text, _ in PAIRS[:100]]  # Enough to be encoded in parts.
    model = oracle.load(tagged)
    expected = [oracle.greedy(model, [384, *encode(text)], 4) for text in texts]
    for engine in ["native", "onnx"]:
        assert tokens_of(translate(path, texts, "--max-len", 4, "--engine", engine)) == expected
    assert secryst.Model.load(path).generate(texts[0], 4) == expected[0]
    assert in_oldest_runtime(path, texts[:1])["tokens"][0][:4] == expected[0]


def test_the_registry_takes_the_new_options(tagged, tmp_path):
    (tmp_path / "m.yaml").write_text("id: m-1.0\n")
    model = {
        "checkpoint": ".",
        "subfolder": "tagged",
        "metadata": "m.yaml",
        "precisions": "fp32",
        "max_len": 2,
    }
    for more in [
        {"prefix": "[lo]"},
        {"prefix": "[up]"},
        {"any_past_shape": False, "assume_bytes": True},
    ]:
        model |= more
        (tmp_path / "r.yaml").write_text(yaml.safe_dump({"models": {"m": model}}))
        assert " built " in imf("build", tmp_path / "r.yaml", "--out", tmp_path / "out").stdout
        assert (
            metadata_of(tmp_path / "out/m/m-1.0-fp32.zip")["imf_export"]["prefix"]
            == model["prefix"]
        )


def test_bad_prefixes(checkpoint):
    assert "padding" in refusal("inspect", checkpoint, "--prefix", "a<pad>", status=2)
    assert "256 bytes" in refusal("inspect", checkpoint, "--prefix", "a" * 257, status=2)
    (checkpoint / "added_tokens.json").write_text('{"[lo]": 384}')
    assert "only 384 ids" in refusal("inspect", checkpoint, "--prefix", "[lo]")
    doubled = gated(
        checkpoint, [(f"en: {text}", gold) for text, gold in PAIRS], "--prefix", "en: ", status=0
    )
    assert "start with the prefix" in doubled


def test_run_puts_plain_text_before_each_input_and_window(example):
    flags = ["--prefix", "про", "--window", 8]
    assert (
        imf("run", example["fp32"], "мир", "", "дом лес", *flags).stdout
        == "promir\n\nprodom proles\n"
    )


def test_a_trained_model_with_tags(tmp_path):
    if not FAULTS.is_dir():
        pytest.skip("the tagged checkpoint is not beside this checkout")
    checkpoint = shutil.copytree(
        FAULTS / "tagged-checkpoint", tmp_path / "tagged", copy_function=shutil.copyfile
    )
    rows = [
        (row["input"], row["target"])
        for row in json_lines((FAULTS / "tagged-pairs.jsonl").read_text())
    ]
    said = gated(checkpoint, rows, status=1)
    assert "added tokens ([lo], [up])" in said and "line 1: the input holds [lo]" in said
    cut = [(text.removeprefix("[lo]"), gold) for text, gold in rows]
    flags = [
        "--prefix",
        "[lo]",
        "--test-data",
        write_jsonl(tmp_path / "cut.jsonl", cut),
        "--license",
        "MIT",
    ]
    for path in export(checkpoint, tmp_path / "out", *flags, precisions=ALL_PRECISIONS).values():
        imf("validate", path, "--strict")
        model = secryst.Model.load(path)
        assert sum(model.translate(text) == gold for text, gold in cut) == 534


@pytest.mark.parametrize("file", ["config.json", "tokenizer_config.json"])
def test_other_tokenizer_classes(checkpoint, file):
    (checkpoint / "tokenizer_config.json").write_text("{}")
    for name, status, is_named in [
        ("ByT5Tokenizer", 0, False),
        ("T5TokenizerFast", 0, False),
        ("PhonemeTokenizer", 1, True),
        ("BertTokenizerFast", 1, True),
        ("CanineTokenizer", 1, True),
    ]:
        edit_json(checkpoint / file, tokenizer_class=name)
        said = imf("inspect", checkpoint, status=status).stderr
        assert (name in said, "--assume-bytes" in said) == (is_named, is_named)
        assert imf("inspect", checkpoint, "--assume-bytes").stderr == ""


@pytest.mark.parametrize("file", ["config.json", "generation_config.json"])
def test_generation_settings_that_no_runtime_applies(checkpoint, file, tmp_path):
    edit_json(
        checkpoint / file,
        num_beams=1,
        repetition_penalty=1.0,
        suppress_tokens=[],
        max_length=99,
        min_length=1,
        forced_eos_token_id=1,
        eos_token_id=[1],
    )
    assert imf("inspect", checkpoint).stderr == ""
    search = {"no_repeat_ngram_size": 3, "repetition_penalty": 1.2, "num_beams": 4}
    edit_json(checkpoint / file, **search)
    said = imf("export", checkpoint, "--out", tmp_path / "warned").stderr
    assert all(f"{key} {value}" in said for key, value in search.items())

    for key, value in {
        "suppress_tokens": [5],
        "begin_suppress_tokens": [1],
        "bad_words_ids": [[7, 8]],
        "forced_bos_token_id": 0,
        "forced_decoder_ids": [[1, 9]],
        "min_length": 2,
        **({"eos_token_id": [1, 13]} if file != "config.json" else {}),
    }.items():
        edit_json(checkpoint / file, **{key: value})
        said = refusal("export", checkpoint, "--out", tmp_path / "refused")
        assert f"({key} {json.dumps(value).replace(' ', '')})" in said and "--assume-greedy" in said
        assert imf("inspect", checkpoint, "--assume-greedy").stderr == ""
        edit_json(checkpoint / file, **{key: ...})
    assert not (tmp_path / "refused").exists()
