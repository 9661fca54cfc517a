"""How `imf publish` merges a folder into the published index."""

import re
import shutil

import yaml
from fake_hosts import REPO
from publishing import ID, STORED, forge, index_of
from support import imf


def test_each_index_keeps_what_was_published_from_other_folders(site):
    github = site.github
    site.publish()
    first = github.public()
    site.take("*-fp32.zip")
    assert f"{ID} has no test vectors" in site.publish().stderr
    assert github.tagged(ID)["body"].count("| SHA-256 |") == 2
    site.take("*-fp16.zip")
    site.publish()
    assert [index_of(github, n)["models"][ID]["precision"] for n in [1, 2, 3]] == [
        "int8",
        "fp32",
        "fp32",
    ]

    site.take("*-int8.zip", model="plane")
    imf("index", site.folder, "--base-url", "file:///home/someone")
    path = site.folder / "models.yaml"
    path.write_text(
        f"# Ours.\n{path.read_text()}"
        f"  {ID}-int8: {{status: withdrawn}}\n"
        "  local-1.0: {url: 'file:///home/someone/local.zip'}\n"
        f"renames: {{old-1.0: {ID}}}\n"
    )
    assert "the entry local-1.0 of models.yaml is left out" in site.publish().stderr
    assert github.public()["index-v4/models.yaml"].startswith(b"# Ours.\n")
    assert b"someone" not in github.public()["index-v4/models.yaml"]
    earlier, models = (index_of(github, n)["models"] for n in [3, 4])
    assert models[f"{ID}-int8"] == earlier[f"{ID}-int8"] | {"status": "withdrawn"}
    assert models["old-1.0"] == earlier[ID] | {"alias_for": ID}
    assert models["arab-plane-1.0"]["kind"] == "plane"
    assert first.items() < github.public().items()
    assert "uploaded" not in site.publish().stdout
    path.unlink()
    assert "uploaded" not in site.publish().stdout
    path.write_text("version: 1\nrenames: {old-1.0: null}\n")
    site.publish()
    assert not [key for key in index_of(github, 5)["models"] if key.startswith("old")]


def edited(site, text):
    """Publishes with these changes. Gives the warnings, and the newest index's text and models."""
    (site.folder / "models.yaml").write_text(f"version: 1\n{text}\n")
    said = site.publish().stderr
    assert "uploaded" not in site.publish().stdout
    newest = [data for name, data in site.github.public().items() if name.endswith(".yaml")][-1]
    return said, newest.decode(), yaml.safe_load(newest)["models"]


def test_a_status_covers_an_ids_precisions_from_the_first_index_on(site):
    said, _, models = edited(site, f"models: {{{ID}: {{status: withdrawn, withdraw_note: Bad.}}}}")
    assert "models.yaml" not in said
    url = f"{site.github.url}/{REPO}/releases/download/index-v1/models.yaml"
    done = imf("run", f"{ID}-int8", "bad", "--index", url, env=site.env)
    assert done.stdout == "BAD\n" and "is withdrawn: Bad." in done.stderr
    site.take()
    _, _, models = edited(
        site, f"models: {{{ID}-int8: {{status: available}}, {ID}: {{status: withdrawn}}}}"
    )
    assert [models[key]["status"] for key in [ID, f"{ID}-int8"]] == ["withdrawn", "available"]


def test_a_rename_replaces_a_published_model_only_once_that_is_removed(site):
    shutil.copy(STORED / "plane/arab-plane-1.0-int8.zip", site.folder)
    _, _, before = edited(site, "")
    site.take()
    for target in [ID, "typo-1.0", "null"]:
        said, _, models = edited(site, f"renames: {{arab-plane-1.0: {target}}}")
        assert models == before and ("has no effect" in said) == (target != "null")
    said, _, models = edited(
        site, f"models: {{arab-plane-1.0: null}}\nrenames: {{arab-plane-1.0: {ID}}}"
    )
    assert said == "" and models["arab-plane-1.0-int8"]["alias_for"] == f"{ID}-int8"
    site.take("*-fp16.zip", model="plane")
    assert "has renamed; move it out" in site.publish(status=1).stderr


def test_slips_in_the_folders_index_are_pointed_out_and_can_be_undone(site):
    _, _, before = edited(site, "")
    said, text, models = edited(
        site,
        f"rename: {{a: b}}\nmodels: {{{ID}-int9: {{status: withdrawn}}, {ID}: {{staus: x}}, {ID}-int8: {{status: withdraw}},"
        " preview-1.0: {indexed_by: imf, url: 'http://localhost:8000/home/someone/a.zip'}}",
    )
    for slip in [
        "'rename'",
        "int9 of models.yaml is left out",
        "'staus'",
        "'withdraw'",
        "preview-1.0",
    ]:
        assert slip in said
    assert models.keys() == before.keys() and "someone" not in text
    said, text, models = edited(
        site, f"rename: null\nmodels: {{{ID}: {{staus: null}}, {ID}-int8: {{status: null}}}}"
    )
    assert models == before and "rename" not in text


def test_a_comment_replaces_only_the_one_at_its_place(site):
    edited(site, f"models:\n  # First.\n  {ID}: {{}}\n  # Second.\n  {ID}-int8: {{}}")
    _, text, _ = edited(site, f"models:\n  # Newer.\n  {ID}: {{}}\n  # Homeless.\n  gone-1.0: null")
    assert re.findall("#.*", text.replace("README.md#results", "").replace('"', "")) == [
        "# Newer.",
        "# Second.",
        "# Homeless.",
    ]


def test_a_zip_that_was_gated_again_stays_as_it_is_published(site):
    site.publish()
    before = site.github.public()
    forge(site, trained_from="other words")
    assert "is published already with the same graphs" in site.publish().stderr
    assert site.github.public() == before


def test_an_id_never_gets_other_weights(site):
    site.publish()
    index = site.github.tagged("index-v1")["assets"]["models.yaml"]
    index["data"] = re.sub(rb"weights_sha256: .*", b"weights_sha256: other", index["data"])
    site.take("*-fp16.zip")
    site.github.writes.clear()
    assert f"has other weights than the {ID} that" in site.publish(status=1).stderr
    assert site.github.writes == []
