"""Small trained classifiers over a sentence's vector and its words. training/ makes them."""

import math
import re
import zlib
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from senter_proxy.models.vectors import Vector

WEIGHTS = Path(__file__).with_name("heads.npz")
GATE_WEIGHTS = WEIGHTS.with_name("gates.npz")
PROBE = "Thanks, that is all for today. What time is it?"
WORD_BUCKETS = 2**13
KERNEL_WIDTH = 3
ANCHOR_SCALE = 400  # anchors are stored as 8-bit integers
_TOKEN = re.compile(r"\w+|[?:]")
_DIGITS = re.compile(r"\d+")


def word_features(text: str) -> list[int]:
    """Hashed words and word pairs, which keep the "not" and "every" that a vector blurs."""
    words = _TOKEN.findall(_DIGITS.sub("0", text.lower().replace("'", "").replace("’", "")))
    terms = [*words, *map(" ".join, pairwise(["^", *words, "$"]))]
    return sorted({zlib.crc32(term.encode()) % WORD_BUCKETS for term in terms})


def nearness(vectors: Vector, anchors: NDArray[np.int8]) -> Vector:
    """A radial kernel. What makes a turn lean on history is not one direction in the space."""
    if not len(anchors):
        return vectors
    # Not `@`, whose BLAS threads would spin on the relay's cores long after a product this small.
    cosines: Vector = np.einsum("...d,ad->...a", vectors, anchors) / ANCHOR_SCALE
    return np.exp(KERNEL_WIDTH * (cosines - 1))


@dataclass(frozen=True, eq=False)
class Head:
    """Multinomial logistic regression, with its calibration folded into the weights."""

    labels: tuple[str, ...]
    anchors: NDArray[np.int8]  # if there are any, the vector counts by its nearness to each
    vector_weights: Vector  # empty for a head that reads words alone
    word_weights: Vector
    bias: Vector

    def probabilities(self, text: str, vector: Vector | None = None) -> dict[str, float]:
        features = word_features(text)
        logits = self.bias + self.word_weights.take(features, 0).sum(0) / len(features) ** 0.5
        if vector is not None:
            logits = logits + nearness(vector, self.anchors) @ self.vector_weights
        # On so few numbers, each call of numpy costs more than all of this.
        scores = logits.tolist()
        highest = max(scores)
        odds = [math.exp(score - highest) for score in scores]
        total = sum(odds)
        return {label: each / total for label, each in zip(self.labels, odds, strict=True)}


@dataclass(frozen=True)
class Heads:
    intent: Head
    intent_sketch: Head  # the same from a sketch: whether the encoder need be asked
    need: Head  # a turn: free of old history, or it leans on some, or needs all
    task: Head  # a lone message, by words alone: a program's template, or a person's own
    # The judge's questions by words alone, to choose the sentences that are worth its time.
    reply_words: Head
    system_words: Head
    earlier_words: Head


@cache
def load_heads() -> Heads:
    with np.load(WEIGHTS) as stored:
        return Heads(**_heads_in(stored))


def load_probe() -> Vector:
    """The encoder's vector for PROBE at training time."""
    with np.load(WEIGHTS) as stored:
        probe: Vector = stored["probe"]
        return probe


@cache
def load_fixed_words() -> frozenset[str]:
    """Every word that training has seen in a message which gets a fixed reply."""
    with np.load(WEIGHTS) as stored:
        return frozenset(stored["fixed_words"].tolist())


def load_usual_messages() -> Vector:
    """The encoder's vectors for a sample of what people write."""
    with np.load(WEIGHTS) as stored:
        vectors: Vector = stored["usual"] / np.float32(ANCHOR_SCALE)
        return vectors


@cache
def load_gate_heads() -> dict[str, Head]:
    """They read words alone, so a gate needs no encoder and never waits for one."""
    with np.load(GATE_WEIGHTS) as stored:
        return _heads_in(stored)


def _heads_in(stored: Any) -> dict[str, Head]:
    return {
        name: Head(
            tuple(stored[f"{name}.labels"].tolist()),
            stored[f"{name}.anchors"],
            *(stored[f"{name}.{part}"].astype(np.float32) for part in ("vector", "word", "bias")),
        )
        for name in {key.split(".")[0] for key in stored if "." in key}
    }
