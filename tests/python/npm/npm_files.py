"""The zips, the index and the expected answers that the npm package's scenarios use."""

import base64
import ctypes
import hashlib
import json
import os
import random
import re
import shutil
import struct
from unittest import mock

import yaml
from oracle import logits, random_model
from planes import export_plane, random_plane
from support import ALL_PRECISIONS, EXAMPLE, ROOT, export, imf, members, rezip, translate

# No size is a multiple of a panel, and each product has several blocks.
ODD = {"d_model": 328, "d_ff": 600, "d_kv": 24, "num_heads": 3}
RUSSIAN = ["Москва — столица России.", "Привет, <b>мир</b>! В 1961 году\nΑθήνα θάλασσα", "", "я"]
ARABIC = ["سنش جاقس على المهقوغ", "مُدقج على الطاتك (19) " * 9, "ab"]
ROWS = [random.Random(n).randbytes(n).hex() for n in [1, 2, 3, 9, 60, 140]]
Pointer = ctypes.c_void_p
OnToken = ctypes.CFUNCTYPE(ctypes.c_int, Pointer, ctypes.c_size_t, ctypes.c_int)
OnMargin = ctypes.CFUNCTYPE(ctypes.c_int, Pointer, ctypes.c_size_t, ctypes.c_float)


def camel(name):
    return re.sub(r"_(\w)", lambda match: match[1].upper(), name)


def native_call(path, texts, options):
    """What the C library gives, in the form of the package's answers."""
    c = ctypes.CDLL(ROOT / "build/lib/libimf_runtime.so")
    c.imf_context_new.restype, c.imf_result.restype = Pointer, ctypes.c_char_p
    context, model, tokens, margins = Pointer(c.imf_context_new()), Pointer(), [], []
    on_token = OnToken(lambda _, *heard: tokens.append(heard) or 0)
    on_margin = OnMargin(lambda _, text, margin: margins.append(margin) or 0)
    c.imf_on_token(context, on_token, None)
    if options.get("raw") and "max_len" in options and "beam" not in options:
        c.imf_on_margin(context, on_margin, None)
    request = json.dumps({"input": texts, "confidence": True, **options}).encode()
    assert c.imf_open_file(context, bytes(path), None, ctypes.byref(model)) == 0
    assert c.imf_infer(context, model, request, ctypes.c_size_t(len(request))) == 0
    c.imf_close(model)
    reply = json.loads(
        c.imf_result(context, None), object_hook=lambda o: {camel(k): v for k, v in o.items()}
    )
    usual = {
        "output": "",
        "confidence": 1,
        "spans": [],
        "nBest": [],
        "truncated": False,
        "loops": False,
    }
    answers = [
        {k: reply[k][i] if k in reply else v for k, v in usual.items()} for i in range(len(texts))
    ]
    own = {camel(name): value for name, value in options.items()}
    return {
        "texts": texts,
        "options": own,
        "answers": answers,
        "tokens": tokens,
        "margins": margins,
    }


def native_answers(folder):
    calls = {
        "": [
            (RUSSIAN, {}),
            (RUSSIAN, {"n_best": 3, "lexicon": {"мир": "peace"}}),
            (RUSSIAN, {"keep_letters": True}),
            (RUSSIAN, {"keep_letters": True, "beam": 2}),
            (RUSSIAN, {"raw": True, "max_len": 40}),
        ],
        "plane-": [(ARABIC, {}), (ARABIC, {"raw": True})],
        "odd-": [(ROWS[:n], {"raw": True, "max_len": 6}) for n in [1, 2, 3, 6]],
        "odd-plane-": [(ARABIC, {})],
    }
    jobs = [(f"{kind}{name}.zip", calls[kind]) for kind in calls for name in ALL_PRECISIONS]
    with mock.patch.dict(os.environ, IMF_INSTRUCTION_SET="portable"):
        return [
            {"zip": name, "calls": [native_call(folder / name, *call) for call in own]}
            for name, own in jobs
        ]


def interscript_answers(model):
    """PyTorch's, with the text handling of Interscript's runtime spelled out by hand."""
    words = ["w" * 99] * 20
    cases = [
        ("كَتَبَ \ufefb", 12, False, ["كتب لا"]),
        ("كَتَبَ \ufefb", 12, True, ["كَتَبَ \ufefb"]),
        ("", 12, False, []),
        ("\n ".join(words), 5, False, [" ".join(words[:14]), " ".join(words[14:])]),
        ("abc", None, True, ["abc"]),
    ]
    for text, max_len, raw, windows in cases:
        steps, outputs = [], []
        for window in windows:
            ids, fed = [byte + 3 for byte in window.encode()] + [1], [0]
            while len(fed) <= (max_len or 256):
                row = logits(model, [ids], [fed])[0, -1]
                if row.argmax() == 1:
                    break
                second, best = sorted(row.tolist())[-2:]
                steps.append([int(row.argmax()), len(fed) - 1, best - second])
                fed.append(int(row.argmax()))
            outputs.append(bytes((id - 3) % 256 for id in fed if id > 2).decode(errors="replace"))
        yield {
            "text": text,
            "maxLen": max_len,
            "raw": raw,
            "output": " ".join(outputs),
            "steps": steps,
        }


