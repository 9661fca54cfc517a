"""Hub names: faults against a loopback hub, and real weights where the real one is in reach."""

import hashlib
import json
import shutil
import sys
import time
from pathlib import Path

import huggingface_hub
import numpy as np
import oracle
import pytest
from planes import random_plane
from servers import DIRECT, serve
from support import ROOT, Graphs, env_python, export, imf, members, refusal, run

COMMIT = "c0" * 20
WEIGHTS = "model.safetensors"


class Hub:
    """Serves one repository, and redirects its weights to a second host as the real hub does."""

    def __init__(self, folder, cache):
        self.folder, self.cache = folder, cache
        self.hub_faults, self.store_faults = [], []
        self.absence = {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT}

    def answer_hub(self, exchange):
        if self.hub_faults:
            return self.hub_faults.pop(0)(exchange)
        if exchange.path.startswith("/old/name/"):
            return exchange.reply(
                307, headers={"Location": exchange.path.replace("old/name", "org/model")}
            )
        _, *repository, revision, name = exchange.path.split("/", 5)
        path = self.folder / name
        if repository != ["org", "model", "resolve"] or revision not in ["main", "v1", COMMIT]:
            return exchange.reply(404)
        if not path.exists():
            return exchange.reply(404, headers=self.absence)
        data = path.read_bytes()
        headers = {"X-Repo-Commit": COMMIT}
        if name == WEIGHTS:
            headers |= {
                "X-Linked-Etag": f'"{hashlib.sha256(data).hexdigest()}"',
                "X-Linked-Size": len(data),
            }
            return exchange.reply(302, headers=headers | {"Location": self.store.url + "/blob"})
        blob_id = hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
        return exchange.reply(200, data, headers | {"ETag": f'W/"{blob_id}"'})

    def answer_store(self, exchange):
        data = (self.folder / WEIGHTS).read_bytes()
        if self.store_faults:
            return self.store_faults.pop(0)(exchange, data)
        return exchange.reply(200, data)

    def env(self, **more):
        return {
            **DIRECT,
            "HF_ENDPOINT": self.front.url,
            "HF_HOME": self.cache,
            "HF_HUB_CACHE": self.cache / "hub",
            "HF_HUB_OFFLINE": "",
            "HF_TOKEN": "hf_secret",
            **more,
        }

    def ranges(self):
        return [headers.get("Range") for _, _, headers in self.store.requests]


@pytest.fixture
def hub(checkpoint, tmp_path):
    hub = Hub(checkpoint, tmp_path / "cache")
    with serve(hub.answer_hub) as hub.front, serve(hub.answer_store) as hub.store:
        yield hub


def cut(exchange, data):
    exchange.reply(200, data, cut_at=1000)


def test_download_cache_and_offline(hub, tmp_path):
    (hub.folder / "optimizer.pt").write_text("not needed")
    assert "HF_HUB_OFFLINE" in refusal("inspect", "org/model", env=hub.env(HF_HUB_OFFLINE=1))
    assert not hub.front.requests
    local = members(export(hub.folder, tmp_path / "local")["fp32"])
    remote = members(export("org/model", tmp_path / "remote", env=hub.env())["fp32"])
    assert remote["encoder.onnx"] == local["encoder.onnx"]
    fetched = {path.split("/")[-1] for verb, path, _ in hub.front.requests if verb == "GET"}
    assert fetched == {"config.json", "generation_config.json", WEIGHTS}
    assert all(
        headers["Authorization"] == "Bearer hf_secret" for _, _, headers in hub.front.requests
    )
    assert "Authorization" not in hub.store.requests[0][2]

    cached = huggingface_hub.hf_hub_download(
        "org/model", WEIGHTS, cache_dir=hub.cache / "hub", local_files_only=True
    )
    assert COMMIT in cached
    hub.front.requests.clear()
    imf("inspect", "org/model", env=hub.env(HF_HUB_OFFLINE=1))
    imf("inspect", "org/model", "--revision", COMMIT, env=hub.env())
    assert not hub.front.requests
    imf("inspect", "org/model", "--revision", "v1", env=hub.env())
    hub.hub_faults = [lambda exchange: exchange.reply(503)] * 9
    imf("inspect", "org/model", env=hub.env())
    assert len(hub.store.requests) == 1


