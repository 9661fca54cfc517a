"""URL templates, renames and comments in an index that imf writes."""

import shutil
import sys

import pytest
import yaml
from support import ROOT, imf, refusal, run

ID = "upper-1.0"
GITHUB = "https://example.org/team/models/releases/download/{id}/{file}"


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "tests/released/0.2/release/upper", tmp_path / "release/upper")
    return tmp_path / "release"


def indexed(folder, url=GITHUB):
    warnings = imf("index", folder, "--url", url).stderr
    return yaml.safe_load((folder / "models.yaml").read_text())["models"], warnings


def test_a_template_gives_each_file_its_url_without_folders(folder):
    (folder / f"upper/{ID}-int4.zip").rename(folder / "upper/a {id}#1.zip")
    models, _ = indexed(folder)
    start = f"https://example.org/team/models/releases/download/{ID}/"
    assert models[ID]["url"] == f"{start}{ID}-fp32.zip"
    assert models[f"{ID}-int8"]["url"] == f"{start}{ID}-int8.zip"
    assert models[f"{ID}-int4"]["url"] == f"{start}a%20%7Bid%7D%231.zip"
    models, _ = indexed(folder, "https://example.org/{key}/main/{file}?download=1")
    assert models[ID]["url"] == f"https://example.org/{ID}/main/{ID}-fp32.zip?download=1"
    assert models[f"{ID}-int8"]["url"].startswith(f"https://example.org/{ID}-int8/main/")


def test_only_entries_that_the_template_covers_need_a_zip(folder):
    indexed(folder)
    (folder / f"upper/{ID}-int4.zip").unlink()
    models, warnings = indexed(folder)
    assert f"{ID}-int4" not in models and "no valid zip backs it" in warnings
    (folder / f"upper/{ID}-int8.zip").unlink()
    models, warnings = indexed(folder, "https://example.org/{file}")
    assert "/download/" in models[f"{ID}-int8"]["url"] and warnings == ""


@pytest.mark.parametrize(
    "flags, message",
    [
        ([], "either --base-url for the whole folder or --url"),
        (["--url", GITHUB, "--base-url", "https://example.org"], "either --base-url"),
        (["--url", "https://example.org/{id}"], "--url needs {file}"),
        (["--url", "https://example.org/{name}/{file}"], "has '{name}', but its fields are"),
        (["--url", "https://example.org/{file"], "has '{file', but"),
        (["--url", "example.org/{file}"], "--url must start with https://"),
        (["--base-url", GITHUB], "give this template as --url"),
    ],
)
def test_a_wrong_address_is_wrong_usage(folder, flags, message):
    assert message in refusal("index", folder, *flags, status=2)
    assert not (folder / "models.yaml").exists()


def test_two_zips_never_share_a_url(folder):
    (folder / f"upper/{ID}-int8.zip").rename(folder / f"{ID}-int4.zip")
    assert "would have the same URL as" in refusal("index", folder, "--url", GITHUB)


def append(folder, text):
    with (folder / "models.yaml").open("a") as file:
        file.write(text)


def test_a_rename_is_an_entry_that_the_python_runtime_loads(folder, tmp_path):
    url = f"file://{folder}/upper/{{file}}"
    indexed(folder, url)
    append(folder, f"renames:\n  oldest-1.0: old-1.0\n  old-1.0: {ID}\n")
    models, warnings = indexed(folder, url)
    assert warnings == ""
    for old in ["old-1.0", "oldest-1.0"]:
        for suffix in ["", "-int8"]:
            assert models[old + suffix] == models[ID + suffix] | {"alias_for": ID + suffix}
    env = {"SECRYST_INDEX": folder / "models.yaml", "SECRYST_CACHE": tmp_path / "cache"}
    script = "import secryst; print(secryst.Model.load('oldest-1.0').translate('bad'))"
    assert run(sys.executable, "-c", script, env=env).stdout == "BAD\n"
    assert indexed(folder, url) == (models, "")


