"""URL templates, renames and comments in an index that imf writes."""

import shutil

import pytest
import yaml
from support import ROOT, imf, refusal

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
