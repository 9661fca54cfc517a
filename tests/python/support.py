"""Running the program, and reading its zips, as a user would."""

import hashlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
IMF = ROOT / "build/bin/imf"
EXAMPLE = ROOT / "examples/cyrl-grek-latn"
KHMER = ROOT.parent / "shared/khm-latn"
ARABIC = ROOT.parent / "shared/ara-diac"
ENGINES = ["native", "onnx"]
PRECISIONS = ["fp32", "fp16", "int8"]
ALL_PRECISIONS = [*PRECISIONS, "int4"]
# Those of imf, Highway, the other libraries of the runtime, Unicode's data and zlib.
RUNTIME_LICENCES = {"BSD-3-Clause", "Apache-2.0", "MIT", "Unicode-3.0", "Zlib"}
GRAPHS = ["encoder.onnx", "decoder.onnx", "decoder-kv.onnx"]


def env_python(name):
    return ROOT / ".envs" / name / "bin/python"


def node_env():
    return {"PATH": f"{ROOT}/.envs/node/bin:{os.environ['PATH']}"}


def in_predecessor(script, *args, **options):
    """Runs Python that sees the tool that imf replaces, and returns the JSON that it prints last."""
    env = {"PYTHONPATH": ROOT / ".envs/predecessor"} | options.pop("env", {})
    done = run(env_python("oracle"), "-W", "ignore", "-c", script, *args, env=env, **options)
    return json.loads(done.stdout.splitlines()[-1])


def built(pattern):
    """A package that `make test` has built."""
    (path,) = (ROOT / "build/dist").glob(pattern)
    return path


def run(*command, status=0, stdin="", env=None, **options):
    """Runs a command and checks its exit status, unless that is None."""
    done = subprocess.run(
        [str(part) for part in command],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **{key: str(value) for key, value in (env or {}).items()}},
        timeout=900,
        **options,
    )
    assert status is None or done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def only_loopback():
    """The start of a command that can reach no other machine. Ray's defaults would try to."""
    isolated = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc"]
    if run(*isolated, "true", status=None).returncode != 0:
        pytest.skip("a network namespace cannot be made here")
    script = """
import fcntl, os, socket, struct, subprocess, sys
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SET_INTERFACE_FLAGS, struct.pack("16sH14x", b"lo", INTERFACE_UP))
# Ray would try to join any cluster that has left its address in this folder.
subprocess.run("mkdir -p /tmp/ray && mount -t tmpfs none /tmp/ray", shell=True, check=True)
os.execv(sys.argv[1], sys.argv[1:])
"""
    return [*isolated, "--kill-child", sys.executable, "-c", script]


def imf(*args, **options):
    return run(IMF, *args, **options)


def refusal(*args, status=1, **options):
    stderr = imf(*args, status=status, **options).stderr
    assert "error: " in stderr
    return stderr


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    return path


def edit_json(path, **changes):
    """A value of ... removes its key."""
    merged = {**json.loads(path.read_text()), **changes}
    path.write_text(json.dumps({key: value for key, value in merged.items() if value is not ...}))


def export(checkpoint, out, *flags, precisions=("fp32",), **options):
    """Returns the zips by precision."""
    names = ",".join(precisions)
    imf("export", checkpoint, "--out", out, "--precision", names, *flags, **options)
    return {precision: next(Path(out).glob(f"*-{precision}.zip")) for precision in precisions}


def answers(zip_path, texts, *flags):
    """The rows of `run --json`, for texts of one line each."""
    stdin = "".join(text + "\n" for text in texts)
    return json_lines(imf("run", zip_path, "--json", *flags, stdin=stdin).stdout)


def translate(zip_path, texts, *flags):
    """The same with raw decoding, which is what the oracles do."""
    return answers(zip_path, texts, "--raw", *flags)


def engine_logits(model, rows, *options):
    """The reference's for a checkpoint, or the native engine's for a zip, for each [ids, fed]."""
    done = run(ROOT / "build/bin/imf_logits", model, *options, stdin=json.dumps(rows))
    return [np.array(logits, np.float32) for logits in json.loads(done.stdout)]


def tokens_of(rows):
    return [row["tokens"] for row in rows]


