"""Random models, and PyTorch's answers. Also a script, for use under transformers 5."""

import json
import random
import sys

import numpy as np
import torch
import transformers

BYT5_LIKE = {
    "vocab_size": 384,
    "d_model": 48,
    "d_ff": 80,
    "d_kv": 8,
    "num_heads": 4,
    "num_layers": 2,
    "num_decoder_layers": 2,
    "feed_forward_proj": "gated-gelu",
    "tie_word_embeddings": False,
    "decoder_start_token_id": 0,
    "dropout_rate": 0.0,
}
SOURCE = [[107, 104, 111, 111, 114, 35, 198, 172, *range(40, 80), 1]]
FED = [[0, 100, 101, 7, 258, *range(90, 125)]]


def scrambled(model):
    """Norm weights are random and position tables large, so that a skipped tensor shows."""
    for name, weight in model.named_parameters():
        if "layer_norm" in name:
            weight.uniform_(0.5, 1.5)
        elif "relative_attention_bias" in name:
            weight.normal_(std=2.0)
    return model


def random_model(family="t5", seed=0, **overrides):
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(family, **{**BYT5_LIKE, **overrides})
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval().requires_grad_(False)
    return scrambled(model)


def marking_model():
    """It writes marks, letters with the marks' lead byte, and broken bytes."""
    model = random_model()
    # One direction of the embeddings says whether the lead byte came last, and the head reads it.
    lead, seconds = 0xD9 + 3, [byte + 3 for byte in b"\x8e\x8f\x85"]
    model.shared.weight[:, 0] = 30 * model.shared.weight.std()
    model.shared.weight[lead, 0] *= -1
    push = 8 * model.lm_head.weight.std()
    model.lm_head.weight[lead, 0], model.lm_head.weight[seconds, 0] = push, -push
    return model


def random_shape(seed):
    rng = random.Random(seed)
    return {
        "family": ["t5", "t5", "mt5", "umt5"][seed % 4],
        "d_model": rng.choice([7, 33, 48, 100]),
        "d_ff": rng.choice([5, 64, 131]),
        "d_kv": rng.choice([1, 5, 16]),
        "num_heads": rng.choice([1, 3, 6]),
        "num_layers": rng.randint(1, 4),
        "num_decoder_layers": rng.randint(1, 3),
        "vocab_size": rng.choice([259, 384, 386, 422]),
        "tie_word_embeddings": seed % 3 == 0,
        "feed_forward_proj": ["gated-gelu", "relu", "gelu", "gated-silu", "gated-relu"][seed % 5],
    }


def load(folder):
    # Under SDPA, the UMT5 decoder of transformers 5.17 looks ahead when it is fed several tokens.
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, attn_implementation="eager")
    return model.float().eval().requires_grad_(False)


def logits(model, ids=SOURCE, fed=FED):
    ids, fed = torch.tensor(np.array(ids)), torch.tensor(np.array(fed))
    with torch.no_grad():
        output = model(input_ids=ids, attention_mask=ids != 0, decoder_input_ids=fed)
    return output.logits.numpy()


def greedy(model, ids, max_len):
    tokens = []
    while len(tokens) < max_len:
        token = int(logits(model, [ids], [[0, *tokens]])[0, -1].argmax())
        if token == 1:
            break
        tokens.append(token)
    return tokens


def save_with_logits(folder, family, overrides):
    model = random_model(family, **overrides)
    if overrides.get("tie_word_embeddings") is False:
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.shared.weight), False)
    model.save_pretrained(folder)
    np.save(f"{folder}/logits.npy", logits(load(folder)))


if __name__ == "__main__":
    for job in json.load(sys.stdin):
        save_with_logits(*job)
