"""Grows a small T5 checkpoint to ByT5-small's shape, with dense weights and the same answers.

Usage: python -m bench.grow CHECKPOINT OUT

Random weights never end a row and soon loop, which hides the cost of ragged batches and flatters
drafts. A grown model costs what ByT5-small does, and answers as the small one was trained to.
"""

import copy
import sys
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSeq2SeqLM

Model = Any
# Added layers scale their output by this, which costs the full work and changes no answer.
FAINT = 1e-4
# Added layers also get noise, or OpenVINO would store equal matrices once.
NOISE = 0.1


@dataclass(frozen=True)
class Shape:
    d_model: int
    d_ff: int
    num_heads: int
    d_kv: int
    num_layers: int
    num_decoder_layers: int

    @classmethod
    def of(cls, config: Any) -> "Shape":
        return cls(*(getattr(config, name) for name in cls.__annotations__))

    def can_grow_to(self, other: "Shape") -> bool:
        pairs = zip(astuple(self), astuple(other), strict=True)
        return self != other and all(mine <= theirs for mine, theirs in pairs)

    def __str__(self) -> str:
        return "d_model {}, d_ff {}, {} heads of {}, {}+{} layers".format(*astuple(self))


BYT5_SMALL = Shape(1472, 3584, 6, 64, 12, 4)


def isometry(rows: int, columns: int) -> Tensor:
    return torch.linalg.qr(torch.randn(rows, columns, dtype=torch.float64)).Q.float()


def repeats(few: int, many: int) -> tuple[Tensor, Tensor]:
    """The original of each of `many` copies, and how many copies that original has."""
    originals = torch.arange(many) % few
    return originals, originals.bincount()[originals]


class Growth:
    """The grown residual stream is `lift @ x`, which has the root mean square of `x`."""

    def __init__(self, small: Shape, large: Shape) -> None:
        self.small, self.large = small, large
        self.gain = large.d_model / small.d_model
        self.lift = isometry(large.d_model, small.d_model) * self.gain**0.5

    def reader(self, weight: Tensor, norm: Tensor) -> Tensor:
        """Folds in the weight of the norm before it, which is left as ones."""
        return (weight * norm) @ self.lift.T / self.gain

    def head_lift(self) -> Tensor:
        """Returns the matrix that maps the small model's heads to the large model's."""
        small, large = self.small, self.large
        lift = torch.zeros(large.num_heads, large.d_kv, small.num_heads, small.d_kv)
        for head in range(large.num_heads):
            lift[head, :, head % small.num_heads] = isometry(large.d_kv, small.d_kv)
        return lift.flatten(2).flatten(0, 1)

    def attention(self, small: Model, norm: Tensor, source_norm: Tensor) -> dict[str, Tensor]:
        originals, copies = repeats(self.small.num_heads, self.large.num_heads)
        keys, values = self.head_lift(), self.head_lift()
        weights = {
            "q": self.reader(keys @ small.q.weight, norm),
            "k": self.reader(keys @ small.k.weight, source_norm),
            "v": self.reader(values @ small.v.weight, source_norm),
            "o": self.lift
            @ (small.o.weight @ values.T / copies.repeat_interleave(self.large.d_kv)),
        }
        if small.has_relative_attention_bias:
            weights["relative_attention_bias"] = small.relative_attention_bias.weight[:, originals]
        return weights

    def feed_forward(self, small: Model, norm: Tensor) -> dict[str, Tensor]:
        originals, copies = repeats(self.small.d_ff, self.large.d_ff)
        weights = {
            name: self.reader(child.weight, norm)[originals]
            for name, child in small.named_children()
            if name.startswith("wi")
        }
        return weights | {"wo": (self.lift @ small.wo.weight)[:, originals] / copies}

    def block(self, small: Model, large: Model, encoder_norm: Tensor, is_added: bool) -> None:
        for layer, grown_layer in zip(small.layer, large.layer, strict=True):
            norm = layer.layer_norm.weight
            kind, part = next(layer.named_children())
            if kind == "DenseReluDense":
                weights = self.feed_forward(part, norm)
            else:
                source_norm = encoder_norm if kind == "EncDecAttention" else norm
                weights = self.attention(part, norm, source_norm)
            grown_layer.layer_norm.weight.fill_(1)
            for name, child in getattr(grown_layer, kind).named_children():
                if name not in weights:
                    continue
                weight = weights[name]
                if is_added:
                    weight = weight + torch.randn_like(weight) * (NOISE * weight.std())
                    weight *= FAINT if name in ("o", "wo") else 1
                child.weight.copy_(weight)


def load(checkpoint: Path) -> Model:
    return AutoModelForSeq2SeqLM.from_pretrained(checkpoint).float().eval().requires_grad_(False)


def grow(small: Model, shape: Shape = BYT5_SMALL) -> Model:
    """The feed-forward keeps its kind, and the output head becomes untied."""
    if not Shape.of(small.config).can_grow_to(shape):
        raise ValueError(f"cannot grow {Shape.of(small.config)} to {shape}")
    torch.manual_seed(0)
    config = copy.deepcopy(small.config)
    config.update(asdict(shape) | {"tie_word_embeddings": False})
    with torch.device("meta"):
        large = AutoModelForSeq2SeqLM.from_config(config)
    large = large.to_empty(device="cpu").float().eval().requires_grad_(False)

    growth = Growth(Shape.of(small.config), shape)
    encoder_norm = small.encoder.final_layer_norm.weight
    for stack, grown_stack in [(small.encoder, large.encoder), (small.decoder, large.decoder)]:
        for index, block in enumerate(grown_stack.block):
            original = stack.block[index % len(stack.block)]
            growth.block(original, block, encoder_norm, is_added=index >= len(stack.block))
        grown_stack.final_layer_norm.weight.fill_(1)
    large.shared.weight.copy_(small.shared.weight @ growth.lift.T)
    scale = small.config.d_model**-0.5 if small.config.tie_word_embeddings else 1
    head = growth.reader(small.lm_head.weight * scale, small.decoder.final_layer_norm.weight)
    large.lm_head.weight.copy_(head)
    return large


def check(small: Model, large: Model) -> float:
    """Returns the largest difference of logits on random bytes, as a share of their range."""
    ids, fed = torch.randint(3, 259, (2, 4, 24), generator=torch.Generator().manual_seed(0))
    expected, actual = (model(ids, decoder_input_ids=fed).logits for model in (small, large))
    difference = float((actual - expected).abs().max() / (expected.max() - expected.min()))
    if not difference < 0.01:
        raise RuntimeError(f"the grown model's logits are off by {difference:.2g} of their range")
    return difference


if __name__ == "__main__":
    original = load(Path(sys.argv[1]))
    grown = grow(original)
    print(f"logits differ by at most {check(original, grown):.1e} of their range")
    unfinished = Path(sys.argv[2] + ".unfinished")
    grown.save_pretrained(unfinished)
    unfinished.rename(sys.argv[2])