def released_large(scratch, folder):
    """The entry that `imf index` writes, for a zip that fills several pieces of the cache."""
    readme = scratch / "README.md"
    readme.write_bytes(b"# Large\n\n" + base64.encodebytes(random.Random(0).randbytes(3_000_000)))
    flags = ["--metadata", EXAMPLE / "metadata.yaml", "--readme", readme]
    flags += ["--test-data", EXAMPLE / "test.jsonl", "--limit", 500]
    shutil.copy(
        export(EXAMPLE / "checkpoint", scratch / "large", *flags)["fp32"], folder / "large.zip"
    )
    imf("index", scratch / "large", "--base-url", "http://unused/")
    entry = yaml.safe_load((scratch / "large/models.yaml").read_text())["models"][
        "cyrl-grek-latn-1.0"
    ]
    return entry | {"url": "large.zip"}


def write_index(folder, large):
    def entry(name):
        data = (folder / name).read_bytes()
        return {
            "filename": name,
            "url": name,
            "sha256": hashlib.sha256(data).hexdigest(),
            "size": len(data),
        }

    data = (folder / "large.zip").read_bytes()
    for number, part in enumerate([data[:3_000_000], data[3_000_000:-1000], data[-1000:]]):
        (folder / f"large.part-{number}").write_bytes(part)
    odd = (folder / "odd-fp32.zip").read_bytes()
    odd_prefix = odd[: odd.index(struct.pack("<HH", 15, 0) + b"decoder-kv.onnx") - 26]
    models = {
        "cyrl-grek-latn-1.0": large,
        "upper-1.0": entry("released.zip"),
        "foreign-1.0": entry("foreign.zip"),
        "wrong-digest-1.0": entry("int8.zip") | {"sha256": "0123" * 16},
        "odd-1.0": entry("odd-fp32.zip")
        | {
            "native_prefix": {
                "size": len(odd_prefix),
                "sha256": hashlib.sha256(odd_prefix).hexdigest(),
            }
        },
        "parted-1.0": {key: value for key, value in large.items() if key != "url"}
        | {"parts": [entry(f"large.part-{number}") for number in range(3)]}
        | {"status": "withdrawn", "withdraw_note": "a test"},
    }
    updated = {"version": 1, "models": {"cyrl-grek-latn-1.0": entry("int8.zip")}}
    (folder / "updated.yaml").write_text(yaml.safe_dump(updated))
    (folder / "updated.yaml.sha256").write_text(entry("updated.yaml")["sha256"])
    text = yaml.safe_dump(
        {"version": 1, "models": models, "renames": {"renamed-0.1": "parted-1.0"}}
    )
    # As an editor on Windows would save it.
    (folder / "models.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    (folder / "models.yaml.sha256").write_text(entry("models.yaml")["sha256"] + "  models.yaml\n")


def write_files(folder, scratch, example, plane):
    odd = random_model(**ODD)
    odd.lm_head.weight[1] = 0  # It never ends an answer.
    odd.save_pretrained(scratch / "odd")
    random_plane(**ODD).save(scratch / "odd-plane")
    both = {"precisions": ALL_PRECISIONS}
    for kind, zips in {
        "": example,
        "plane-": plane,
        "odd-": export(scratch / "odd", scratch / "a", "--id", "odd-1.0", **both),
        "odd-plane-": export_plane(scratch / "odd-plane", scratch / "b", "--id", "odd-1.0", **both),
    }.items():
        for precision, path in zips.items():
            shutil.copy(path, folder / f"{kind}{precision}.zip")
    shutil.copy(
        ROOT / "tests/released/0.2/release/upper/upper-1.0-int8.zip", folder / "released.zip"
    )
    shutil.copy(
        ROOT / "tests/released/0.1/release/upper/upper-1.0-fp32.zip", folder / "foreign.zip"
    )
    other = {"encoder.onnx": members(example["int4"])["encoder.onnx"]}
    rezip(example["int8"], folder / "swapped.zip", other, digests=False)
    large = released_large(scratch, folder)
    write_index(folder, large)

    looping = "ъь" * 20 + "ё"
    (guarded,), (raw,) = (
        translate(example["fp32"], [looping], *flags) for flags in (["--loop-guard"], [])
    )
    assert guarded["output"] != raw["output"]
    table = (ROOT / "runtime/include/imf/options.hpp").read_text()
    facts = {
        "models": native_answers(folder),
        "interscript": list(interscript_answers(odd)),
        "loop": {"text": looping, "guarded": guarded["output"], "raw": raw["output"]},
        "options": [camel(name) for name in re.findall(r'\{"(\w+)", &TranslateOptions', table)],
        "prefix": large["native_prefix"]["size"],
        "sizes": {path.name: path.stat().st_size for path in folder.iterdir()},
    }
    (folder / "facts.json").write_text(json.dumps(facts))
