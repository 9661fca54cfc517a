"""`imf publish`, with the real gh and hf against loopback servers."""

import html
import re
import shutil
import signal
import subprocess
import sys
import threading
import zipfile

import pytest
import yaml
from fake_hosts import REPO, sha256
from publishing import FLAGS, ID, INT8, STORED, forge, index_of
from support import IMF, ROOT, imf, refusal, run, snapshot


def test_a_release_reaches_both_hosts_and_runs_from_each(site):
    site.take("*-fp32.zip", f"{ID}-vectors.json", "*-int8*")
    before = snapshot(site.folder)
    plan = site.publish(*FLAGS["hub"], "--dry-run").stdout
    assert site.github.writes == site.hub.writes == []
    done = site.publish(*FLAGS["hub"])
    assert done.stdout == plan.replace("would-upload", "uploaded    ").replace("would be", "is")
    assert done.stderr == "" and snapshot(site.folder) == before

    assert set(site.github.public()) == {
        *(f"{ID}/{ID}-{name}" for name in ["vectors.json", "int8-vectors.json"]),
        *(f"{ID}/{ID}-{name}.zip{end}" for name in ["fp32", "int8"] for end in ["", ".sha256"]),
        *(f"index-v1/models.yaml{end}" for end in ["", ".sha256"]),
    }
    digest = run("sha256sum", INT8, cwd=site.folder).stdout
    assert site.github.public()[f"{ID}/{INT8}.sha256"].decode() == digest
    assert site.hub.repositories[f"team/{ID}-int8"][INT8] == (site.folder / INT8).read_bytes()
    release = site.github.tagged(ID)
    assert release["make_latest"] == "false"
    for row in ["| Task | translit", "| cer | 0.0", "| Parity |", digest[:64], "| BSD-3-Clause |"]:
        assert row in release["body"]

    urls = re.findall("^the index is (.*)", done.stdout, re.M)
    assert len(urls) == 2
    script = f"import secryst; print(secryst.Model.load('{ID}-int8').translate('bad'))"
    for number, (url, host) in enumerate(zip(urls, [site.github, site.hub], strict=True)):
        env = site.env | {"SECRYST_INDEX": url, "SECRYST_CACHE": site.folder.parent / str(number)}
        assert run(sys.executable, "-c", script, env=env).stdout == "BAD\n"
        assert imf("run", ID, "bad", env=env).stdout == "BAD\n"
        (index,) = (data for name, data in host.public().items() if name.endswith("models.yaml"))
        assert yaml.safe_load(index)["models"][ID]["url"].startswith(host.url)
        host.writes.clear()
    again = site.publish(*FLAGS["hub"]).stdout
    assert again == done.stdout.replace("uploaded  ", "up-to-date")
    assert site.github.writes == site.hub.writes == []


@pytest.mark.parametrize("took_effect", [False, True])
def test_a_second_run_finishes_after_a_failure_at_any_write(site, took_effect):
    github = site.github
    site.publish()
    whole, notes, count = github.public(), github.tagged(ID)["body"], len(github.writes)
    assert count == 9
    for github.fail_at in range(count):
        github.releases, github.writes, github.fails_after_writing = {}, [], took_effect
        said = site.publish(status=1).stderr
        assert "Refused for now" in said and "run the same command again" in said
        # Readers see a release whole or not at all, and the index only after its models.
        assert github.public() in [{}, {k: v for k, v in whole.items() if ID in k}, whole]
        site.publish()
        assert github.public() == whole and len(github.releases) == 2
        assert github.tagged(ID)["body"] == notes


def test_a_second_run_finishes_on_the_hub_and_github_waits_with_its_index(site):
    site.hub.fail_at = 5  # This is the commit to the second repository.
    assert "Refused for now" in site.publish(*FLAGS["hub"], status=1).stderr
    assert not [name for name in site.github.public() | site.hub.public() if "index" in name]
    said = site.publish(*FLAGS["hub"]).stdout
    assert f"up-to-date    {site.hub.url}/team/{ID}/resolve/main/{INT8}\n" in said
    assert f"uploaded      {site.hub.url}/team/{ID}-int8/resolve/main/{INT8}\n" in said
    assert "team/imf-index/index-v1/models.yaml.sha256" in site.hub.public()


@pytest.mark.parametrize("where", ["github", "github without digests", "hub"])
def test_other_bytes_of_the_same_size_stop_everything(site, where):
    other = {INT8: (site.folder / INT8).read_bytes()[::-1]}
    if where == "hub":
        site.hub.repositories[f"team/{ID}"] = other
    else:
        site.github.add(ID, other)
        site.github.gives_digests = where == "github"
    said = site.publish(*FLAGS["hub"], status=1).stderr
    assert f"{INT8}: is published with other bytes" in said
    assert site.github.writes == site.hub.writes == []