def test_an_alias_follows_its_target_and_goes_with_its_rename(folder):
    indexed(folder)
    append(
        folder,
        f"  old-1.0: {{alias_for: x, sha256: '0', note: mine}}\nrenames: {{old-1.0: {ID}}}\n",
    )
    (folder / f"upper/{ID}-fp32.zip").unlink()
    models, _ = indexed(folder)
    assert models["old-1.0"] == models[f"{ID}-fp16"] | {"alias_for": ID, "note": "mine"}
    path = folder / "models.yaml"
    path.write_text(path.read_text().split("renames:")[0])
    assert set(indexed(folder)[0]) == {ID, f"{ID}-fp16", f"{ID}-int8", f"{ID}-int4"}


def test_an_id_whose_zips_are_gone_becomes_an_alias(folder):
    plane = shutil.copytree(ROOT / "tests/released/0.2/release/plane", folder / "plane")
    indexed(folder)
    shutil.rmtree(plane)
    append(folder, f"renames: {{arab-plane-1.0: {ID}}}\n")
    models, warnings = indexed(folder)
    assert models["arab-plane-1.0"] == models[ID] | {"alias_for": ID} and warnings == ""


@pytest.mark.parametrize(
    "renames, warning",
    [
        ("{a-1.0: absent-1.0}", "leads to no entry"),
        ("{a-1.0: b-1.0, b-1.0: a-1.0}", "leads to no entry"),
        ("{a-1.0: [x]}", "leads to no entry"),
        (f"{{{ID}: theirs-1.0}}", "still has a zip of its own"),
        (f"{{theirs-1.0: {ID}-int8}}", "still has a zip of its own"),
        ("[a-1.0]", "is not a map"),
    ],
)
def test_a_rename_that_cannot_work_changes_no_entry(folder, renames, warning):
    indexed(folder)
    append(folder, "  theirs-1.0: {url: 'https://example.org/theirs.zip'}\n")
    before, _ = indexed(folder)
    append(folder, f"renames: {renames}\n")
    after, warnings = indexed(folder)
    assert after == before and warning in warnings


COMMENTED = """\
# Our models.

---
version: 1  # never 2
models:
  # Theirs, until March.
  theirs-1.0: &shared   # ask first
    url: https://example.org/a#fragment
    note: "quoted # text"  # after a quote
    story: |
      # inside a block
      it's # also inside
    scripts: [Latn, 'a # b']  # a list
    steps:
      # the first step
      - name: one  # its name
      - two
  copy-1.0: *shared  # the same
  # Soon gone.
  gone-1.0: {indexed_by: imf, url: "https://example.org/team/models/releases/download/a/b"}
# The end.
"""


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_comments_stay_with_what_they_are_about(folder, encoding, newline):
    path = folder / "models.yaml"
    path.write_text(COMMENTED, encoding, newline=newline)
    models, _ = indexed(folder)
    for key in ["theirs-1.0", "copy-1.0"]:
        assert models[key] == yaml.safe_load(COMMENTED)["models"][key]
    text = path.read_text()
    assert text.startswith("# Our models.\n\nversion: 1  # never 2\nmodels:\n  # Theirs, until")
    for kept in [
        "March.\n  theirs-1.0:  # ask first\n",
        '    note: "quoted # text"  # after a quote\n',
        "    scripts:  # a list\n",
        "      # the first step\n      - name: one  # its name\n",
        "  copy-1.0:  # the same\n",
    ]:
        assert text.count(kept) == 1
    assert text.endswith("\n# Soon gone.\n# The end.\n")
    assert text.count("# inside a block") == 2
    indexed(folder)
    assert path.read_text() == text


def test_a_status_may_be_written_before_its_entry(folder):
    (folder / "models.yaml").write_text(f"version: 1\nmodels: {{{ID}: {{status: withdrawn}}}}")
    models, warnings = indexed(folder)
    assert (models[ID]["status"], models[ID]["precision"], warnings) == ("withdrawn", "fp32", "")
