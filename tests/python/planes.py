"""Plane models in PyTorch, and their decoding as the format describes it."""

import re
import unicodedata

import numpy as np
import onnxruntime as ort
import torch
import transformers
from oracle import BYT5_LIKE, scrambled
from support import ROOT, export, json_lines, members

from bench.traced_plane import Plane, load

PLANE = ROOT / "examples/arab-plane"
PAIRS = json_lines((PLANE / "test.jsonl").read_text())
INPUTS = [pair["input"] for pair in PAIRS]
FATHA, DAMMA, KASRA, SHADDA = "\u064e", "\u064f", "\u0650", "\u0651"
CLASSES = ["", FATHA, DAMMA, KASRA, FATHA + SHADDA]


def trained(folder=PLANE):
    return load(folder / "model.pt", folder / "backbone")


def random_plane(classes=CLASSES, family="t5", seed=0, **overrides):
    """Its bytes often disagree on a character, and its planes matter as much as its ids."""
    torch.manual_seed(seed)
    model = Plane(transformers.AutoConfig.for_model(family, **BYT5_LIKE | overrides), classes)
    return scrambled(model)


def source(folder):
    return [folder / "model.pt", "--base", folder / "backbone"]


def export_plane(folder, out, *flags, **options):
    model, *base = source(folder)
    return export(model, out, *base, *flags, **options)


def ids_of(text):
    return [byte + 3 for byte in text.encode()]


def logits(model, ids, planes):
    return model(torch.tensor([ids]), torch.tensor([planes]))[0].numpy()


def graph_logits(path, ids, planes):
    """Of a batch."""
    session = ort.InferenceSession(members(path)["plane.onnx"])
    return session.run(None, {"input_ids": np.array(ids), "plane_ids": np.array(planes)})[0]


def decode(model, text, passes=2, keep_marks=False):
    """One window. Kept marks are Arabic, and each cluster is a class in some order."""
    units = re.findall("(.)([\u064b-\u0652]*)" if keep_marks else "(.)()", text, re.S)
    normal = [unicodedata.normalize("NFD", marks) for marks in model.classes]
    pins = [
        normal.index(unicodedata.normalize("NFD", marks)) if marks else None
        for letter, marks in units
        for _ in letter.encode()
    ]
    ids = ids_of("".join(letter for letter, _ in units))
    best = [len(normal)] * len(ids)
    for _ in range(passes):
        planes = [own if pin is None else pin for own, pin in zip(best, pins, strict=True)]
        best = logits(model, ids, planes).argmax(1).tolist()
    output = ""
    for letter, marks in units:
        votes, best = best[: len(letter.encode())], best[len(letter.encode()) :]
        output += letter + (marks or model.classes[max(votes, key=votes.count)])
    return output


def bare(text):
    return "".join(c for c in text if not unicodedata.category(c).startswith("M"))


def der(outputs, golds):
    """For outputs that keep their letters."""
    units = [re.findall(".[\u064b-\u0652]*", "".join(texts)) for texts in (outputs, golds)]
    return 100 * np.mean([ours != gold for ours, gold in zip(*units, strict=True)])