def test_a_release_from_another_tool_is_completed_and_keeps_its_words(site):
    theirs = {INT8: (site.folder / INT8).read_bytes(), f"{INT8}.sha256": b"spelled otherwise"}
    site.github.gives_digests = False
    site.github.add(ID, theirs | {f"{ID}-int8-vectors.json": b"{}"}, body="Our own notes.")
    older = {"version": 1, "models": {"theirs-1.0": {"url": "https://example.org/theirs.zip"}}}
    for version in [9, 12, 2]:
        text = f"# Version {version}.\n{yaml.safe_dump(older)}"
        site.github.add(f"index-v{version}", {"models-index.yaml": text.encode()})
    before = site.github.public()
    done = site.publish()
    assert "int8-vectors.json differs from what imf would upload, and is kept" in done.stderr
    assert before.items() < site.github.public().items()
    assert site.github.tagged(ID)["body"].startswith(f"Our own notes.\n\n## {INT8}\n")
    index = site.github.public()["index-v13/models-index.yaml"]
    assert index.startswith(b"# Version 12.\n")
    assert set(yaml.safe_load(index)["models"]) == {"theirs-1.0", ID, f"{ID}-int8"}


def test_what_a_dead_upload_left_is_replaced(site):
    data = (site.folder / INT8).read_bytes()
    for leftover in [{"draft": True}, {"state": "starter"}]:
        site.github.releases.clear()
        site.github.add(ID, {INT8: b"older"}, **leftover)
        site.publish()
        assert site.github.public()[f"{ID}/{INT8}"] == data
    site.github.releases.clear()
    site.github.add(ID, {"secret.zip": b"unseen"}, draft=True)
    assert "secret.zip: is in a draft, but not in the folder" in site.publish(status=1).stderr


def test_a_damaged_upload_never_becomes_public(site):
    site.github.garbles = True
    assert "does not have the digest" in site.publish(status=1).stderr
    assert site.github.public() == {}
    site.github.garbles = False
    site.publish()
    assert site.github.public()[f"{ID}/{INT8}"] == (site.folder / INT8).read_bytes()


def test_an_immutable_release_takes_no_further_precision(site):
    site.take("*-int8.zip")
    site.publish()
    site.github.tagged(ID)["immutable"] = True
    site.github.writes.clear()
    site.take("*-int8*")
    assert "int8-vectors.json cannot be added" in site.publish().stderr
    site.take("*-fp16.zip")
    assert "its release is immutable" in site.publish(status=1).stderr
    assert site.github.writes == []


def test_a_mistyped_organization_is_pointed_out(site):
    done = imf("publish", site.folder, "--hub", "tema", "--dry-run", env=site.env)
    assert "is not listed as a member of tema" in done.stderr


def test_a_folder_that_is_not_fit_uploads_nothing(site):
    def said():
        return site.publish(status=1).stderr

    shutil.copy(STORED / "ungated/ungated-1.0-fp16.zip", site.folder)
    assert re.search("fails strict validation.*\n.*ungated-1.0-fp16.zip: ", said())
    site.take()
    assert "holds no zip" in said()
    site.take("*-int8.zip")
    shutil.copy(STORED / f"upper/{ID}-fp16-vectors.json", site.folder / f"{ID}-vectors.json")
    assert "was made with other graphs" in said()
    (site.folder / INT8).rename(site.folder / "my model#1.zip")
    assert f"rename it {INT8}" in said()
    assert site.github.writes == []


@pytest.mark.parametrize(
    "flags, message",
    [
        ([], "with --github, --hub or both"),
        (["--github", "team"], "takes OWNER/REPO"),
        (["--github=--help/x"], "takes OWNER/REPO"),
        (["--hub", "team/x"], "a user or an organization"),
        (["--hub=-h"], "a user or an organization"),
    ],
)
def test_a_wrong_destination_is_wrong_usage(site, flags, message):
    assert message in refusal("publish", site.folder, *flags, env=site.env, status=2)


@pytest.mark.parametrize(
    "to, token, login", [("github", "GH_TOKEN", "gh auth"), ("hub", "HF_TOKEN", "hf auth")]
)
def test_a_missing_program_or_login_is_named(site, to, token, login):
    for change in [{"PATH": "/absent"}, {token: "wrong"}]:
        assert login in site.publish(to=to, env=site.env | change, status=1).stderr


