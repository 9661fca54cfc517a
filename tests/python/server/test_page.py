"""The server's page, in Chromium."""

import json

from browser import QUIET_FLAGS, SCRIPTS, find_browser
from servers import serve
from serving import serving
from support import ROOT, run


def test_the_page_by_keyboard_on_a_phone(example, tmp_path):
    def other_site(exchange):
        form = f'<form method=post enctype=text/plain action="{server.url}/infer"><button>Go'
        exchange.reply(200, form.encode(), {"Content-Type": "text/html"})

    zips = [example["fp32"], example["int8"]]
    with serving(*zips, env={"IMF_API_KEY": "s3cret"}) as server, serve(other_site) as other:
        task = {
            "browser": find_browser(),
            "flags": QUIET_FLAGS,
            "url": server.url,
            "key": "s3cret",
            "otherSite": other.url,
            "pid": server.process.pid,
            "screenshot": str(tmp_path / "page.png"),
        }
        done = run(ROOT / ".envs/node/bin/node", SCRIPTS / "page.js", stdin=json.dumps(task))
    seen = json.loads(done.stdout)

    assert (set(seen["origins"]), seen["faults"]) == ({server.url}, [])
    assert seen["models"] == [path.stem for path in zips] and seen["chosen"] == zips[1].stem
    for step, output in [
        ("unlocked", "mir\nAthina"),
        ("kept", "мир\nΑθήνα"),
        ("arabic", "كتاب"),
        ("markup", "<img src=x>" + "w" * 200),
        ("long", "я" * 2001),
    ]:
        assert (seen[step]["output"], seen[step]["error"], seen[step]["width"]) == (output, "", 320)
        assert seen[step]["directions"] == ["rtl" if step == "arabic" else "ltr"] * 2
        assert seen[step]["isAtRight"] == (step == "arabic")
    for step, cause in [("locked", "key"), ("tooMany", "1000"), ("gone", "cannot be reached")]:
        assert seen[step]["output"] == "" and cause in seen[step]["error"]
    assert '"keep_marks" has no meaning' in seen["marks"]["error"]
    assert seen["looping"]["output"] and "repeated itself" in seen["looping"]["error"]
    assert "another site" in seen["fromOtherSite"]
