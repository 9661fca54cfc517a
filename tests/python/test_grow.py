"""The benchmarks' grown models answer as the small ones do."""

import sys

import numpy as np
import pytest
from oracle import load, logits, random_model
from support import ROOT

sys.path.insert(0, str(ROOT))
from bench.grow import Shape, grow  # noqa: E402

# No width is a multiple of the small model's.
SHAPE = Shape(d_model=100, d_ff=190, num_heads=6, d_kv=12, num_layers=5, num_decoder_layers=3)


@pytest.mark.parametrize(
    "overrides", [{}, {"feed_forward_proj": "relu", "tie_word_embeddings": True}], ids=str
)
def test_a_grown_model_is_dense_and_keeps_its_logits(overrides, tmp_path):
    small = random_model(**overrides)
    grow(small, SHAPE).save_pretrained(tmp_path)
    large = load(tmp_path)
    assert Shape.of(large.config) == SHAPE
    expected = logits(small)
    assert np.abs(logits(large) - expected).max() < 1e-3 * np.ptp(expected)
    matrices = [weight.numpy() for weight in large.parameters() if weight.dim() == 2]
    assert all(matrix.all() for matrix in matrices)
    assert len({matrix.tobytes() for matrix in matrices}) == len(matrices)


def test_a_model_is_never_shrunk():
    with pytest.raises(ValueError, match="cannot grow"):
        grow(random_model(d_model=128), SHAPE)
