"""The text profile in a zip: learned by the gate, given by the author, or overridden by a flag."""

import shutil

import pytest
from planes import PLANE, export_plane
from support import (
    EXAMPLE,
    export,
    imf,
    members,
    metadata_of,
    refusal,
    rezip,
    short_pairs,
    translate,
    write_jsonl,
)

CHECKPOINT = EXAMPLE / "checkpoint"


def gate(path, data):
    return imf("parity", path, "--checkpoint", CHECKPOINT, "--test-data", data)


def how_it_reads(path, *flags):
    return imf("run", path, "да", "--stats", *flags).stderr.split("stats: read ")[1].strip()


def test_the_gate_learns_a_profile_and_settles_the_exports_guesses(tmp_path):
    path = export(CHECKPOINT, tmp_path)["fp32"]
    assert "imf_text" not in metadata_of(path) and metadata_of(path)["source_script"] == "Zyyy"
    gate(path, EXAMPLE / "test.jsonl")
    metadata = metadata_of(path)
    assert metadata["imf_text"] == {
        "unit": "word",
        "scripts": ["Cyrl", "Grek"],
        "normal_form": "nfc",
        "adds_marks": False,
        "longest": 24,
        "in_words": "",
    }
    assert (metadata["source_script"], metadata["target"]) == ("Cyrl, Grek", "Latn")
    assert b"| From | Cyrl, Grek |" in members(path)["README.md"]
    # The model never saw a word this long, and garbles it whole.
    done = imf("run", path, "Hello, государственного университета, радиолокатором!")
    assert done.stdout == "Hello, gosudarstvennogo universiteta, radiolokatorom!\n"


def test_an_export_with_test_data_learns_a_plane_models_profile(tmp_path):
    path = export_plane(PLANE, tmp_path, "--test-data", PLANE / "test.jsonl")["fp32"]
    assert how_it_reads(path) == "by lines, 64 bytes at most, in Arab, as nfc, adding only marks"
    assert metadata_of(path)["source_script"] == "Arab"


def test_test_data_settles_only_a_task_that_was_guessed(tmp_path):
    phonemes = [(word, " ".join(latin)) for word, latin in short_pairs()]
    data = write_jsonl(tmp_path / "pairs.jsonl", phonemes)
    guessed = export(CHECKPOINT, tmp_path / "a")["fp32"]
    gate(guessed, data)
    done = imf("export", CHECKPOINT, "--out", tmp_path, "--id", "m-1.0", "--precision", "fp32",
               "--task", "translit", "--test-data", data)  # fmt: skip
    assert [metadata_of(path)["task"] for path in [guessed, tmp_path / "m-1.0-fp32.zip"]] == [
        "g2p",
        "translit",
    ]
    assert "source_script is a guess" not in done.stderr


def test_a_guess_that_the_data_leaves_open_reaches_no_index(tmp_path):
    def release(folder, pairs, *more):
        data = write_jsonl(tmp_path / "pairs.jsonl", pairs)
        flags = ["--id", "m-1.0", "--license", "MIT", "--test-data", data, "--metrics", "cer"]
        return export(CHECKPOINT, tmp_path / folder, *flags, *more)["fp32"]

    swapped = [(latin, word) for word, latin in short_pairs()]
    path = release("swapped", swapped)
    assert "imf_text" not in metadata_of(path) and "parity" in metadata_of(path)
    imf("validate", path)
    said = refusal("validate", path, "--strict")
    assert all(f"{key} is a guess" in said for key in ["task", "source_script", "target"])
    assert "task is a guess" in refusal("index", path.parent, "--base-url", "https://example.org")

    gate(path, write_jsonl(tmp_path / "right.jsonl", short_pairs()))
    imf("validate", path, "--strict")
    assert (metadata_of(path)["source_script"], metadata_of(path)["target"]) == ("Cyrl", "Latn")
    given = ["--task", "translit", "--source-script", "Zyyy", "--target", "Latn"]
    imf("validate", release("given", swapped, *given), "--strict")


def test_data_that_is_in_doubt_publishes_no_score_unasked(tmp_path):
    data = write_jsonl(tmp_path / "pairs.jsonl", [(word, word) for word, _ in short_pairs()])
    assert "metrics" not in metadata_of(export(CHECKPOINT, tmp_path, "--test-data", data)["fp32"])


def test_a_flag_wins_over_the_author_and_the_author_over_the_data(tmp_path, short_words):
    (tmp_path / "m.yaml").write_text("source_script: Grek\nimf_text:\n  Longest: 40\n")
    flags = ["--metadata", tmp_path / "m.yaml", "--test-data", short_words]
    path = export(CHECKPOINT, tmp_path, *flags)["fp32"]
    assert how_it_reads(path) == "by words, 40 bytes at most, in Cyrl+Grek, as nfc"
    overrides = ["--unit", "line", "--window", 99, "--normalize", "nfd", "--keep-letters"]
    assert (
        how_it_reads(path, *overrides)
        == "by lines, 99 bytes at most, in Cyrl+Grek, as nfd, adding only marks"
    )

    profile = metadata_of(path)["imf_text"] | {"normal_form": "none"}
    edited = rezip(path, tmp_path / "edited.zip", metadata={"imf_text": profile})
    gate(edited, short_words)
    assert metadata_of(edited)["imf_text"] == profile


def test_a_profile_that_scores_worse_than_raw_decoding_gives_way_to_rows(example, tmp_path):
    path = shutil.copy(example["fp32"], tmp_path)
    inputs = [f"{word} &amp; да" for word, _ in short_pairs()]
    pairs = [(row["input"], row["output"]) for row in translate(path, inputs)]
    done = gate(path, write_jsonl(tmp_path / "pairs.jsonl", pairs))
    assert metadata_of(path)["imf_text"]["unit"] == "row" and "raw than" in done.stderr
    assert imf("run", path, pairs[0][0]).stdout == pairs[0][1] + "\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("unit: words", "line 3: imf_text.unit is 'words'; it must be word, line or row"),
        ("scripts: [Cyrillic]", "line 3: imf_text.scripts is 'Cyrillic'; it must be a list of ISO"),
        ("longest: 0", "line 3: imf_text.longest is '0'; it must be a number of bytes from 4"),
        ("adds_marks: maybe", "line 3: imf_text.adds_marks is 'maybe'; it must be true or false"),
        ("units: word", "line 3: imf_text has no key 'units'; use unit,"),
        ("\nunit: word", "line 4: imf_text is empty; indent its keys"),
        ("- word", "line 3: imf_text must be a map"),
    ],
)
def test_a_malformed_profile_is_refused_with_its_line(tmp_path, line, cause):
    (tmp_path / "m.yaml").write_text(f"id: m-1.0\nimf_text:\n  {line}\n")
    said = refusal("export", CHECKPOINT, "--out", tmp_path, "--metadata", tmp_path / "m.yaml")
    assert f"m.yaml: {cause}" in said


def test_a_zip_loads_with_a_later_releases_key_but_not_with_a_wrong_value(example, tmp_path):
    later = rezip(example["int8"], tmp_path / "a.zip", metadata={"imf_text": {"case": "lower"}})
    assert imf("run", later, "да").stdout == "da\n"
    wrong = rezip(example["int8"], tmp_path / "b.zip", metadata={"imf_text": {"unit": 3}})
    assert "b.zip: metadata.yaml: line " in refusal("run", wrong, "да")
    assert "imf_text.unit" in imf("validate", wrong, status=1).stderr
