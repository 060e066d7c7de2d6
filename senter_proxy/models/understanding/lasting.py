"""A second opinion on whether English words last, from their letters and their embedding.

It knows nothing of their context. Its mistakes differ from the tagger's, so the two do better.
"""

from functools import cache
from pathlib import Path

import numpy as np

from senter_proxy.models.understanding.hints import BUCKETS, letter_features
from senter_proxy.models.vectors import Vector

WEIGHTS = Path(__file__).with_name("lasting.npz")


@cache
def _weights() -> tuple[Vector, float]:
    with np.load(WEIGHTS) as stored:
        return stored["weights"].astype(np.float32), float(stored["bias"])


def lasting_logit(text: str, vector: Vector) -> float:
    (weights, bias), features = _weights(), letter_features(text)
    letters = weights[features].sum() / len(features) ** 0.5
    return bias + float(letters + (weights[BUCKETS:] * vector).sum())
