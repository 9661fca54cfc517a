"""The arrows between rooms, as the build enforces them and as the docs give them."""

import json
import re
import shlex

import pytest
from support import ROOT, imf, run


def documented_rooms():
    """Each room, with all that it may use."""
    page = (ROOT / "docs/internals/architecture.md").read_text()
    allowed = {}
    for room, uses in re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", page, re.M):
        used = re.findall(r"`([\w/]+)`", uses)
        allowed[room] = {room}.union(*(allowed[other] for other in used))
    return allowed


ROOMS = documented_rooms()
WINGS = ["runtime", "toolchain", "apps"]
SOURCES = [path for wing in WINGS for path in ROOT.glob(f"{wing}/*/*.?pp")]
HEADERS = [path for path in SOURCES if path.suffix == ".hpp"]


def finds(room, headers, tmp_path):
    """Those of the headers that the compiler finds, with the flags that build this room."""
    target = f"/imf_{room}.dir/"
    commands = json.loads((ROOT / "build/compile_commands.json").read_text())
    command = shlex.split(next(entry["command"] for entry in commands if target in entry["output"]))
    probe = tmp_path / "probe.cpp"
    probe.write_text(
        "".join(f'#if __has_include("{name}")\n"{name}"\n#endif\n' for name in headers)
    )
    found = run(*command[: command.index("-o")], "-E", "-P", probe, cwd=ROOT / "build").stdout
    return set(re.findall(r'"(.*)"', found))


def test_every_folder_is_a_documented_room():
    assert {path.parent.name for path in SOURCES} == set(ROOMS)


@pytest.mark.parametrize("room", ROOMS)
def test_a_room_finds_only_the_headers_that_it_may_use(room, tmp_path):
    headers = [f"{path.parent.name}/{path.name}" for path in HEADERS]
    # The program's own headers lie beside its sources, and need no path.
    expected = {header for header in headers if header.split("/")[0] in ROOMS[room] - {"cli"}}
    assert finds(room, headers, tmp_path) == expected


def test_the_runtime_sees_nothing_of_the_toolchain(tmp_path):
    own = {path.parent.name for path in SOURCES if path.parts[-3] == "runtime"}
    assert ROOMS["c"] == own
    assert finds("c", ["imf/model.hpp", "imf/export.hpp"], tmp_path) == {"imf/model.hpp"}


def test_only_the_wrappers_of_json_include_a_heavy_header():
    heavy = r"#include <(nlohmann/json\.hpp|Eigen/|CLI/|yaml-cpp/|onnx|regex|thread|chrono)"
    headers = [*HEADERS, *ROOT.glob("*/include/*/*.hpp")]
    assert {path.name for path in headers if re.search(heavy, path.read_text())} == {"json.hpp"}
    assert not [
        path for path in headers if re.search(r'include "(\w+/)?json.hpp"', path.read_text())
    ]


def test_the_library_names_no_flags_and_each_option_that_it_names_is_one():
    # These hold the flags of gh and hf, and the commands that release notes show.
    others = {"github.cpp", "hub_host.cpp", "descriptions.cpp"}
    library = "".join(
        path.read_text()
        for path in SOURCES
        if path.parent.name != "cli" and path.name not in others
    )
    texts = " ".join(re.findall(r'"(?:[^"\\\n]|\\.)*"', re.sub(r"(?m)(^| )//.*", "", library)))
    assert not re.findall(r"(?<![\w-])--[a-z]+", texts)
    named = set(re.findall(r"`([a-z][a-z0-9_]*)[`=]", texts))
    assert len(named) > 50
    helps = "".join(
        imf(name, "--help").stdout
        for name in [
            "export",
            "run",
            "serve",
            "eval",
            "parity",
            "golden",
            "index",
            "publish",
            "fixture",
        ]
    )
    flags = {flag.replace("-", "_") for flag in re.findall(r"--(?:no-)?([a-z0-9-]+)", helps)}
    assert named <= flags


@pytest.mark.parametrize(
    "pattern, rooms",
    [
        (r'"\.\.', set()),
        ("<onnxruntime", {"onnx"}),
        ("<hwy/", {"kernels"}),
        ("<(onnx|google)/", {"package", "graph"}),
        (r"<(sys/|(unistd|fcntl|poll|malloc|sched|pwd)\.h)", {"base", "system", "server", "cli"}),
        ("<boost/", {"server"}),
    ],
)
def test_what_the_include_path_cannot_hide(pattern, rooms):
    users = {
        path.parent.name for path in SOURCES if re.search(f"#include {pattern}", path.read_text())
    }
    assert users == rooms
