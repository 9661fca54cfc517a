"""The examples, the links and the tables of flags in the README and the manual."""

import re
import sys

import pytest
from fake_hosts import hosts
from support import IMF, ROOT, env_python, imf, only_loopback, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
COMPILERS = {
    "c": ["cc", "-std=c99", "-pedantic-errors", "-limf_runtime"],
    "cpp": ["c++", "-std=c++20", f"-I{ROOT}/toolchain/include", "-limf"],
}


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks_of(page):
    """test_ruby.py runs the blocks of Ruby, and test_npm_package.py those of JavaScript."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M)
    return [
        (kind, code)
        for kind, code in blocks
        if kind not in ("text", "json", "ini", "yaml", "ruby", "js")
    ]


@pytest.fixture
def env(venv, tmp_path):
    """An example that publishes reaches only stand-ins for the services."""
    with hosts(tmp_path / "home") as (_, _, env):
        yield env | {"PATH": f"{venv}:{env['PATH']}"}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=name_of)
def test_examples_run(page, venv, env, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")

    def shell(script):
        return run("bash", "-ec", script, cwd=tmp_path, env=env).stdout

    for kind, code in blocks_of(page):
        if kind == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.M):
                assert shell(command) == shown
        elif kind == "python" and "import ray" in code:
            (wheel,) = venv.parent.glob("lib/python3.??/site-packages")
            ray_env = {"PYTHONPATH": wheel, "RAY_USAGE_STATS_ENABLED": 0}
            run(*only_loopback(), env_python("runners"), "-c", code, cwd=tmp_path, env=ray_env)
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


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            slugs = [re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_manual_lists_every_page():
    contents = ROOT / "docs/README.md"
    listed = {contents.parent / path for path in re.findall(r"\]\((.*?)\)", contents.read_text())}
    assert {contents, *listed} == set(ROOT.glob("docs/**/*.md"))


def test_the_tables_of_flags_are_current():
    page = ROOT / "docs/reference/commands.md"
    made = run(sys.executable, ROOT / "docs/flag_tables.py", IMF, page).stdout
    assert page.read_text() == made, "run make docs"
    for command in re.findall(r"^  (?!imf )([a-z]+) ", imf("--help").stdout, re.M):
        (table,) = re.findall(f"<!-- flags of {command} -->(.*?)<!-- end -->", made, re.S)
        flags = re.findall(r"^ {10}(--[a-z-]+)", imf(command, "--help").stdout, re.M)
        assert re.findall(r"^\| `(--[a-z-]+)", table, re.M) == flags
