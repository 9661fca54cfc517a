"""The model index as the other runtimes read it, and models by id without it."""

import hashlib
import shutil
import sys
import urllib.parse
import zipfile

import pytest
import secryst.registry
import yaml
from servers import DIRECT, serve
from support import ROOT, imf, members, refusal, run

ID = "upper-1.0"


@pytest.fixture
def site(tmp_path):
    """A served release. Its `fault`, once set, answers every request."""
    folder = shutil.copytree(
        ROOT / "tests/released/0.1/release/upper", tmp_path / "site/upper"
    ).parent

    def answer(exchange):
        path = folder / exchange.path.lstrip("/")
        if server.fault:
            return server.fault(exchange)
        exchange.reply(*((200, path.read_bytes()) if path.is_file() else (404,)))

    with serve(answer) as server:
        imf("index", folder, "--base-url", server.url)
        server.folder, server.fault, server.index = folder, None, server.url + "/models.yaml"
        names = ["SECRYST_INDEX", "SECRYST_CACHE", "INTERSCRIPT_ML_INDEX", "INTERSCRIPT_ML_CACHE"]
        names += ["INTERSCRIPT_INDEX", "INTERSCRIPT_CACHE"]
        server.bare_env = DIRECT | dict.fromkeys(names, "") | {"HOME": tmp_path / "home"}
        server.env = server.bare_env | {"SECRYST_INDEX": server.index}
        yield server


def said_by_run(*flags, env, model=ID):
    done = imf("run", model, "bad", *flags, env=env)
    assert done.stdout == "BAD\n"
    return done.stderr


def test_the_digest_beside_an_index_is_checked(site):
    sidecar = site.folder / "models.yaml.sha256"
    digest = sidecar.read_text().split()[0]
    for text in [digest.upper(), f"{digest} *models.yaml\r\n"]:
        sidecar.write_text(text)
        assert said_by_run(env=site.env) == ""
    for text in ["0" * 64, ""]:
        sidecar.write_text(text)
        assert "the .sha256 file beside it says" in refusal("run", ID, "bad", env=site.env)
        for local in [site.folder / "models.yaml", (site.folder / "models.yaml").as_uri()]:
            assert said_by_run("--index", local, env=site.env) == ""
    sidecar.unlink()
    assert "no .sha256 file" in refusal("run", ID, "bad", env=site.env)


def test_the_default_index_is_that_of_the_newest_runtime(site):
    # The site, as a proxy that refuses, keeps the request at home.
    said = refusal("run", ID, "bad", env=site.bare_env | {"https_proxy": site.url})
    assert secryst.registry.DEFAULT_INDEX_URL in said


@pytest.mark.parametrize("stem", ["INTERSCRIPT_ML", "INTERSCRIPT"])
def test_the_newer_variables_apply_where_the_older_are_unset(site, stem, tmp_path):
    newer = {f"{stem}_INDEX": site.index, f"{stem}_CACHE": tmp_path / "newer"}
    # Should the variables be ignored, this keeps the request for the public index at home.
    said_by_run(env=site.bare_env | newer | {"https_proxy": site.url})
    older = {"SECRYST_CACHE": tmp_path / "older", f"{stem}_INDEX": "absent.yaml"}
    said_by_run(env=site.env | newer | older)
    cached = [path.parts[-4] for path in tmp_path.glob(f"**/models/{ID}/*.zip")]
    assert sorted(cached) == ["newer", "older"]


@pytest.mark.parametrize("name", ["secryst", "interscript-ml", "interscript"])
def test_models_in_any_default_cache_are_found(site, name, tmp_path):
    folder = tmp_path / f"home/.cache/{name}/models/{ID}"
    folder.mkdir(parents=True)
    shutil.move(site.folder / f"upper/{ID}-fp32.zip", folder)
    said_by_run(env=site.env)
    said_by_run(env=site.env | {"INTERSCRIPT_ML_CACHE": tmp_path / "newer"})


def test_a_withdrawn_model_is_not_served_in_silence(site):
    path = site.folder / "models.yaml"
    index = yaml.safe_load(path.read_text())
    index["models"][ID] |= {"status": "withdrawn", "withdraw_note": "It drops vowels."}
    path.write_text(yaml.safe_dump(index))
    imf("index", site.folder, "--base-url", site.url)
    assert "is withdrawn: It drops vowels." in said_by_run(env=site.env)
    assert said_by_run(env=site.env, model=f"{ID}-int8") == ""


def test_scripts_are_a_list(site):
    entry = yaml.safe_load((site.folder / "models.yaml").read_text())["models"][ID]
    assert entry["scripts"] == ["Latn", "Latn"]


def test_an_entry_has_a_native_prefix_only_while_its_zip_has_one(tmp_path):
    old = ROOT / f"tests/released/0.2/release/upper/{ID}-int8.zip"
    path = tmp_path / old.name

    def entry():
        imf("index", tmp_path, "--base-url", "https://example.org")
        return yaml.safe_load((tmp_path / "models.yaml").read_text())["models"][ID]

    (tmp_path / "metadata.yaml").write_bytes(members(old)["metadata.yaml"])
    imf("pack", "--source", old, "--metadata", tmp_path / "metadata.yaml", "--out", path)
    with zipfile.ZipFile(path) as archive:
        start = path.read_bytes()[: archive.getinfo("decoder-kv.onnx").header_offset]
    digest = hashlib.sha256(start).hexdigest()
    assert entry()["native_prefix"] == {"size": len(start), "sha256": digest}
    shutil.copy(old, path)
    assert "native_prefix" not in entry()


def test_file_urls_are_not_percent_encoded(site, tmp_path):
    name = "é 100%20"
    (site.folder / "upper").rename(site.folder / name)
    path = site.folder / "models.yaml"
    imf("index", site.folder, "--base-url", f"file://{site.folder}")
    script = f"import secryst; print(secryst.Model.load({ID!r}).translate('bad'))"
    env = site.bare_env | {"SECRYST_INDEX": path}
    assert run(sys.executable, "-c", script, env=env).stdout == "BAD\n"
    said_by_run(env=env | {"SECRYST_CACHE": tmp_path / "literal"})
    path.write_text(path.read_text().replace(name, urllib.parse.quote(name)))  # As 0.1 wrote it.
    said_by_run(env=env | {"SECRYST_CACHE": tmp_path / "encoded"})


@pytest.mark.parametrize(
    "fault",
    [
        lambda exchange: exchange.connection.close(),
        lambda exchange: exchange.reply(503),
        lambda exchange: exchange.reply(403),
        lambda exchange: exchange.reply(200, b"<html>Sign in to this network</html>"),
    ],
    ids=["cut", "503", "403", "portal"],
)
def test_a_cached_model_runs_without_the_index(site, fault, tmp_path):
    said_by_run(env=site.env)
    site.fault = fault
    assert "the last index seen is used" in said_by_run(env=site.env)
    for other in [f"{ID}-int8", "unknown-1.0"]:
        assert site.index in refusal("run", other, "bad", env=site.env)
    (cached,) = tmp_path.glob(f"home/**/{ID}/*.zip")
    shutil.copy(site.folder / f"upper/{ID}-int8.zip", cached)
    assert site.index in refusal("run", ID, "bad", env=site.env)
