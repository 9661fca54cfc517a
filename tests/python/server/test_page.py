"""The server's page, and a front end of another origin, in Chromium."""

import contextlib
import json

import pytest
from browser import QUIET_FLAGS, SCRIPTS, VIEWPORTS, find_browser
from servers import serve
from serving import MODEL, serving
from support import ROOT, run

KEY = {"IMF_API_KEY": "s3cret"}


def long_document(word):
    """It takes two requests, and the first would end inside its block of code."""
    prose = f"{word}, {'€€€€€€€€ ' * 40}\n"
    return prose * 1000 + "```\n" + f"мир = {'1 ' * 200}\n\n" * 200 + "```\n" + prose


@pytest.mark.parametrize("viewport", VIEWPORTS, ids=str)
def test_the_page_by_keyboard(example, plane, endless, viewport, tmp_path):
    def site(exchange):
        if exchange.path == "/stop":
            running.close()
        if exchange.path == "/start":
            running.enter_context(serving(example["int8"], env=KEY, port=server.port))
        form = f'<form method=post enctype=text/plain action="{server.url}/infer"><button>Go'
        exchange.reply(200, form.encode(), {"Content-Type": "text/html"})

    (tmp_path / "document.md").write_text(long_document("мир"), "utf-8-sig")
    (tmp_path / "cp1251.txt").write_text("мир", "cp1251")
    (tmp_path / "slow.txt").write_text("".join(f"line {i} of many\n" for i in range(10_000)))
    with serve(site) as allowed, serve(site) as refused, contextlib.ExitStack() as running:
        zips = [example["fp32"], plane["int8"], endless]
        server = running.enter_context(serving(*zips, "--allow-origin", allowed.url, env=KEY))
        task = {"browser": find_browser(), "flags": QUIET_FLAGS, "viewport": viewport}
        task |= {"url": server.url, "key": "s3cret", "folder": str(tmp_path)}
        task |= {"sites": {"allowed": allowed.url, "refused": refused.url}}
        done = run(ROOT / ".envs/node/bin/node", SCRIPTS / "page.js", stdin=json.dumps(task))
    seen = json.loads(done.stdout)

    assert (seen["origins"], seen["faults"]) == ([server.url, refused.url], [])
    for step, words in [("locked", "needs its key"), ("wrongKey", "wrong")]:
        assert words in seen[step]["locked"] and seen[step]["inSight"] == ["locked", "key"]
    for step, output in [
        ("typed", "mir\nAthina"),
        ("markup", "<img src=x>" + "w" * 200),
        ("document", long_document("mir")),
        ("arabic", "سَنَشَ"),
        ("reloaded", "سَنَشَ"),
        ("back", "سَنَشَ"),
        ("restarted", "dom"),
    ]:
        shown = seen[step]
        assert (shown["output"] == output, shown["error"], shown["locked"]) == (True, "", ""), step
        assert (shown["width"], shown["boxes"]) == (viewport["width"], 0)
        assert shown["isAtRight"] == (output == "سَنَشَ")
    assert seen["typed"]["about"] == "It transliterates Cyrillic and Greek text into Latin."
    assert "adds diacritics" in seen["arabic"]["about"] and "Arabic" in seen["arabic"]["about"]
    assert (seen["copied"], seen["copiedByKeys"]) == ("mir\nAthina", seen["markup"]["output"])
    assert seen["typed"]["marked"] == [] and "unsure" in seen["doubtful"]["notes"]
    assert seen["doubtful"]["marked"] and "mir" not in seen["doubtful"]["marked"]
    assert "unchanged" in seen["markup"]["notes"]
    for step in ["reloaded", "back"]:
        assert (seen[step]["model"], seen[step]["input"]) == ("arab-plane-1.0", "سنش")
    for step, cause in [
        ("codePage", "UTF-8"),
        ("gone", "cannot be reached"),
    ]:
        assert cause in seen[step]["error"] and seen[step]["inSight"] == ["error"]
    assert "stopped" in seen["stopped"]["notes"]
    assert seen["stopped"]["output"] == seen["gone"]["output"] == ""
    assert seen["restarted"]["models"] == [MODEL] and "endless-1.0" in seen["restarted"]["status"]
    assert (seen["allowed"], seen["refused"]) == ("mir", "TypeError: Failed to fetch")
    assert "another site" in seen["byForm"]
