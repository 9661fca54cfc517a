"""The maintainer's own limits, the scores that a zip publishes, and a zip as the reference."""

import json
import shutil

import oracle
import pytest
import yaml
from support import (
    EXAMPLE,
    export,
    imf,
    json_lines,
    members,
    metadata_of,
    refusal,
    short_pairs,
    snapshot,
    translate,
    write_jsonl,
)

CHECKPOINT = EXAMPLE / "checkpoint"


@pytest.fixture(scope="module")
def hard_words(tmp_path_factory):
    """Every fourth gold has a letter more, which the model will not write."""
    pairs = [(text, gold + "h" * (i % 4 == 0)) for i, (text, gold) in enumerate(short_pairs())]
    return write_jsonl(tmp_path_factory.mktemp("hard") / "hard.jsonl", pairs)


def published(path):
    return {metric["name"]: metric["value"] for metric in metadata_of(path)["metrics"]}


def test_a_faithful_export_of_a_bad_model_is_not_published(hard_words, tmp_path):
    flags = ["export", CHECKPOINT, "--out", tmp_path, "--precision", "fp32", "--cer-max", 5]
    assert "--cer-max needs --test-data" in refusal(*flags, status=2)
    done = imf(*flags, "--test-data", hard_words, status=1)
    assert "cer_delta 0.0000" in done.stdout and "over --cer-max 5" in done.stderr
    assert snapshot(tmp_path) == {}


def test_the_maintainer_chooses_the_published_scores(hard_words, tmp_path):
    data = ["--test-data", hard_words, "--convention", "corpus-level"]
    flags = [*data, "--license", "MIT", "--metrics", "der,cer", "--cer-max", 10]
    path = export(CHECKPOINT, tmp_path, *flags)["fp32"]
    scores = json.loads(imf("eval", path, *data, "--json").stdout)
    assert published(path) == {"cer": scores["cer"], "der": scores["der"]} and scores["cer"] > 5
    assert all("corpus-level" in metric["protocol"] for metric in metadata_of(path)["metrics"])
    imf("validate", path, "--strict")

    imf("parity", path, "--checkpoint", CHECKPOINT, *data, "--metrics", "exact_match")
    assert published(path) == {"exact_match": scores["exact_match"]}
    readme = members(path)["README.md"].decode()
    assert readme.count("## Results") == 1 and "exact\\_match" in readme and "| der |" not in readme
    imf("validate", path, "--strict")
    assert "bleu" in refusal(
        "parity", path, "--checkpoint", CHECKPOINT, *data, "--metrics", "bleu", status=2
    )


def test_a_registry_has_the_same_limits_and_builds_again_when_they_change(hard_words, tmp_path):
    (tmp_path / "m.yaml").write_text("id: m-1.0\nlicense: MIT\n")
    model = {"checkpoint": str(CHECKPOINT), "metadata": "m.yaml", "test_data": str(hard_words)}
    model |= {"precisions": "fp32", "metrics": ["wer"]}

    def build(status=0, **keys):
        (tmp_path / "r.yaml").write_text(yaml.safe_dump({"models": {"m": model | keys}}))
        return imf("build", tmp_path / "r.yaml", "--out", tmp_path / "out", status=status)

    assert "over 'wer_max: 20'" in build(1, wer_max=20).stderr
    assert not list(tmp_path.rglob("*.zip"))
    assert "built" in build(wer_max=30.5).stdout
    assert list(published(tmp_path / "out/m/m-1.0-fp32.zip")) == ["wer"]
    assert "up-to-date" in build(wer_max=30.5).stdout
    assert "under 'exact_match_min: 90'" in build(1, wer_max=30.5, exact_match_min=90).stderr
    assert "expected a number" in build(1, cer_max="2,5").stderr


def against(reference, *zips_and_flags, data, status=0):
    flags = ["--reference", reference, "--test-data", data, "--json"]
    return json_lines(imf("parity", *zips_and_flags, *flags, status=status).stdout)


def test_a_zip_stands_in_for_the_checkpoint(example, short_words, tmp_path):
    fp32, int8 = (shutil.copy(example[precision], tmp_path) for precision in ["fp32", "int8"])
    itself, result = against(fp32, fp32, int8, data=short_words)
    assert "no parity is recorded" in itself["warnings"][0] and "parity" not in metadata_of(fp32)
    assert metadata_of(int8)["parity"]["reference_sha256"] == metadata_of(fp32)["sha256"]

    flags = ["--checkpoint", CHECKPOINT, "--test-data", short_words, "--json"]
    expected = json.loads(imf("parity", int8, *flags).stdout)
    assert result["margins"] == pytest.approx(expected["margins"], rel=1e-2)
    assert result["cer_reference"] == expected["cer_reference"]
    assert "reference_sha256" not in metadata_of(int8)["parity"]


def test_a_traced_reference_has_its_logits_mended(example, traced, short_words):
    (result,) = against(traced["fp32"], example["fp32"], "--check-only", data=short_words)
    assert result["margins"]["kld_mean"] < 1e-9 and not result["warnings"]


def test_the_share_of_rows_that_differ_has_a_limit(pristine, tmp_path):
    zips = export(pristine, tmp_path, precisions=["fp32", "int4"])
    pairs = short_pairs()[:40]
    data = write_jsonl(tmp_path / "pairs.jsonl", pairs)
    flags = ["--max-len", 8, "--engine", "onnx"]
    rows = [translate(path, [text for text, _ in pairs], *flags) for path in zips.values()]
    differing = sum(a["tokens"] != b["tokens"] for a, b in zip(*rows, strict=True))
    for limit, is_missed in [(2.5 * differing, False), (2.5 * differing - 0.1, True)]:
        flags = ["--max-len", 8, "--mismatch-max", limit]
        (result,) = against(zips["fp32"], zips["int4"], *flags, data=data, status=1)
        assert (
            any(f"mismatch limit: {differing} of 40" in why for why in result["failures"])
            == is_missed
        )


def test_references_that_prove_nothing_are_refused(example, short_words, tmp_path):
    flags = ["parity", example["int8"], "--test-data", short_words, "--check-only", "--limit", 5]
    assert "not an fp32 zip" in refusal(*flags, "--reference", example["fp16"])
    for both in [[], ["--reference", example["fp32"], "--checkpoint", CHECKPOINT]]:
        assert "either --checkpoint or --reference" in refusal(*flags, *both, status=2)
    oracle.random_model(vocab_size=259).save_pretrained(tmp_path / "other")
    said = refusal(
        *flags, "--reference", export(tmp_path / "other", tmp_path)["fp32"], "--max-len", 4
    )
    assert "other weights" in said and "vocabulary of 259" in said


def test_check_only_writes_nothing(example, short_words, tmp_path):
    for name in ["zips", "tmp"]:
        (tmp_path / name).mkdir()
    path = shutil.copy(example["int8"], tmp_path / "zips")
    before = snapshot(tmp_path), (tmp_path / "zips").stat().st_mtime_ns
    flags = ["--checkpoint", CHECKPOINT, "--test-data", short_words, "--check-only"]
    assert "OK (parity)" in imf("parity", path, *flags, env={"TMPDIR": tmp_path / "tmp"}).stdout
    assert (snapshot(tmp_path), (tmp_path / "zips").stat().st_mtime_ns) == before
    assert not list((tmp_path / "tmp").iterdir())
