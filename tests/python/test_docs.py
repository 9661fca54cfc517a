"""The examples in the README and the docs, and the architecture that they describe."""

import os
import re

import pytest
from support import ROOT, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
COMPILERS = {
    "c": ["cc", "-std=c99", "-pedantic-errors", "-limf_runtime"],
    "cpp": ["c++", "-std=c++20", f"-I{ROOT}/toolchain/include", "-limf"],
}


def blocks_of(page):
    """test_ruby.py runs the blocks of Ruby, and test_npm_package.py those of JavaScript."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M)
    return [
        (kind, code)
        for kind, code in blocks
        if kind not in ("text", "json", "ini", "yaml", "ruby", "js")
    ]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_of(page)], ids=lambda page: page.name
)
def test_examples_run(page, venv, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")

    def shell(script):
        return run(
            "bash", "-ec", script, cwd=tmp_path, env={"PATH": f"{venv}:{os.environ['PATH']}"}
        ).stdout

    for kind, code in blocks_of(page):
        if kind == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.M):
                assert shell(command) == shown
        elif kind == "python":
            run(venv / "python", "-c", code, cwd=tmp_path)
        elif kind in ("c", "cpp"):
            (tmp_path / f"main.{kind}").write_text(code)
            compiler, *flags = COMPILERS[kind]
            flags += [
                f"-I{ROOT}/runtime/include",
                f"-L{ROOT}/build/lib",
                f"-Wl,-rpath,{ROOT}/build/lib",
            ]
            run(ROOT / ".envs/build/bin" / compiler, f"main.{kind}", *flags, cwd=tmp_path)
            assert shell("./a.out") == "Moskva\n"
        else:
            assert kind == "sh"
            shell(code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings
            ]