def members(zip_path):
    with zipfile.ZipFile(zip_path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def metadata_of(zip_path):
    return yaml.safe_load(members(zip_path)["metadata.yaml"])


def rezip(source, out, files=None, metadata=None, digests=True):
    """Copies a zip through Python's own writer. A file of None is left out."""
    contents = {**members(source), **(files or {})}
    contents = {name: data for name, data in contents.items() if data is not None}
    if "metadata.yaml" not in (files or {}):
        merged = yaml.safe_load(contents["metadata.yaml"])
        if digests:
            graphs = [name for name in contents if name.endswith((".onnx", "classes.json"))]
            key = "members" if "members" in merged else "sha256"
            merged[key] = {name: hashlib.sha256(contents[name]).hexdigest() for name in graphs}
        contents["metadata.yaml"] = yaml.safe_dump({**merged, **(metadata or {})})
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return out


def with_graph(source, out, name, change):
    """Copies a zip, with one graph changed and saved again by the onnx package."""
    model = onnx.load_from_string(members(source)[name])
    change(model)
    return rezip(source, out, {name: model.SerializeToString()})


def forged(source, out, change, names=GRAPHS):
    """A zip with changed graphs, whose export record vouches for them all the same."""
    for name in names:
        source = with_graph(source, out, name, change)
    metadata = metadata_of(out)
    metadata["imf_export"]["sha256"] = dict(metadata["sha256"])
    return rezip(out, out, {"metadata.yaml": yaml.safe_dump(metadata)})


def record_of(graph):
    return {entry.key: entry.value for entry in onnx.load_from_string(graph).metadata_props}


def in_oldest_runtime(path, texts, decoder="decoder-kv.onnx"):
    """The `tokens` that ONNX Runtime 1.12 gives, and its `version`."""
    script = Path(__file__).with_name("plain_loop.py")
    done = run(env_python("ort112"), script, path, decoder, stdin=json.dumps(texts))
    return json.loads(done.stdout)


def short_pairs():
    """600 words of three letters for the example model, on which a gate takes half the time."""
    words = ["".join(word) for word in itertools.product("бвгдзклмнпрст", "аиоу", "бвдзклмнпрст")]
    latin = str.maketrans("бвгдзклмнпрстаиоу", "bvgdzklmnprstaiou")
    return [(word, word.translate(latin)) for word in words[:600]]


def write_registry(folder):
    """Three models from the example checkpoint: two gated, and one without test data."""
    gated = {"test_data": "test.jsonl", "probes": [{"input": "мир", "output": "mir"}]}
    models = {
        "first": gated,
        "second": gated | {"precisions": ["int8"]},
        "third": {"precisions": ["fp16"]},
    }
    for name in models:
        shutil.copytree(EXAMPLE / "checkpoint", folder / name)
        (folder / f"{name}.yaml").write_text(f"id: {name}-1.0\nlicense: MIT\n")
        models[name] = models[name] | {"checkpoint": name, "metadata": f"{name}.yaml"}
    write_jsonl(folder / "test.jsonl", short_pairs())
    (folder / "registry.yaml").write_text(yaml.safe_dump({"models": models}))
    return folder / "registry.yaml"


def snapshot(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }


def encode(text):
    return [byte + 3 for byte in text.encode()] + [1]


class Graphs:
    """A zip's graphs in plain ONNX Runtime sessions."""

    def __init__(self, zip_path):
        contents = members(zip_path)
        options = ort.SessionOptions()
        options.intra_op_num_threads = 1
        self.encoder, self.plain, self.kv = (
            ort.InferenceSession(contents[name], options) for name in GRAPHS
        )

    def encode(self, ids):
        return self.encoder.run(None, {"input_ids": np.array(ids)})[0]

    def plain_logits(self, hidden, fed):
        feed = {"input_ids": np.array(fed), "encoder_hidden_states": hidden}
        return self.plain.run(None, feed)[0]

    def step(self, hidden, fed, pasts=None):
        ports = self.kv.get_inputs()[2:]
        if pasts is None:
            _, heads, _, d_kv = self.kv.get_outputs()[1].shape
            pasts = [np.zeros((len(fed), heads, 0, d_kv), np.float32) for _ in ports]
        feed = {port.name: past for port, past in zip(ports, pasts, strict=True)}
        feed |= {"input_ids": np.array(fed), "encoder_hidden_states": hidden}
        logits, *presents = self.kv.run(None, feed)
        return logits, presents

    def logits(self, ids, fed):
        return self.step(self.encode(ids), fed)[0]
