"""Metadata as PyYAML writes it, and as editors spoil it."""

import pytest
import yaml
from support import EXAMPLE, export, metadata_of, refusal


def test_every_escape_comes_through_as_its_character(tmp_path):
    notes = ["a\u00a0b", "\x85é\u0145", "x\ufffe\uffff", "\ufdd0", "\u2028\u2029", "\x7f\x1b", "à…"]
    text = yaml.safe_dump({"id": "m-1.0", "notes": notes})
    assert all(escape in text for escape in [r"\_", r"\N", r"\uFFFE"])
    (tmp_path / "m.yaml").write_text(text)
    zips = export(EXAMPLE / "checkpoint", tmp_path, "--metadata", tmp_path / "m.yaml")
    assert metadata_of(zips["fp32"])["notes"] == notes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```yaml\nid: m-1.0\n```\n", "line 1: is Markdown's fence"),
        ("id: m-1.0\nmetrics:\n\t- name: cer\n", "line 3: is indented with a tab"),
        ("id: m-1.0\nmetrics:\u00a0\n  - name: cer\n", "line 2: has a no-break space"),
        ("id:\u00a0m-1.0\nlicense: MIT\n", "line 1: has a no-break space"),
        ("id: m-1.0\nlicense\u00a0: MIT\n", "line 2: has a no-break space"),
        ("id: m-1.0\nlicense:\u00a0MIT\n", "line 2: has a no-break space"),
    ],
)
def test_what_yaml_does_not_take_is_named(tmp_path, text, cause):
    (tmp_path / "m.yaml").write_text(text)
    flags = ["--metadata", "m.yaml", "--out", "out"]
    assert f"m.yaml: {cause}" in refusal("export", EXAMPLE / "checkpoint", *flags, cwd=tmp_path)
