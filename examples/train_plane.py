"""Train the example plane model, which puts vowel marks on generated Arabic-like sentences.

Usage: python examples/train_plane.py examples/arab-plane

The words are made-up roots in real patterns. A verb is active or passive by chance, so its bare
letters do not settle its marks, but one given mark does.
"""

import argparse
import json
import random
import re
from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import T5Config, T5EncoderModel

FATHA, DAMMA, KASRA, SHADDA, SUKUN = "\u064e", "\u064f", "\u0650", "\u0651", "\u0652"
NUNATED = {FATHA: "\u064b", DAMMA: "\u064c", KASRA: "\u064d"}
VOWELS = [FATHA, DAMMA, KASRA]
CLASSES = ["", *VOWELS, SUKUN, *NUNATED.values(), *(vowel + SHADDA for vowel in VOWELS)]

SUN_LETTERS, MOON_LETTERS = "درزسشصطتن", "بجحخعغقكه"
# 1, 2 and 3 stand for the root's letters; a, u and i for vowels; o for sukun and ~ for shadda.
MARKS = str.maketrans("auio~", FATHA + DAMMA + KASRA + SUKUN + SHADDA)
NOUNS = ["1aا2i3", "مa1o2uو3", "1a2iي3", "مu1a2i~3", "1i2aا3"]
ACTIVE, PASSIVE = "1a2a3a", "1u2i3a"
PREPOSITIONS = ["فiي", "مiنo", "عaلaى"]


def word(rng: random.Random, pattern: str) -> str:
    root = "".join(rng.sample(SUN_LETTERS + MOON_LETTERS, 3))
    return pattern.translate(MARKS).translate(str.maketrans("123", root))


def noun(rng: random.Random, case: str) -> str:
    stem = word(rng, rng.choice(NOUNS))
    if rng.random() < 0.4:
        return stem + NUNATED[case]
    if stem[0] in SUN_LETTERS:
        return "ال" + stem[:2] + SHADDA + stem[2:] + case
    return "ال" + SUKUN + stem + case


def sentence(rng: random.Random) -> str:
    words = [word(rng, PASSIVE if rng.random() < 0.2 else ACTIVE)] * (rng.random() < 0.7)
    words.append(noun(rng, DAMMA))
    for _ in range(rng.randint(0, 2)):
        words += [rng.choice(PREPOSITIONS).translate(MARKS), noun(rng, KASRA)]
    return " ".join(words) + rng.choice(["", ".", "…", f" ({rng.randint(1, 99)})"])


def split_marks(text: str) -> list[tuple[str, str]]:
    return re.findall("(.)([\u064b-\u0652]*)", text)


def encode(texts: list[str]) -> tuple[Tensor, Tensor]:
    """The ids of the bare texts' bytes, padded with 0, and the class of each."""
    rows = [
        [
            (byte + 3, CLASSES.index(marks))
            for letter, marks in split_marks(text)
            for byte in letter.encode()
        ]
        for text in texts
    ]
    padded = nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
    return padded[..., 0], padded[..., 1]


class PlaneModel(nn.Module):
    def __init__(self, config: T5Config) -> None:
        super().__init__()
        self.encoder = T5EncoderModel(config).encoder
        self.plane_emb = nn.Embedding(len(CLASSES) + 1, config.d_model)
        self.head = nn.Linear(config.d_model, len(CLASSES))
        # Sharp position biases let so small a model find a letter's neighbours early on.
        bias = self.encoder.block[0].layer[0].SelfAttention.relative_attention_bias
        nn.init.normal_(bias.weight, std=2.0)

    def forward(self, ids: Tensor, planes: Tensor) -> Tensor:
        embedded = self.encoder.embed_tokens(ids) + self.plane_emb(planes)
        logits: Tensor = self.head(self.encoder(inputs_embeds=embedded, attention_mask=ids != 0)[0])
        return logits


def train(model: PlaneModel, held_out: set[str], steps: int) -> None:
    rng = random.Random(1)
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 5e-3, total_steps=steps, pct_start=0.05, cycle_momentum=False
    )
    for step in range(steps):
        texts = [" ".join(sentence(rng) for _ in range(rng.randint(1, 2))) for _ in range(24)]
        ids, classes = encode([text for text in texts if text not in held_out])
        # Each row masks its own fraction of the characters, and a third of the rows mask all.
        starts = (ids - 3) & 0xC0 != 0x80
        draws = torch.rand(ids.shape).gather(1, starts.cumsum(1) - 1)
        planes = classes.masked_fill(draws < 1.5 * torch.rand(len(ids), 1), len(CLASSES))
        loss = nn.functional.cross_entropy(model(ids, planes)[ids != 0], classes[ids != 0])
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step}: loss {loss.item():.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=5000)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)

    rng = random.Random(0)
    test_pairs: dict[str, str] = {}
    while len(test_pairs) < 600:
        target = sentence(rng)
        test_pairs["".join(letter for letter, _ in split_marks(target))] = target

    config = T5Config(
        vocab_size=384,
        d_model=64,
        d_ff=96,
        d_kv=8,
        num_heads=6,
        num_layers=3,
        dropout_rate=0.0,
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
    )
    config.save_pretrained(args.out / "backbone")
    model = PlaneModel(config)
    train(model, set(test_pairs.values()), args.steps)
    parts = {name: part.state_dict() for name, part in model.named_children()}
    torch.save(parts | {"classes": CLASSES}, args.out / "model.pt")
    rows = [{"input": source, "target": target} for source, target in test_pairs.items()]
    lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in rows]
    (args.out / "test.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
