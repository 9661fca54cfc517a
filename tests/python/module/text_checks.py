"""Columns, lexicons, confidence and tokens. test_install.py runs these where the wheel is installed."""

import math
import pickle
import shutil
from pathlib import Path

import datasets
import imfkit
import pandas as pd
import pytest

EXAMPLE = Path(__file__).resolve().parents[3] / "examples/cyrl-grek-latn"


@pytest.fixture(scope="module")
def zip_path(tmp_path_factory):
    out = tmp_path_factory.mktemp("zips")
    metadata = EXAMPLE / "metadata.yaml"
    return imfkit.export(EXAMPLE / "checkpoint", out, metadata=metadata, precisions="int8").zips[
        "int8"
    ]


@pytest.fixture(scope="module")
def model(zip_path):
    return imfkit.Model(zip_path)


def test_a_table_is_no_list_of_texts(model):
    columns = {"имя": ["мир"]}
    for table in [columns, pd.DataFrame(columns), datasets.Dataset.from_dict(columns)]:
        for method in [model.translate, model.answer, model.stream]:
            with pytest.raises(TypeError, match="one column"):
                method(table)


def test_what_is_missing_stays_missing(model):
    texts = ["мир", None, math.nan, pd.NA]
    for outputs in [model.translate(texts), list(model.stream(texts)), map(model.translate, texts)]:
        first, *rest = outputs
        assert first == "mir" and all(a is b for a, b in zip(rest, texts[1:], strict=True))


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_a_series_keeps_its_index(model, dtype):
    frame = pd.DataFrame({"name": pd.Series(["мир", None, "дом, сад"], [7, 3, 3], dtype)})
    latin = model.translate(frame["name"])
    assert latin.index.equals(frame.index) and latin.name == "name"
    assert latin.fillna("?").tolist() == ["mir", "?", "dom, sad"]
    assert dtype == "category" or latin.dtype == frame["name"].dtype


def test_each_text_may_have_its_own_prefix(model):
    assert model.translate(["мир", "мир"], prefix=["про", None]) == ["promir", "mir"]
    assert list(model.stream(iter(["мир"]), prefix=iter(["за"]))) == ["zamir"]
    texts, prefixes = pd.Series({"a": "мир", "b": "дом"}), pd.Series({"b": "за", "a": "про"})
    assert model.translate(texts, prefix=prefixes).to_dict() == {"a": "promir", "b": "zadom"}
    with pytest.raises(imfkit.UsageError, match="1 items for 2 texts"):
        model.translate(["мир", "дом"], prefix=["за"])
    with pytest.raises(imfkit.UsageError, match="another index"):
        model.translate(texts, prefix=pd.Series(["за", "про"]))


def test_an_arrow_column_is_a_list_of_texts(model):
    column = datasets.Dataset.from_dict({"name": ["мир", None]}).data.column("name")
    assert model.translate(column) == ["mir", None]


def test_a_dataset_is_mapped_again_once_its_zip_or_its_lexicon_is_replaced(zip_path, tmp_path):
    datasets.Dataset.from_dict({"name": ["мир", None]}).save_to_disk(tmp_path / "names")
    path, lexicon = shutil.copy(zip_path, tmp_path / "m.zip"), tmp_path / "words.tsv"

    def mapped():
        model = imfkit.Model(path, lexicon=lexicon)
        names = datasets.load_from_disk(tmp_path / "names")
        rows = names.map(lambda batch: {"latin": model.translate(batch["name"])}, batched=True)
        return list(rows["latin"])

    lexicon.write_text("да\tyes\n")
    assert mapped() == ["mir", None]
    other = imfkit.export(EXAMPLE / "checkpoint", tmp_path, prefix="про", precisions="int8")
    other.zips["int8"].rename(path)
    assert mapped() == ["promir", None]
    lexicon.write_text("мир\tworld\n")
    assert mapped() == ["world", None]


def test_a_lexicon_for_a_model_or_for_a_call(zip_path, tmp_path):
    model = pickle.loads(pickle.dumps(imfkit.Model(zip_path, lexicon={"мир": "world"})))
    assert model.translate("мир и дом") == "world i dom"
    (tmp_path / "words.csv").write_text("дом,house\n")
    assert model.translate("мир и дом", lexicon=tmp_path / "words.csv") == "mir i house"
    (tmp_path / "in.txt").write_bytes("мир и дом\r\n".encode())
    done = imfkit.run(zip_path, tmp_path / "in.txt", tmp_path / "out.txt", lexicon={"и": "and"})
    assert done.lexicon_words == 1 and done.path.read_bytes() == b"mir and dom\r\n"
    with pytest.raises(imfkit.InputError, match="entry 1: "):
        model.translate("да", lexicon={"да": ""})


def test_answers_have_confidence_and_spans(model):
    sure, unsure = model.answer(["мир, дом", "подъёмный"], lexicon={"дом": "house"})
    assert [(span.text, span.source) for span in sure.spans] == [
        ("mir", "model"),
        (", ", "copy"),
        ("house", "lexicon"),
    ]
    assert 0 < unsure.confidence < 0.99 < sure.confidence <= 1
    assert model.answer("подъёмный") == unsure


def test_a_callback_hears_each_token_and_may_cancel(model):
    texts = ["мир, дом", None, "Αθήνα"]
    for method in [model.translate, model.stream]:
        heard = [bytearray() for _ in texts]
        list(method(texts, on_token=lambda index, token, into=heard: into[index].append(token - 3)))
        assert heard == [b"mir, dom", b"", b"Athina"]
    with pytest.raises(ZeroDivisionError):
        model.translate("мир", on_token=lambda *_: 1 / 0)


def test_an_unknown_keyword_is_a_type_error(model):
    with pytest.raises(TypeError, match="keep_leters"):
        model.translate("мир", keep_leters=True)
