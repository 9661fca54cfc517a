"""Registry builds, the index, and models by id."""

import concurrent.futures
import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
import time

import oracle
import pytest
import torch
import yaml
from servers import DIRECT, serve_folder
from support import EXAMPLE, IMF, edit_json, imf, json_lines, refusal, run, snapshot, write_registry

NAMES = ["first", "second", "third"]


@pytest.fixture
def registry(tmp_path):
    return write_registry(tmp_path / "source")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """A finished build, and how long it took."""
    folder = tmp_path_factory.mktemp("undisturbed")
    started = time.monotonic()
    build(write_registry(folder / "source"), folder / "out")
    return folder / "out", time.monotonic() - started


@pytest.fixture
def out(undisturbed, tmp_path):
    return shutil.copytree(undisturbed[0], tmp_path / "out")


def build(registry, out, *flags, **options):
    models = json.loads(imf("build", registry, "--out", out, "--json", *flags, **options).stdout)[
        "models"
    ]
    return {model["name"]: (model["status"], model["precisions"]) for model in models}


def edit_registry(registry, name, **changes):
    document = yaml.safe_load(registry.read_text())
    document["models"][name] |= changes
    registry.write_text(yaml.safe_dump(document))


def test_what_is_published(undisturbed):
    folder = undisturbed[0] / "first"
    for precision in ["fp32", "fp16", "int8"]:
        imf("validate", folder / f"first-1.0-{precision}.zip", "--strict")
        assert (
            json.loads((folder / f"first-1.0-margins-{precision}.json").read_text())["samples"]
            == 600
        )
    golden = json_lines((folder / "first-1.0-golden.jsonl").read_text())
    assert (golden[0], len(golden)) == (
        {"input": "мир", "tokens": [112, 108, 117], "output": "mir"},
        101,
    )


def test_each_indexed_id_has_its_vectors(out):
    imf("index", out, "--base-url", "https://example.org")
    entries = yaml.safe_load((out / "models.yaml").read_text())["models"]
    files = {path.name.removesuffix("-vectors.json"): path for path in out.rglob("*-vectors.json")}
    assert files.keys() == entries.keys() >= {"first-1.0-fp16", "second-1.0", "second-1.0-int8"}
    for key, path in files.items():
        file = json.loads(path.read_text())
        assert (file["model"], file["candidate"]["zip_sha256"]) == (key, entries[key]["sha256"])
        assert file["vectors"][0] == {"src": "мир", "out": "mir"}
        imf("conformance", path.with_name(entries[key]["filename"]), "--check", path)


def test_vectors_follow_the_zip_that_the_index_will_choose(registry, out):
    def vectors():
        files = (out / "first").glob("*-vectors.json")
        return {path.name: json.loads(path.read_text())["candidate"] for path in files}

    before = vectors()
    (out / "first/first-1.0-vectors.json").unlink()
    edit_registry(registry, "first", precisions="int8")
    build(registry, out, "--model", "first")
    assert vectors() == before
    edit_registry(registry, "first", precisions=["fp32", "fp16"], test_data=None)
    build(registry, out, "--model", "first")
    assert vectors() == before  # The same graphs keep their evidence.
    for path in out.glob("first/*-fp*.zip"):
        path.unlink()
    build(registry, out, "--model", "first")
    assert list(vectors()) == ["first-1.0-int8-vectors.json"]
    edit_registry(registry, "first", precisions="int8", test_data="test.jsonl")
    build(registry, out, "--model", "first")
    assert list(vectors().values()) == [before["first-1.0-int8-vectors.json"]] * 2

    edit_json(out / "second/second-1.0-vectors.json", candidate=before["first-1.0-vectors.json"])
    said = imf("index", out, "--base-url", "https://example.org").stderr
    assert said.count("other graphs") == said.count("second-1.0-vectors.json: was made with") == 1


def test_a_model_that_gives_no_safe_vector_is_built_once_with_a_warning(registry, tmp_path):
    model = oracle.random_model(num_layers=1, num_decoder_layers=1)
    model.lm_head.weight[:] = 0
    model.lm_head.weight[300:302] = torch.randn(model.config.d_model) * torch.tensor([[1], [-1]])
    model.save_pretrained(registry.parent / "first")
    edit_registry(registry, "first", precisions="fp32", max_len=4, probes=None)
    flags = ["build", registry, "--out", tmp_path / "out", "--model", "first"]
    assert "no input gives a safe vector" in imf(*flags).stderr
    assert "up-to-date" in imf(*flags).stdout and not list(tmp_path.rglob("*-vectors.json"))


