import shutil
import sys

import pytest
import torch
from oracle import random_model
from planes import PLANE, export_plane, trained
from support import (
    ALL_PRECISIONS,
    EXAMPLE,
    KHMER,
    PRECISIONS,
    ROOT,
    built,
    env_python,
    export,
    run,
    short_pairs,
    write_jsonl,
)

from bench import traced_plane

torch.set_num_threads(1)


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.stats.get("passed", []):
        for case, rows in report.user_properties:
            terminalreporter.line(f"agreement with {case}: {rows}")


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The example model's zips, by precision. Tests must not change them."""
    out = tmp_path_factory.mktemp("example")
    flags = ["--metadata", EXAMPLE / "metadata.yaml"]
    return export(EXAMPLE / "checkpoint", out, *flags, precisions=ALL_PRECISIONS)


@pytest.fixture(scope="session")
def plane(tmp_path_factory):
    """The example plane model's zips, by precision. Tests must not change them."""
    flags = ["--metadata", PLANE / "metadata.yaml"]
    return export_plane(PLANE, tmp_path_factory.mktemp("plane"), *flags, precisions=ALL_PRECISIONS)


@pytest.fixture(scope="session")
def traced_planes(tmp_path_factory):
    """The same model as its owners export it, by zip form and precision."""
    zips = {}
    for form in ["older", "newer"]:
        out = tmp_path_factory.mktemp(form)
        traced_plane.export(trained(), out, is_newer_form=form == "newer")
        zips[form] = {name: out / f"traced-1.0-{name}.zip" for name in ["fp32", "int8"]}
    return zips


@pytest.fixture(scope="session")
def short_words(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("words") / "words.jsonl", short_pairs())


@pytest.fixture(scope="session")
def khmer(tmp_path_factory):
    if not KHMER.is_dir():
        pytest.skip("the Khmer checkpoint is not beside this checkout")
    out = tmp_path_factory.mktemp("khmer")
    flags = ["--metadata", KHMER / "metadata.yaml"]
    return export(KHMER / "checkpoint", out, *flags, precisions=ALL_PRECISIONS)


@pytest.fixture(scope="session")
def traced(tmp_path_factory):
    """The example model as another exporter makes it: no padding mask, and shrunken logits."""
    out = tmp_path_factory.mktemp("traced")
    command = ["-m", "bench.traced", EXAMPLE / "checkpoint", out, "--shrink-logits"]
    run(env_python("oracle"), *command, cwd=ROOT)
    return {precision: out / f"traced-1.0-{precision}.zip" for precision in PRECISIONS}


@pytest.fixture(scope="session")
def venv(tmp_path_factory):
    """A venv with the wheel, which also sees torch, onnx and onnxruntime."""
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder)
    run(folder / "bin/python", "-m", "pip", "install", "--no-index", built("*.whl"))
    return folder / "bin"


@pytest.fixture(scope="session")
def model():
    return random_model()


@pytest.fixture(scope="session")
def pristine(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pristine")
    model.save_pretrained(folder)
    return folder


@pytest.fixture
def checkpoint(pristine, tmp_path):
    """A copy of `model` as save_pretrained wrote it, for a test to change."""
    return shutil.copytree(pristine, tmp_path / "checkpoint")
