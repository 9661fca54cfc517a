"""The program on other CPUs, under qemu, against this machine's. Nothing here says how fast they are."""

import json

import oracle
import pytest
import torch
from checkpoint.test_forms import save_adapter
from planes import PLANE, source
from support import (
    ALL_PRECISIONS,
    EXAMPLE,
    ROOT,
    encode,
    imf,
    json_lines,
    run,
    snapshot,
    tokens_of,
    translate,
)

ENVS = ROOT / ".envs"


class Machine:
    def __init__(self, emulator, build, instruction_set):
        self.emulator, self.build, self.instruction_set = emulator, build, instruction_set

    def __call__(self, *args, program="imf", **options):
        return run(*self.emulator, ROOT / self.build / "bin" / program, *args, **options)


def arm(cpu, instruction_set):
    emulator = [ENVS / "arm/bin/qemu-execve-aarch64", "-L", ENVS / "arm-root", "-cpu", cpu]
    machine = Machine(emulator, "build-arm", instruction_set)
    return pytest.param(machine, id=cpu, marks=pytest.mark.arm)


def x86(cpu):
    machine = Machine([ENVS / "qemu-x86/qemu-x86_64", "-cpu", cpu], "build", "portable")
    return pytest.param(machine, id=cpu, marks=pytest.mark.old_x86)


ARM = [arm("neoverse-n1", "NEON DotProd"), arm("cortex-a72", "portable")]
# The first has nothing beyond SSE3, and the second has AVX without AVX2 or FMA.
OLD_X86 = [x86("qemu64"), x86("SandyBridge")]
WORDS = [pair["input"] for pair in json_lines((EXAMPLE / "test.jsonl").read_text())[:12]]
TEXTS = [*WORDS, "stol i stul", " ".join(WORDS[:8])]


@pytest.fixture(scope="module")
def sources(model, pristine, tmp_path_factory):
    """The arguments of exports that differ in every step that computes."""
    folder = tmp_path_factory.mktemp("sources")
    found = {
        "example": [EXAMPLE / "checkpoint", "--any-past-shape", "--prefix", "a"],
        "plane": [*source(PLANE), "--compress", "deflate"],
        "adapter": [folder / "adapter"],
    }
    save_adapter(model, pristine, folder / "adapter", r=12, use_dora=True)
    for seed, dtype in enumerate([torch.float16, torch.bfloat16, torch.float64, torch.float32]):
        shaped = oracle.random_model(seed=seed, **oracle.random_shape(seed))
        shaped.to(dtype).save_pretrained(folder / str(seed))
        found[f"shape-{seed}"] = [folder / str(seed), "--start-token", seed]
    return found


@pytest.mark.parametrize("machine", ARM + OLD_X86)
def test_exports_have_the_same_bytes(machine, sources, tmp_path):
    for program, out in [(imf, tmp_path / "here"), (machine, tmp_path / "there")]:
        program("fixture", "--out", out / "fixture")
        for name, arguments in sources.items():
            program(
                "export", *arguments, "--precision", ",".join(ALL_PRECISIONS), "--out", out / name
            )
    here, there = snapshot(tmp_path / "here"), snapshot(tmp_path / "there")
    assert sum(name.endswith(".zip") for name in here) == len(sources) * len(ALL_PRECISIONS)
    assert [name for name in here if here[name] != there[name]] == []


@pytest.mark.parametrize("machine", ARM)
@pytest.mark.parametrize("precision", ALL_PRECISIONS)
def test_the_native_engine_gives_the_same_bits(machine, precision, example, plane):
    rows = json.dumps([[encode(text), [0, *encode(text)]] for text in TEXTS[-4:]])
    here = run(ROOT / "build/bin/imf_logits", example[precision], stdin=rows).stdout
    assert len(here) > 100_000
    assert machine(example[precision], program="imf_logits", stdin=rows).stdout == here

    for arguments in [
        [example[precision], *TEXTS],
        [example[precision], "--n-best", 3, *TEXTS[:3]],
        [plane[precision], "سنش الجاقس"],
    ]:
        there = machine("run", "--json", "--stats", *arguments)
        assert f"engine native, instruction set {machine.instruction_set}\n" in there.stderr
        assert there.stdout == imf("run", "--json", *arguments).stdout


@pytest.mark.parametrize("machine", ARM + OLD_X86)
@pytest.mark.parametrize("engine", ["native", "onnx"])
def test_both_engines_give_the_same_tokens(machine, engine, example):
    for path in example.values():
        there = machine("run", path, "--json", "--stats", "--engine", engine, *WORDS)
        assert tokens_of(json_lines(there.stdout)) == tokens_of(translate(path, WORDS))
        assert engine == "onnx" or machine.instruction_set in there.stderr


@pytest.mark.parametrize("machine", [ARM[0], OLD_X86[0]])
def test_a_gated_export_is_fit_for_release(machine, short_words, tmp_path):
    flags = ["--precision", "int8", "--license", "MIT", "--test-data", short_words, "--limit", 500]
    machine("export", EXAMPLE / "checkpoint", "--out", tmp_path, "--id", "m-1.0", *flags)
    for program in [machine, imf]:
        assert "OK" in program("validate", "--strict", tmp_path / "m-1.0-int8.zip").stdout
