"""Which published models are adapted, and where their converted copies are kept."""

import os
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from senter_proxy.models.understanding.vocabulary import PIECES, WORDS

ADAPTERS = Path(__file__).with_name("adapters")
LAYOUT = 1  # of a converted folder
QUANTISED = "onnx/model_quantized.onnx"


@dataclass(frozen=True)
class Recipe:
    base: str
    shape: tuple[int, int]  # layers and tokens, by which a wrong model is known
    vocabulary: str
    networks: tuple[str, ...]  # each has an adapter of its name
    weights: str = "model.safetensors"


# By their settings under `senter`.
RECIPES = {
    "encoder": Recipe("Xenova/all-MiniLM-L6-v2", (6, 30_522), WORDS, ("judge", "turn"), QUANTISED),
    "tagger": Recipe(
        "cross-encoder/ms-marco-MiniLM-L6-v2", (6, 30_522), WORDS, ("tagger", "reranker")
    ),
    "multilingual": Recipe(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        (12, 250_037),
        PIECES,
        ("multilingual", "bridge"),
    ),
    "reader": Recipe("deepset/tinyroberta-squad2", (6, 50_265), WORDS, ("reader",)),
}


@cache
def converted_folder(name: str, source: str) -> Path:
    """Its name changes with the source and with our adapters."""
    recipe, mark = RECIPES[name], zlib.crc32(f"{LAYOUT} {source}".encode())
    for network in recipe.networks:
        mark = zlib.crc32((ADAPTERS / f"{network}.npz").read_bytes(), mark)
    caches = os.environ.get("HF_HOME") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(caches).expanduser() / "senter-proxy" / f"{name}-{mark:08x}"
