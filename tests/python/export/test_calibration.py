"""Calibration lessens what rounding loses."""

import numpy as np
import onnx
import oracle
import pytest
from shrinking import CALIBRATED, CHECKPOINT, SAMPLE_PAIRS, TEST_PAIRS, int8, losses, matrices_in
from support import (
    export,
    members,
    write_jsonl,
)

INTEGERS = ["int8", "int4"]


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    return export(
        CHECKPOINT, tmp_path_factory.mktemp("calibrated"), *CALIBRATED, precisions=INTEGERS
    )


@pytest.mark.parametrize("precision, most", [("int8", 0.7), ("int4", 0.5)])
def test_calibration_lessens_the_loss(example, calibrated, precision, most):
    before, after = losses([example[precision], calibrated[precision]])
    assert after < most * before


def test_no_pair_of_calibrated_weights_can_saturate(calibrated):
    matrices = [
        np.abs(one.astype(int)) for one in matrices_in(calibrated["int8"]) if one.dtype == np.int8
    ]
    assert max((one[::2] + one[1::2]).max() for one in matrices) == 127


@pytest.mark.parametrize(
    "lacking", ["щюжψώ", "αβγδεζηθικλμνξοπρστυφχψωάέήίόύώς"], ids=["letters", "script"]
)
def test_letters_that_the_sample_lacks_are_not_harmed(example, tmp_path, lacking):
    lacks = {pair: set(pair[0].lower()).isdisjoint(lacking) for pair in SAMPLE_PAIRS + TEST_PAIRS}
    flags = [
        "--calibrate",
        write_jsonl(tmp_path / "sample.jsonl", [pair for pair in lacks if lacks[pair]]),
    ]
    zips = export(CHECKPOINT, tmp_path, *flags, precisions=INTEGERS)
    coarse = int8(tmp_path / "coarse", *flags, "--bits", 4)
    nearest = [example["int8"], example["int4"], int8(tmp_path / "nearest", "--bits", 4)]
    found = losses(
        [*zips.values(), coarse, *nearest], [pair for pair in lacks if not lacks[pair]][:60]
    )
    assert all(after < before for after, before in zip(found[:3], found[3:], strict=True))


def test_a_product_that_the_sample_hardly_excites_is_rounded_to_nearest(tmp_path):
    model = oracle.load(CHECKPOINT)
    # The first layer's neurons now lie far down the GELU's tail for every byte.
    block = model.encoder.block[0].layer[1]
    model.shared.weight[:, 0] = -100 * model.shared.weight.std()
    block.layer_norm.weight[0] = 1
    block.DenseReluDense.wi_0.weight[:] = 0
    block.DenseReluDense.wi_0.weight[:, 0] = 0.75
    model.save_pretrained(checkpoint := tmp_path / "model")
    nearest, calibrated = (
        {
            tensor.name: tensor.raw_data
            for tensor in onnx.load_from_string(members(path)["encoder.onnx"]).graph.initializer
        }
        for path in (
            int8(tmp_path / str(len(flags)), *flags, checkpoint=checkpoint)
            for flags in ([], CALIBRATED)
        )
    )
    idle, busy = (f"encoder.block.{n}.layer.1.DenseReluDense.wo.weight" for n in range(2))
    assert calibrated[idle] == nearest[idle] and calibrated[busy] != nearest[busy]


@pytest.mark.parametrize("seed", range(5))
def test_models_of_any_shape_gain(tmp_path, seed):
    shape = oracle.random_shape(seed)
    oracle.random_model(seed=seed, **shape).save_pretrained(checkpoint := tmp_path / "model")
    texts = [" ".join(text for text, _ in SAMPLE_PAIRS[at : at + 2]) for at in range(0, 440, 2)]
    flags = ["--calibrate", write_jsonl(tmp_path / "sample.jsonl", texts)]
    zips = [
        path
        for own in ([], flags)
        for path in export(checkpoint, tmp_path / str(len(own)), *own, precisions=INTEGERS).values()
    ]
    found = losses(zips, TEST_PAIRS[:20], checkpoint)
    assert found[2] < found[0] and found[3] < found[1]
    small = int8(tmp_path / "small", *flags, "--bits", 7, "--neurons", 90, checkpoint=checkpoint)
    assert losses([small], TEST_PAIRS[:20], checkpoint)[0] < 0.05
