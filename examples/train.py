"""Train the example checkpoint, a Cyrillic and Greek romanizer, on generated pairs.

Usage: python examples/train.py examples/cyrl-grek-latn
"""

import argparse
import json
import random
from pathlib import Path

import torch
from transformers import T5Config, T5ForConditionalGeneration


def table(letters: str, spellings: str) -> dict[str, str]:
    return dict(zip(letters, spellings.split(), strict=True))


CYRILLIC_CONSONANTS = table(
    "бвгджзйклмнпрстфхцчшщ", "b v g d zh z y k l m n p r s t f kh ts ch sh shch"
)
CYRILLIC_VOWELS = table("аеиоуыэюя", "a e i o u y e yu ya")
GREEK_CONSONANTS = table("βγδζθκλμνξπρσςτφχψ", "v g d z th k l m n x p r s s t f ch ps")
GREEK_VOWELS = table("αεηιουωάέήίόύώ", "a e i i o y o a e i i o y o")
SCRIPTS = [(CYRILLIC_CONSONANTS, CYRILLIC_VOWELS), (GREEK_CONSONANTS, GREEK_VOWELS)]

Pair = tuple[str, str]


def random_pair(rng: random.Random) -> Pair:
    """A pronounceable made-up word and its letter-by-letter romanization."""
    consonants, vowels = rng.choice(SCRIPTS)
    source, target = "", ""
    is_vowel = rng.random() < 0.3
    for _ in range(rng.randint(1, 12)):
        letter, spelling = rng.choice(list((vowels if is_vowel else consonants).items()))
        source += letter
        target += spelling
        is_vowel ^= rng.random() < 0.75
    if rng.random() < 0.4:
        return source.capitalize(), target.capitalize()
    return source, target


def encode(texts: list[str], padding: int) -> torch.Tensor:
    rows = [torch.tensor([byte + 3 for byte in text.encode()] + [1]) for text in texts]
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)


def new_model() -> T5ForConditionalGeneration:
    config = T5Config(
        vocab_size=384,
        d_model=64,
        d_ff=192,
        d_kv=24,
        num_heads=4,
        num_layers=2,
        num_decoder_layers=2,
        dropout_rate=0.0,
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
        decoder_start_token_id=0,
        tokenizer_class="ByT5Tokenizer",
    )
    model = T5ForConditionalGeneration(config)
    torch.nn.init.normal_(model.lm_head.weight, std=0.05)
    # Sharp position biases let so small a model find its place in the word early on.
    for stack in (model.encoder, model.decoder):
        bias = stack.block[0].layer[0].SelfAttention.relative_attention_bias
        torch.nn.init.normal_(bias.weight, std=2.0)
    return model


def train(model: T5ForConditionalGeneration, held_out: set[str], steps: int) -> None:
    rng = random.Random(1)
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 4e-3, total_steps=steps, pct_start=0.05, cycle_momentum=False
    )
    for step in range(steps):
        pairs = [pair for pair in (random_pair(rng) for _ in range(48)) if pair[0] not in held_out]
        ids = encode([source for source, _ in pairs], 0)
        labels = encode([target for _, target in pairs], -100)
        loss = model(input_ids=ids, attention_mask=ids != 0, labels=labels).loss
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step}: loss {loss.item():.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=16000)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)

    rng = random.Random(0)
    test_pairs: dict[str, str] = {}
    while len(test_pairs) < 600:
        source, target = random_pair(rng)
        if len(source) > 3:
            test_pairs[source] = target

    sample: dict[str, str] = {}
    while len(sample) < 600:
        source, target = random_pair(rng)
        if source not in test_pairs:
            sample[source] = target

    model = new_model()
    train(model, set(test_pairs), args.steps)
    model.save_pretrained(args.out / "checkpoint")
    for name, pairs in [("test", test_pairs), ("sample", sample)]:
        rows = [{"input": source, "target": target} for source, target in pairs.items()]
        lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in rows]
        (args.out / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
