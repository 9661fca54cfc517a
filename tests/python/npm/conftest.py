import shutil

import pytest
from npm_files import write_files
from support import ROOT, built, node_env, run


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A project outside the checkout, with the packed package installed, and the scenarios."""
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "tests/js/imfkit", folder, dirs_exist_ok=True)
    (folder / "package.json").write_text('{"private": true, "type": "module"}')
    run(
        "npm",
        "install",
        "--offline",
        "--no-audit",
        built("imfkit-*.tgz"),
        cwd=folder,
        env=node_env(),
    )
    return folder


@pytest.fixture(scope="session")
def files(example, plane, tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    write_files(folder, tmp_path_factory.mktemp("scratch"), example, plane)
    return folder