def test_a_private_repository_is_pointed_out_and_forced_colours_do_no_harm(site):
    site.github.is_private = True
    site.github.add(ID)
    env = site.env | {"CLICOLOR_FORCE": 1, "GH_FORCE_TTY": 1}
    assert f"{REPO} is private" in site.publish(env=env).stderr


def test_users_text_stays_text(site):
    text = "$(touch x) `a` | b\n---\n<img src=x> [c](d) @someone #1 \\"
    metric = {"name": "cer: [x]", "value": 1, "protocol": text, "source": "README.md#results"}
    forge(
        site,
        license="Ours: no\n---\ngated: true",
        trained_from=text,
        metrics=[metric],
        language=["no", "pt-BR"],
    )
    site.publish(*FLAGS["hub"])
    card = site.hub.public()[f"team/{ID}/README.md"].decode()
    _, front, body = card.split("---\n", 2)
    assert yaml.safe_load(front) == {
        "license": "other",
        "license_name": "ours--no-----gated--true",
        "language": ["no", "pt"],
        "inference": False,
        "tags": ["translit", "imf", "onnx", "int8"],
        "metrics": ["cer: [x]"],
    }
    script = "import markdown_it, sys; print(markdown_it.MarkdownIt('js-default', {'html': True}).render(sys.stdin.read()))"
    for markdown in [body, site.github.tagged(ID)["body"]]:
        page = run(ROOT / ".envs/publishers/bin/python", "-c", script, stdin=markdown).stdout
        (cell,) = re.findall("<td>Trained from</td>\n<td><code>([^<]*)</code></td>", page)
        assert html.unescape(cell) == text.replace("\n", " ")


def test_a_card_names_the_language_of_a_conventional_id_and_an_edited_card_stays(site):
    site.take()
    forge(site, id="khm-latn-1.0")
    site.hub.repositories["team/khm-latn-1.0"] = {"README.md": b"Our own card."}
    done = site.publish(to="hub")
    assert re.search(r"kept +\S+/khm-latn-1.0/resolve/main/README.md", done.stdout)
    assert "README.md differs from what imf would upload" in done.stderr
    cards = site.hub.public()
    assert cards["team/khm-latn-1.0/README.md"] == b"Our own card."
    assert cards["team/khm-latn-1.0-int8/README.md"].startswith(
        b"---\nlicense: bsd-3-clause\nlanguage:\n  - khm\n"
    )


def test_a_signal_stops_the_upload_and_leaves_no_files(site, tmp_path):
    arrived, released = threading.Event(), threading.Event()
    site.github.upload = lambda _: (arrived.set(), released.wait(60), (403, {}))[-1]
    (tmp_path / "tmp").mkdir()
    env = {key: str(value) for key, value in (site.env | {"TMPDIR": tmp_path / "tmp"}).items()}
    with subprocess.Popen([IMF, "publish", site.folder, *FLAGS["github"]], env=env) as process:
        assert arrived.wait(60)
        process.terminate()
        assert process.wait(20) == -signal.SIGTERM
    survivors = run("pgrep", "-f", tmp_path / "tmp", status=None).stdout
    released.set()
    assert survivors == "" and not list((tmp_path / "tmp").iterdir())


def test_python_publishes(site, venv):
    script = f"""
import imfkit, sys
result = imfkit.publish(sys.argv[1], github={REPO!r})
print(*set(result.files.values()), *result.indexes)
"""
    said = run(venv / "python", "-c", script, site.folder, env=site.env).stdout
    assert said == f"uploaded {site.github.url}/{REPO}/releases/download/index-v1/models.yaml\n"


@pytest.mark.slow
def test_a_zip_over_two_gigabytes_goes_to_github_in_parts(site):
    site.take("*-int8.zip")
    with (
        zipfile.ZipFile(site.folder / INT8, "a") as archive,
        archive.open("padding.bin", "w", force_zip64=True) as member,
    ):
        for _ in range(2001):
            member.write(bytes(1_000_000))
    site.publish("--dry-run")
    assert [path.name for path in site.folder.iterdir()] == [INT8]
    url = site.publish().stdout.split()[-1]
    parts = [site.github.public()[f"{ID}/{INT8}.part-0{n}"] for n in range(2)]
    assert len(parts[0]) == 1_500_000_000 and f"{ID}/{INT8}" not in site.github.public()
    assert index_of(site.github, 1)["models"][ID]["sha256"] == sha256(b"".join(parts))
    assert imf("run", ID, "bad", "--index", url, env=site.env).stdout == "BAD\n"
