"""Converts a checkpoint for another runtime. Usage: python -m bench.convert KIND CHECKPOINT OUT"""

import sys
import tempfile
from pathlib import Path

from transformers import ByT5Tokenizer


def to_ctranslate2(checkpoint: Path, out: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    with tempfile.TemporaryDirectory() as with_tokenizer:
        for path in checkpoint.iterdir():
            (Path(with_tokenizer) / path.name).symlink_to(path)
        ByT5Tokenizer().save_pretrained(with_tokenizer)
        TransformersConverter(with_tokenizer).convert(str(out), force=True)


def to_optimum(checkpoint: Path, out: Path) -> None:
    from optimum.exporters.onnx import main_export

    main_export(
        str(checkpoint),
        out,
        task="text2text-generation-with-past",
        do_validation=False,
        no_post_process=True,
    )


if __name__ == "__main__":
    converter = {"ctranslate2": to_ctranslate2, "optimum": to_optimum}[sys.argv[1]]
    unfinished = Path(sys.argv[3] + ".unfinished")
    converter(Path(sys.argv[2]), unfinished)
    unfinished.rename(sys.argv[3])
