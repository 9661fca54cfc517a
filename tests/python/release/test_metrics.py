"""`imf metrics`, beside the Python tool, with a loopback server for GitHub's raw host."""

import json

import pytest
import yaml
from servers import DIRECT, serve_folder
from support import imf, in_predecessor, refusal

PAGE = """# Results

## Khmer

| Model | CER |
|---|---|
| ByT5-small | 99 |

## G2P (Urdu text → IPA), Überblick 2026-08-14

Some prose with a 7.

| Model | Note | CER | EM |
|:--|---|--:|---|
| Old ByT5-small @ep3 | none | 31.5% | 1,204.5 |
| **ÉLÈVE** | n/a | **-2.25 %** (±0.1) | none |
| Short |
| Unscored | n/a % | 2.5 | 1 |

### Still in that section

| Metric | Value |
| --- | --- |
| Exact match | about 59.70% of 895 |

## Empty
"""
ANCHOR = "g2p-urdu-text-ipa-überblick-2026-08-14"
ROW = {"row": "byt5-small", "column": "CER", "as": "cer"}
# The tables of a model's entry, its metadata's metrics, and what else differs in the entry.
GOOD = {
    "column": ([ROW], [("cer", 31.5)], {}),
    "several": ([ROW | {"column": "EM", "as": "em"}, ROW], [("em", 1204.5), ("cer", 31.5)], {}),
    "first": (
        [{"row": "élève"}, {"row": "Exact", "as": "em"}],
        [("élève", -2.25), ("em", 59.7)],
        {},
    ),
    "integer": ([ROW], [("cer", 99)], {"anchor": "khmer"}),
    "elsewhere": ([ROW], [("cer", 31.5)], {"metadata": "models/column/column-1.0.metadata.yaml"}),
}
BAD = {
    "value": ([ROW], [("cer", 31.51)], {}, "the page has [cer 31.5]"),
    "name": ([ROW], [("wer", 31.5)], {}, "has [wer 31.5]"),
    "text": ([ROW], [("cer", "31.5")], {}, "cer as text"),
    "extra": ([ROW], [("cer", 31.5), ("em", 1)], {}, "mismatch"),
    "order": ([ROW, {"row": "Exact"}], [("Exact", 59.7), ("cer", 31.5)], {}, "in this order"),
    "row": ([{"row": "base"}], [], {}, "has no row 'base'"),
    "heading": ([ROW | {"column": "cer"}], [], {}, "use one of Model, Note, CER, EM"),
    "cell": ([{"row": "élève", "column": "EM"}], [], {}, "has no number under EM"),
    "short": ([{"row": "Short", "column": "EM"}], [], {}, "has no number"),
    "gap": ([{"row": "Unscored"}], [("Unscored", 2.5)], {}, "has no number"),
    "anchor": ([ROW], [], {"anchor": "still-in-that-section"}, "has no '## ' heading"),
    "table": ([ROW], [], {"anchor": "empty"}, "has no table"),
    "page": ([ROW], [], {"ref": "gone"}, "HTTP 404"),
    "file": ([ROW], [], {"metadata": "absent.yaml"}, "metadata source not found at absent.yaml"),
    "key": ([{"as": "cer"}], [], {}, "'row' is missing"),
}
THEIRS = """
import contextlib, io, json, sys, urllib.request, imf.cli
fetch = urllib.request.urlopen
urllib.request.urlopen = lambda url: fetch(url.replace("https://raw.githubusercontent.com", sys.argv[1]))
def verdict(mapping):
    with contextlib.redirect_stdout(io.StringIO()) as said:
        try:
            return imf.cli.main(["metrics", "--mapping", mapping]), said.getvalue()
        except Exception:
            return 1, None
print(json.dumps([verdict(mapping) for mapping in sys.argv[2:]]))
"""


@pytest.fixture
def project(tmp_path):
    """Each case has a mapping of its own, and the good ones share the default one too."""
    page = tmp_path / "host/org/repo/release/1.0/docs/RESULTS.md"
    page.parent.mkdir(parents=True)
    page.write_text(PAGE, newline="\r\n")
    entries = {}
    for name, (tables, metrics, changes, *_) in (GOOD | BAD).items():
        entry = {
            "repo": "org/repo",
            "ref": "release/1.0",
            "path": "docs/RESULTS.md",
            "anchor": ANCHOR,
        }
        entries[f"{name}-1.0"] = entry | {"protocol": "greedy", "tables": tables} | changes
        (tmp_path / f"{name}.yaml").write_text(
            yaml.safe_dump({f"{name}-1.0": entries[f"{name}-1.0"]})
        )
        (tmp_path / "models" / name).mkdir(parents=True)
        metadata = {"metrics": [{"name": key, "value": value} for key, value in metrics]}
        (tmp_path / f"models/{name}/{name}-1.0.metadata.yaml").write_text(
            json.dumps(metadata, ensure_ascii=False)
        )
    good = {f"{name}-1.0": entries[f"{name}-1.0"] for name in GOOD}
    (tmp_path / "models/metrics-sources.yaml").write_text(yaml.safe_dump({"models": good}))
    (tmp_path / "all.yaml").write_text(yaml.safe_dump(entries))
    with serve_folder(tmp_path / "host") as server:
        yield server, {"cwd": tmp_path, "env": DIRECT}


def test_each_verdict_is_the_python_tools(project):
    server, options = project
    mappings = [f"{name}.yaml" for name in GOOD | BAD]
    theirs = in_predecessor(THEIRS, server.url, *mappings, **options)
    for name, (status, said) in zip(GOOD | BAD, theirs, strict=True):
        done = imf(
            "metrics",
            "--mapping",
            f"{name}.yaml",
            "--base-url",
            server.url,
            status=status,
            **options,
        )
        assert status == (name in BAD) and said in (None, done.stdout)
        assert name in GOOD or (
            done.stderr.startswith(f"error: {name}-1.0: ") and BAD[name][3] in done.stderr
        )


def test_the_default_mapping_reads_each_page_once_and_one_fault_hides_no_other(project):
    server, options = project
    done = imf("metrics", "--base-url", server.url, **options)
    assert done.stdout == "metrics provenance: all models trace to RESULTS.md (5 models)\n"
    assert len(server.requests) == 1
    said = refusal("metrics", "--mapping", "all.yaml", "--base-url", server.url, **options)
    assert said.count("error: ") == len(BAD)
