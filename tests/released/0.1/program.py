"""A program written against release 0.1. It runs in a copy of this folder."""

import warnings

import imf

ZIP = "release/upper/upper-1.0-fp32.zip"
stages = set()
common = {"threads": 1, "progress": lambda stage, done, total: stages.add(stage)}
source = {"revision": None, "base": None, "head": "untied", "start_token": 0, "input_eos": True}
gate = {"input_column": "input", "target_column": "target", "limit": 500, "max_len": "auto"}

exported = imf.export(
    "checkpoint",
    "zips",
    metadata="metadata.yaml",
    readme="test.tsv",
    precisions="fp16,int8",
    compress="store",
    id="mine-2.0",
    task="g2p",
    source_script="Latn",
    target="IPA",
    license="MIT",
    trained_from="nothing",
    test_data="test.tsv",
    report="export.html",
    **gate | source | common,
)
print(exported.id, exported.zips["int8"], exported.parity["fp16"].passed, exported.release_needs)
checked = imf.validate(exported.zips["int8"], strict=True, progress=None)
print(bool(checked), checked.ok, checked.errors, checked.warnings)
result = imf.parity(ZIP, "checkpoint", "test.tsv", report="parity.html", **gate | source | common)
print(bool(result), result.zip, result.samples, result.cer_delta, list(result.margins))

model = imf.Model(ZIP, decoder="plain", index=None, **common)
print(model.id, model.translate("bad"), model.translate(["jig", "bad cafe"], window=4, beam=2))
best = model.n_best("head", 2, beam=3, max_len=8, progress=None)[0]
print(best.output, best.tokens, best.truncated, best.log_prob <= best.score)
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    print(model.translate("head", max_len=2, batch_size=1), caught[0].category.__name__)
for call in [
    lambda: imf.Model("absent.zip"),
    lambda: model.translate("a", beam=0),
    lambda: imf.export("checkpoint", "few", test_data="test.tsv", limit=5),
]:
    try:
        call()
    except imf.Error as error:
        print(type(error).__name__)
print(bool(stages), bool(imf.__version__), issubclass(imf.IoError, OSError))
