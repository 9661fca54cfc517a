"""Test data in memory. test_install.py runs these where the wheel is installed."""

from pathlib import Path

import datasets
import imfkit
import pandas as pd
import pytest

EXAMPLE = Path(__file__).resolve().parents[3] / "examples/cyrl-grek-latn"
PAIRS = [("мир", "mir"), ("Москва", "Moskwa"), ("дом", "dohm"), ("дом", "dom")]
FRAME = pd.DataFrame(PAIRS, columns=["input", "target"], index=[7, 5, 3, 1])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The gate takes a frame too."""
    frame = pd.read_json(EXAMPLE / "test.jsonl", lines=True, dtype=False)
    out = tmp_path_factory.mktemp("zips")
    exported = imfkit.export(
        EXAMPLE / "checkpoint", out, id="m-1.0", precisions="fp32", test_data=frame
    )
    assert imfkit.info(exported.zips["fp32"]).metadata["parity"]["samples"] == len(frame)
    return exported.zips["fp32"]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (PAIRS, {}),
        (zip(*zip(*PAIRS, strict=True), strict=True), {}),
        (FRAME, {}),
        (FRAME.to_numpy(), {}),
        (FRAME.to_dict("records"), {}),
        (FRAME.assign(when=pd.Timestamp(0), weight=float("nan")), {}),
        (pd.DataFrame(PAIRS), {}),
        (pd.DataFrame(PAIRS)[[1, 0]], {"input_column": 0, "target_column": 1}),
        (FRAME.set_axis(["ru", "en"], axis=1), {"input_column": 1, "target_column": 2}),
        (list(FRAME[["target", "input"]].itertuples()), {}),
        (FRAME["target"], {"inputs": list(FRAME["input"])}),
        (FRAME.reset_index().to_numpy(), {"input_column": 2, "target_column": 3}),
        (FRAME.set_axis(["ru", "en"], axis=1), {"input_column": "ru", "target_column": "en"}),
        (datasets.Dataset.from_pandas(FRAME), {}),
        (datasets.Dataset.from_pandas(FRAME).with_format("pandas"), {}),
        (datasets.Dataset.from_pandas(FRAME).to_iterable_dataset(), {}),
        (datasets.Dataset.from_pandas(FRAME).data.table, {}),
        (
            datasets.Dataset.from_list([{"pair": {"ru": a, "en": b}} for a, b in PAIRS]),
            {"input_column": "pair.ru", "target_column": "pair.en"},
        ),
    ],
)
def test_each_form_scores_as_a_file_does(model, data, options):
    (result,) = imfkit.eval(model, data, **options)
    assert (result.samples, result.scores["exact_match"].percent) == (3, 66.6667)


def test_predictions_may_be_in_memory_too(model):
    answers = imfkit.Model(model).translate(FRAME["input"])
    for predictions in [answers, list(answers), FRAME.assign(prediction=answers)]:
        (result,) = imfkit.eval(test_data=FRAME, predictions=predictions)
        assert result.scores["exact_match"].percent == 66.6667
    (result,) = imfkit.eval(test_data=["كَتَبَ"], predictions=["كُتَبَ"], tashkeela_der_max=33)
    assert result.scores["tashkeela_der"].percent == 33.3333 and not result


def test_top_k_accuracy(model):
    second = imfkit.Model(model).n_best("мир", 2)[1].output
    (result,) = imfkit.eval(model, [("мир", second)], n_best=2)
    assert (result.scores["exact_match"].percent, result.top_k_accuracy) == (0, 100)
    (result,) = imfkit.eval(test_data=[("мир", "/mir/")], predictions=[["x", "/mir/"]], n_best=2)
    assert result.top_k_accuracy == 100


def test_what_is_unclear_is_refused(model):
    with pytest.raises(imfkit.InputError, match="'ru', 'en'.*input_column="):
        imfkit.eval(model, FRAME.set_axis(["ru", "en"], axis=1))
    with pytest.raises(imfkit.InputError, match="<test_data>: line 2: null"):
        imfkit.eval(model, [("мир", "mir"), ("дом", float("nan"))])
    with pytest.raises(TypeError, match="one split"):
        imfkit.eval(model, datasets.DatasetDict(test=datasets.Dataset.from_pandas(FRAME)))
    with pytest.raises(TypeError, match="not Answer"):
        imfkit.eval(test_data=PAIRS[:1], predictions=imfkit.Model(model).answer(["мир"]))
    with pytest.raises(imfkit.Error, match="absent.tsv"):
        imfkit.eval(model, ["absent.tsv"])
