"""A first look at a message, from its letters alone: which model, if any, need read it now."""

import math
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from senter_proxy.language.text import edges
from senter_proxy.models.vectors import Vector

WEIGHTS = Path(__file__).with_name("hints.npz")
BUCKETS = 2**16
EDGE = 200  # characters
LONGEST_RUN = 5  # letters
WORTH_TAGGING = 0.08


class Hints(NamedTuple):
    foreign: float  # it is not in English
    wish: float  # it asks to remember or forget, or to keep something off the record
    look_up: float
    health: float  # it states a condition, an allergy or a diet

    @property
    def is_foreign(self) -> bool:
        return self.foreign > 0.5

    @property
    def may_wish(self) -> bool:
        return self.wish >= WORTH_TAGGING

    @property
    def may_look_up(self) -> bool:
        return self.look_up >= WORTH_TAGGING


def letter_features(text: str) -> NDArray[np.uint32]:
    """Hashed runs of letters, and the blocks of Unicode that they are from."""
    spaced = f"  {' '.join(edges(text, EDGE).lower().split())}  "
    letters = np.frombuffer(spaced.encode("utf-32-le", "replace"), np.uint32)
    runs = [letters >> 8, letters]
    for length in range(1, LONGEST_RUN):
        runs.append(runs[-1][:-1] * np.uint32(1_000_003) + letters[length:])
    hashed = np.sort((np.concatenate(runs) * np.uint32(2_654_435_761)) >> 16)
    return hashed.compress(np.append(True, hashed[1:] != hashed[:-1]))  # `unique` is far slower


@cache
def _weights() -> tuple[Vector, Vector]:
    with np.load(WEIGHTS) as stored:
        # In any other order, `take` would copy the whole table for each text.
        return stored["weights"].astype(np.float32, order="C"), stored["bias"]


def hints_for(text: str) -> Hints:
    return _hints(edges(text, EDGE - 1))


@lru_cache(maxsize=256)  # each stage asks again
def _hints(text: str) -> Hints:
    (weights, bias), features = _weights(), letter_features(text)
    scores = bias + weights.take(features, 0).sum(0) / len(features) ** 0.5
    return Hints(*(1 / (1 + math.exp(-score)) for score in scores.tolist()))
