"""The packed npm package, through the same scenarios wherever it runs."""

import json
import os
import shutil
import urllib.parse
from pathlib import Path

import pytest
from browser import HEADLESS_FLAGS, find_browser, running
from npm_server import ISOLATED, serve_project
from servers import DIRECT
from support import ROOT, run

RELAXED = "relaxed SIMD"
CPUS = min(len(os.sched_getaffinity(0)), 2)
NATIVE_ANSWERS = "native portable"
other_browsers = pytest.mark.other_browsers


def assert_passed(results, least):
    failures = {name: said for name, said in results.items() if said not in ("passed", "not here")}
    assert not failures, "\n\n".join(f"{name}: {said}" for name, said in failures.items())
    assert list(results.values()).count("passed") >= least


@pytest.mark.parametrize(
    "command, kernels, only",
    [
        (["node20/bin/node"], "portable", None),
        (["node/bin/node"], RELAXED, None),
        # It has relaxed SIMD behind this flag, but gets the products wrong.
        (["node20/bin/node", "--experimental-wasm-relaxed-simd"], "portable", NATIVE_ANSWERS),
        (["node/bin/node"], "relaxed SIMD, fused", NATIVE_ANSWERS),
    ],
    ids=["node20", "node22", "wrong-relaxed", "fused"],
)
def test_in_node(command, kernels, only, project, files, tmp_path):
    env = {
        **DIRECT,
        "IMFKIT_CACHE": tmp_path,
        "IMF_INSTRUCTION_SET": kernels if "fused" in kernels else "",
    }
    with serve_project(project, files) as server:
        world = {"origin": server.url, "folder": str(files), "only": only, "threads": CPUS}
        world["kernels"] = kernels.removesuffix(", fused")
        program, *flags = command
        done = run(
            ROOT / ".envs" / program, *flags, "in_node.js", json.dumps(world), cwd=project, env=env
        )
    assert_passed(json.loads(done.stdout), 1 if only else 22)
    assert done.stderr == ""


def chromium(profile, url):
    return [find_browser(), *HEADLESS_FLAGS, f"--user-data-dir={profile}", url]


def firefox(profile, url):
    program = shutil.which("firefox") or shutil.which("firefox-esr") or pytest.fail("no Firefox")
    # Through a proxy that is not there, it reaches nothing but loopback.
    settings = {"type": 1, "http": "127.0.0.1", "http_port": 9, "ssl": "127.0.0.1", "ssl_port": 9}
    lines = [
        f'user_pref("network.proxy.{key}", {json.dumps(value)});\n'
        for key, value in settings.items()
    ]
    (profile / "user.js").write_text("".join(lines))
    return [program, "--headless", "--no-remote", "--profile", profile, url]


def webkit(profile, url):
    found = sorted(Path("/usr/lib").glob("*/webkit*/MiniBrowser")) or pytest.fail("no WebKitGTK")
    homes = [f"XDG_{kind}_HOME={profile}" for kind in ["CACHE", "DATA", "CONFIG"]]
    as_in_safari = "JSC_useSharedArrayBuffer=1"
    return ["env", *homes, as_in_safari, "xvfb-run", "--auto-servernum", found[0], url]


PLACES = {
    "page": ({"kernels": RELAXED}, {}),
    "callers-worker": ({"kernels": "portable"}, {}),
    "isolated": (
        {"kernels": RELAXED, "threads": CPUS, "only": f"{NATIVE_ANSWERS}|abort|wrong call"},
        ISOLATED,
    ),
    "isolated-unshared": (
        {"kernels": RELAXED, "sharesNothing": True, "only": f"{NATIVE_ANSWERS}|abort|wrong call"},
        ISOLATED,
    ),
    "no-worker": (
        {
            "kernels": RELAXED,
            "pausesAlways": True,
            "only": "answers|Blob|abort|any byte|Interscript",
        },
        {},
    ),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    "browser", [chromium, *(pytest.param(one, marks=other_browsers) for one in [firefox, webkit])]
)
def test_in_a_browser(browser, place, project, files, tmp_path):
    world, headers = PLACES[place]
    if browser is webkit:  # Like Safari, it has no relaxed SIMD.
        world = world | {"kernels": "portable"}
    with serve_project(project, files, headers) as server, serve_project(project, files) as other:
        world = {"origin": server.url, "otherOrigin": other.url, "threads": 1, **world}
        script = "/in_browser.js?" + urllib.parse.urlencode({"world": json.dumps(world)})
        start = "new Worker(url, {type: 'module'})" if place == "callers-worker" else "import(url)"
        page = project / f"{tmp_path.name}.html"
        page.write_text(f"<!doctype html><script>const url = '{script}'; {start}</script>")
        with running(browser(tmp_path, f"{server.url}/{page.name}")):
            results = server.results.get(timeout=600)
    assert_passed(results, 4 if "only" in world else 23)
