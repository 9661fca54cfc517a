"""A trained subword T5 from the hub, cut to a byte-level vocabulary. It keeps real outliers.

Usage: python -m bench.hub_model ORG/NAME OUT
"""

import sys
from pathlib import Path

from transformers import T5ForConditionalGeneration

VOCABULARY = 384


def cut_to_bytes(name: str, out: Path) -> None:
    model = T5ForConditionalGeneration.from_pretrained(name)
    model.resize_token_embeddings(VOCABULARY)
    model.save_pretrained(out)


if __name__ == "__main__":
    cut_to_bytes(sys.argv[1], Path(sys.argv[2]))