def test_finished_work_is_skipped_by_content(registry, out):
    stamps = {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    assert build(registry, out) == dict.fromkeys(NAMES, ("up-to-date", []))
    assert {path: path.stat().st_mtime_ns for path in out.rglob("*")} == stamps
    assert imf("build", registry, "--out", out, "--model", "third").stdout.split("\n")[
        1
    ].split() == ["third", "up-to-date", "-"]


def test_damaged_outputs_are_replaced(registry, out, undisturbed):
    path = out / "first/first-1.0-int8.zip"
    status = path.stat()
    with path.open("r+b") as file:
        file.seek(status.st_size // 2)
        file.write(b"damage")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    os.truncate(out / "second/second-1.0-int8.zip", 1000)
    (out / "third/third-1.0-golden.jsonl").unlink()
    (out / "first/first-1.0-vectors.json").write_text("{}")
    damaged = snapshot(out)
    assert build(registry, out, "--dry-run")["first"] == ("would-build", ["int8"])
    assert snapshot(out) == damaged
    assert build(registry, out) == {
        "first": ("built", ["int8"]),
        "second": ("built", ["int8"]),
        "third": ("built", []),
    }
    assert snapshot(out) == snapshot(undisturbed[0])


def test_changed_inputs_are_rebuilt(registry, out):
    model = oracle.load(EXAMPLE / "checkpoint")
    model.lm_head.weight[0, 0] += 1e-3
    model.save_pretrained(registry.parent / "third")
    with (registry.parent / "second.yaml").open("a") as metadata:
        metadata.write("note: new\n")
    assert [status for status, _ in build(registry, out).values()] == [
        "up-to-date",
        "built",
        "built",
    ]


def test_one_failing_model_does_not_stop_the_others(registry, tmp_path):
    edit_registry(registry, "first", checkpoint="absent")
    edit_registry(registry, "second", probes=[{"input": "мир", "output": "peace"}])
    done = imf("build", registry, "--out", tmp_path / "out", status=1)
    assert [line.split()[:2] for line in done.stdout.splitlines()[1:]] == [
        ["first", "failed"],
        ["second", "failed"],
        ["third", "built"],
    ]
    assert "the probe 'мир' gave 'mir', not 'peace'" in done.stderr
    assert [path.name for path in tmp_path.glob("out/*/*.zip")] == ["third-1.0-fp16.zip"]


def test_a_bad_registry(registry, tmp_path):
    assert "it has: first, second, third" in refusal(
        "build", registry, "--out", tmp_path, "--model", "x"
    )
    for text, cause in [
        ("models:\n  a:\n    checkpoint: c\n    metdata: m\n", "line 4: unknown key 'metdata'"),
        ("models:\n  a: {checkpoint: c}\n", "needs both checkpoint and metadata"),
        ("models:\n  ../a: {checkpoint: c, metadata: m}\n", "no slash"),
        (
            "models:\n  a: {checkpoint: c, metadata: m, precisions: [fp8]}\n",
            "line 2: unknown precision",
        ),
        ("models: {}\n", "lists no models"),
    ]:
        registry.write_text(text)
        assert cause in refusal("build", registry, "--out", tmp_path)


def test_two_builds_on_one_folder(registry, undisturbed, tmp_path):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        left, right = pool.map(lambda _: build(registry, tmp_path / "out"), range(2))
    assert all({left[name][0], right[name][0]} == {"built", "up-to-date"} for name in NAMES)
    assert snapshot(tmp_path / "out") == snapshot(undisturbed[0])


@pytest.mark.slow
def test_fifty_kills(registry, undisturbed, tmp_path):
    expected, seconds = snapshot(undisturbed[0]), undisturbed[1]
    out = tmp_path / "out"
    rng = random.Random(0)
    kills = 0
    while kills < 50:
        process = subprocess.Popen(
            [IMF, "build", registry, "--out", out],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            assert process.wait(rng.uniform(0, seconds / 4)) == 0
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
            kills += 1
            for path in out.glob("*/*.zip"):
                assert path.read_bytes() == expected[str(path.relative_to(out))]
        else:
            assert snapshot(out) == expected
            shutil.rmtree(out)
    build(registry, out)
    assert snapshot(out) == expected


def test_a_full_disk_is_worth_a_retry(registry, undisturbed, tmp_path):
    if run("unshare", "-rm", "true", status=None).returncode != 0:
        pytest.skip("a small file system cannot be mounted here")
    (tmp_path / "disk").mkdir()
    script = """
        mount -t tmpfs -o size=1m none disk
        for size in 1m 3m 6m; do
            mount -o remount,size=$size disk
            "$1" build "$2" --out disk; echo $? >> statuses
            cp -r disk full-$size
        done
        mount -o remount,size=200m disk && "$1" build "$2" --out disk && cp -r disk out
    """
    done = run("unshare", "-rm", "sh", "-c", script, "sh", IMF, registry, cwd=tmp_path)
    assert "No space left" in done.stderr
    assert (tmp_path / "statuses").read_text().split() == ["75"] * 3
    expected = snapshot(undisturbed[0])
    for path in tmp_path.glob("full-*/*/*.zip"):
        assert path.read_bytes() == expected[f"{path.parent.name}/{path.name}"]
    assert snapshot(tmp_path / "out") == expected


def test_the_index_keeps_what_it_does_not_own(out):
    foreign = {"other-1.0": {"kind": "plane", "size": 3, "note": "no"}, "incomplete-1.0": None}
    (out / "models.yaml").write_text(
        yaml.safe_dump({"version": 1, "models": foreign, "renames": {"a-1.0": "first-1.0"}})
    )
    done = imf("index", out, "--base-url", "https://example.org/m/")
    assert "third-1.0-fp16.zip is left out" in done.stderr
    index = yaml.safe_load((out / "models.yaml").read_text())
    ours = ["first-1.0", "first-1.0-fp16", "first-1.0-int8", "second-1.0", "second-1.0-int8"]
    aliases = ["a-1.0", "a-1.0-fp16", "a-1.0-int8"]
    assert sorted(index["models"]) == sorted([*foreign, *ours, *aliases])
    assert foreign.items() <= index["models"].items() and index["renames"] == {"a-1.0": "first-1.0"}
    entry = index["models"]["first-1.0"]
    assert (entry["url"], entry["precision"]) == (
        "https://example.org/m/first/first-1.0-fp32.zip",
        "fp32",
    )
    assert entry["size"] == (out / "first/first-1.0-fp32.zip").stat().st_size

    os.truncate(out / "first/first-1.0-int8.zip", 100)
    imf("index", out, "--base-url", "https://example.org/m")
    del index["models"]["first-1.0-int8"], index["models"]["a-1.0-int8"]
    assert yaml.safe_load((out / "models.yaml").read_text()) == index


@pytest.fixture
def served(out, tmp_path):
    with serve_folder(out) as server:
        imf("index", out, "--base-url", server.url)
        server.env = {
            **DIRECT,
            "SECRYST_INDEX": server.url + "/models.yaml",
            "SECRYST_CACHE": tmp_path / "cache",
        }
        server.downloads = lambda: [path for _, path, _ in server.requests if ".zip" in path]
        yield server


def test_the_python_runtime_loads_by_id_and_shares_its_cache(served):
    script = "import secryst; print(secryst.Model.load('first-1.0-int8').translate('мир'))"
    assert run(sys.executable, "-c", script, env=served.env).stdout == "mir\n"
    assert imf("run", "first-1.0-int8", "мир", env=served.env).stdout == "mir\n"
    assert len(served.downloads()) == 1


def test_concurrent_callers_download_once_and_a_damaged_cache_heals(served, tmp_path):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        outputs = pool.map(
            lambda _: imf("run", "first-1.0", "мир", env=served.env).stdout, range(5)
        )
    assert (list(outputs), len(served.downloads())) == (["mir\n"] * 5, 1)
    (cached,) = (tmp_path / "cache/models/first-1.0").iterdir()
    cached.write_bytes(b"damaged")
    assert imf("run", "first-1.0", "мир", env=served.env).stdout == "mir\n"


def test_parts_renames_and_bad_entries(served, out, tmp_path):
    index = yaml.safe_load((out / "models.yaml").read_text())
    entry = index["models"]["first-1.0"]
    whole = (out / "first" / entry["filename"]).read_bytes()
    parts = []
    for number, piece in enumerate([whole[:1000], whole[1000:]]):
        (out / f"part{number}").write_bytes(piece)
        parts.append(
            {
                "url": f"{served.url}/part{number}",
                "sha256": hashlib.sha256(piece).hexdigest(),
                "size": len(piece),
            }
        )
    index["renames"] = {"old-1.0": "parts-1.0", "loop-1.0": "loop-1.0"}
    index["models"] |= {
        "parts-1.0": entry | {"url": None, "parts": parts},
        "swapped-1.0": entry | {"parts": parts[::-1]},
        "wrong-1.0": entry | {"sha256": "0" * 64},
        "escape-1.0": entry | {"filename": "../../x.zip"},
        "plane-1.0": {"kind": "plane"},
    }
    (tmp_path / "index.yaml").write_text(yaml.safe_dump(index))
    flags = ["мир", "--index", tmp_path / "index.yaml"]
    assert imf("run", "old-1.0", *flags, env=served.env).stdout == "mir\n"
    for name, cause in [
        ("swapped", "do not join"),
        ("wrong", "does not have the sha256"),
        ("escape", "no plain filename"),
        ("plane", "no plain filename"),
        ("loop", "known ids are"),
        ("unknown", "first-1.0, first-1.0-fp16"),
    ]:
        assert cause in refusal("run", f"{name}-1.0", *flags, env=served.env)
    assert list(snapshot(tmp_path / "cache/models")) == [f"parts-1.0/{entry['filename']}"]


def test_a_mistyped_path_is_not_an_id(served):
    for path in ["first-1.0.zip", "./first-1.0", "zips/first-1.0", "model"]:
        assert "No such file" in refusal("run", path, "a", env=served.env)
    assert not served.requests