@pytest.mark.parametrize("has_blobs", [False, True])
def test_a_cache_without_symbolic_links(hub, has_blobs, tmp_path):
    source = "#include <errno.h>\nint symlink(const char* a, const char* b) { errno = EPERM; return -1; }"
    compiler = ROOT / ".envs/build/bin/c++"
    run(compiler, "-xc", "-", "-shared", "-fPIC", "-o", tmp_path / "no_links.so", stdin=source)
    repository = hub.cache / "hub/models--org--model"
    if has_blobs:
        imf("inspect", "org/model", env=hub.env())
        shutil.rmtree(repository / "snapshots")
    for _ in range(2):
        imf("inspect", "org/model", env=hub.env(LD_PRELOAD=tmp_path / "no_links.so"))
    cached = Path(
        huggingface_hub.hf_hub_download(
            "org/model", WEIGHTS, cache_dir=hub.cache / "hub", local_files_only=True
        )
    )
    assert not cached.is_symlink() and cached.read_bytes() == (hub.folder / WEIGHTS).read_bytes()
    assert len(hub.store.requests) == 1 and any(repository.glob("blobs/*")) == has_blobs


def test_a_renamed_repository_is_followed(hub):
    assert "t5" in imf("inspect", "old/name", env=hub.env()).stdout


def test_a_cut_download_resumes_within_and_across_runs(hub):
    hub.store_faults = [cut] * 6
    assert "after 5 attempts" in refusal("inspect", "org/model", env=hub.env())
    imf("inspect", "org/model", env=hub.env())
    assert hub.ranges() == [None] + [f"bytes={n}000-" for n in range(1, 7)]


def test_a_server_that_ignores_ranges(hub):
    def whole(exchange, data):
        del exchange.headers["Range"]
        exchange.reply(200, data)

    hub.store_faults = [cut, whole]
    imf("inspect", "org/model", env=hub.env())
    assert hub.ranges() == [None, "bytes=1000-"]


def test_a_stalled_download_times_out_and_is_retried(hub):
    hub.store_faults = [lambda exchange, data: time.sleep(60)]
    imf("inspect", "org/model", env=hub.env(HF_HUB_DOWNLOAD_TIMEOUT=1))
    assert len(hub.store.requests) == 2


def test_a_wrong_digest_is_never_cached(hub):
    hub.store_faults = [
        lambda exchange, data: exchange.reply(200, data[:-1] + bytes([data[-1] ^ 1]))
    ] * 2
    assert "wrong digest" in refusal("inspect", "org/model", env=hub.env())
    assert all(path.stat().st_size < 5000 for path in hub.cache.rglob("blobs/*"))
    imf("inspect", "org/model", env=hub.env())


def test_refusals_and_rate_limits(hub):
    assert "HTTP 404" in refusal("inspect", "org/other", env=hub.env())
    assert "--revision" in refusal("inspect", "org/model", "--revision", "v9", env=hub.env())
    hub.hub_faults = [lambda exchange: exchange.reply(401)]
    message = refusal("inspect", "org/model", env=hub.env())
    assert "HTTP 401" in message and "HF_TOKEN" in message and "hf_secret" not in message

    hub.hub_faults = [lambda exchange: exchange.reply(429, headers={"Retry-After": 0})] * 7
    assert "HTTP 429, after 5 attempts" in refusal("inspect", "org/model", env=hub.env())
    imf("inspect", "org/model", env=hub.env())


def test_a_rate_limit_is_waited_out(hub):
    limited_until = time.monotonic() + 6

    def limit(exchange):
        left = limited_until - time.monotonic()
        if left <= 0:
            return hub.answer_hub(exchange)
        hub.hub_faults.append(limit)
        exchange.reply(429, headers={"RateLimit": f'"resolvers";r=0;t={int(left)}'})

    hub.hub_faults = [limit]
    said = imf("inspect", "org/model", env=hub.env()).stderr
    assert said.count("note: waiting out a rate limit: ") == 1


def test_only_the_hub_itself_marks_a_file_absent(hub):
    hub.absence, own = {}, hub.absence
    imf("inspect", "org/model", env=hub.env())
    assert not list(hub.cache.rglob(".no_exist/*/*"))
    hub.absence = own
    imf("inspect", "org/model", env=hub.env())
    known = huggingface_hub.try_to_load_from_cache("org/model", "spiece.model", hub.cache / "hub")
    assert known is huggingface_hub._CACHED_NO_EXIST


