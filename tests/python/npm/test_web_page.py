"""The page of examples/web, as `make web` serves it, in Chromium."""

import json

from browser import QUIET_FLAGS, SCRIPTS, find_browser
from npm_server import serve_project
from support import ROOT, node_env, run


def test_the_page_by_keyboard_on_a_phone(files, tmp_path):
    with serve_project(ROOT / "build/web", files) as server:
        task = {"browser": find_browser(), "flags": QUIET_FLAGS, "url": server.url}
        task |= {"files": str(files), "screenshots": str(tmp_path)}
        seen = json.loads(
            run("node", SCRIPTS / "web_page.js", stdin=json.dumps(task), env=node_env()).stdout
        )

    assert (set(seen["origins"]), seen["faults"]) == ({server.url}, [])
    for step, output in [
        ("first", "Moskva — stolitsa Rossii.\nAthina kai thalassa"),
        ("arabic", "سَنَشَ جَاقِسٌ عَلَى الْمَهْقُوغِ"),
        ("typed", "mir"),
        ("markup", "<img src=x>" + "w" * 200),
        ("byUrl", "ABC"),
        ("offline", "ABC"),
        ("dropped", "mir"),
        ("noRoom", "mir"),
    ]:
        assert (seen[step]["output"], seen[step]["error"], seen[step]["width"]) == (
            output,
            "",
            320,
        ), step
        assert seen[step]["isAtRight"] == (step == "arabic")
    assert seen["typed"]["marked"] == [] and seen["copied"] == "mir"
    assert (
        len(seen["doubtful"]["marked"]) == 1
        and "unsure of the marked word" in seen["doubtful"]["notes"]
    )
    assert "Cyrillic and Greek text into Latin" in seen["first"]["about"]
    assert "stopped" in seen["stopped"]["notes"]
    assert "HTTP 404" in seen["absent"]["error"] and seen["absent"]["output"] == ""
    assert "no room to keep it" in seen["noRoom"]["status"]
    assert "worker-src blob:" in seen["strictPolicy"]["error"]
    assert seen["smallTargets"] == []