@pytest.mark.parametrize("flags", [[], ["--revision", COMMIT]], ids=["branch", "commit"])
@pytest.mark.parametrize(
    "answer",
    [
        (401,),
        (403,),
        (200, b"<html>Sign in</html>"),
        (302, b"", {"Location": "http://127.0.0.1:9/"}),
    ],
    ids=lambda answer: str(answer[0]),
)
def test_a_complete_cache_serves_when_the_hub_does_not(hub, answer, flags):
    hub.absence = {}
    expected = imf("inspect", "org/model", env=hub.env()).stdout
    hub.hub_faults = [lambda exchange: exchange.reply(*answer)] * 99
    done = imf("inspect", "org/model", *flags, env=hub.env())
    assert done.stdout == expected and "the cached copy is used" in done.stderr


@pytest.mark.parametrize(
    "variables",
    [{"HF_HOME": "~/x"}, {"HF_HUB_CACHE": "$HOME/${PLACE}/$UNSET_HERE"}, {"XDG_CACHE_HOME": "~/c"}],
    ids=str,
)
def test_paths_are_expanded_as_the_python_client_does(hub, variables, tmp_path, monkeypatch):
    env = hub.env(HOME=tmp_path / "home", PLACE="y")
    for name in ["HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"]:
        monkeypatch.delenv(name, raising=False)
        env.pop(name, None)
    imf("inspect", "org/model", env=env | variables, cwd=tmp_path)
    script = (
        "import huggingface_hub as h; print(h.try_to_load_from_cache('org/model', 'config.json'))"
    )
    found = run(sys.executable, "-c", script, env=env | variables, cwd=tmp_path).stdout
    assert found.startswith(str(tmp_path / "home"))


def test_the_token_can_be_withheld(hub):
    imf("inspect", "org/model", env=hub.env(HF_HUB_DISABLE_IMPLICIT_TOKEN=1))
    assert not any("Authorization" in headers for _, _, headers in hub.front.requests)


def test_a_model_in_a_subfolder(hub):
    oracle.random_model(d_ff=33).save_pretrained(hub.folder / "runs/best")
    assert "d_ff 80" in imf("inspect", "org/model", env=hub.env()).stdout
    for offline in ["", "1"]:
        done = imf(
            "inspect", "org/model", "--subfolder", "runs/best/", env=hub.env(HF_HUB_OFFLINE=offline)
        )
        assert "d_ff 33" in done.stdout
    cached = huggingface_hub.hf_hub_download(
        "org/model",
        WEIGHTS,
        subfolder="runs/best",
        cache_dir=hub.cache / "hub",
        local_files_only=True,
    )
    assert Path(cached).read_bytes() == (hub.folder / "runs/best" / WEIGHTS).read_bytes()
    assert "--subfolder" in refusal("inspect", "org/model", "--subfolder", "absent", env=hub.env())
    refusal("inspect", "org/model", "--subfolder", "../x", env=hub.env(), status=2)


@pytest.mark.parametrize("name", ["google/flan-t5-small", "google-t5/t5-small"])
def test_real_weights(name, tmp_path):
    answer = imf("inspect", name, status=1, env={"HF_HUB_CACHE": tmp_path / "cache"}).stderr
    if "subword" not in answer and (
        "attempts" in answer or "HTTP 4" in answer or "OFFLINE" in answer
    ):
        pytest.skip(f"the hub is out of reach: {answer}")
    assert "is a subword model with a vocabulary of 32128" in answer
    assert (
        json.loads(next(tmp_path.glob("cache/*/snapshots/*/config.json")).read_text())["model_type"]
        == "t5"
    )

    run(env_python("oracle"), "-m", "bench.hub_model", name, tmp_path / "cut", cwd=ROOT)
    graphs = Graphs(export(tmp_path / "cut", tmp_path)["fp32"])
    expected = oracle.logits(oracle.load(tmp_path / "cut"))
    np.testing.assert_allclose(
        graphs.logits(oracle.SOURCE, oracle.FED), expected, atol=1e-3, rtol=0
    )


def test_a_plane_model_fetches_only_its_backbones_config(hub, tmp_path):
    random_plane().save(tmp_path)
    imf("export", tmp_path / "model.pt", "--base", "org/model", "--out", tmp_path, env=hub.env())
    assert {path.rpartition("/")[2] for _, path, _ in hub.front.requests} == {"config.json"}
    assert not hub.store.requests
