"""Scoring passages by words and by meaning together, and by their neighbours."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from senter_proxy.language.dates import Period, period_named
from senter_proxy.models.vectors import Vector, unpacked

# An answer often lies a turn or two from the words that match, so a score spreads by distance.
_SPREAD = {0: 1.0, 1: 0.3, 2: 0.25, 3: 0.1, 4: 0.1}
STEPS = {step: _SPREAD[abs(step)] for step in range(-max(_SPREAD), max(_SPREAD) + 1)}

Spot = tuple[int, int]  # session and position


@dataclass(frozen=True)
class Query:
    text: str
    time: float
    vector: Vector | None = None
    depth: int = 250  # passages from each of the two indexes, and in the result

    @cached_property
    def period(self) -> Period | None:
        return period_named(self.text[:2000], self.time)


def nearest(vectors: Mapping[int, bytes], query: Query) -> dict[int, float]:
    if not vectors or query.vector is None:
        return {}
    similarities = np.einsum("pd,d->p", unpacked(list(vectors.values())), query.vector)
    best, keys = np.argsort(-similarities, kind="stable")[: query.depth], list(vectors)
    return dict(zip((keys[at] for at in best.tolist()), similarities[best].tolist(), strict=True))


def joined(
    worded: Mapping[int, float], similar: Mapping[int, float], depth: int
) -> dict[int, float]:
    """Each index's scores scaled to 0..1, and added. Ranks alone would lose how sure it is."""
    scores: dict[int, float] = defaultdict(float)
    for found, floor in ((worded, 0.0), (similar, min(similar.values(), default=0.0))):
        floor = floor if len(found) >= depth else 0.0
        height = max(found.values(), default=0.0) - floor
        for key, score in found.items():
            scores[key] += max(0.0, score - floor) / height if height > 0 else 0.0
    return scores


def spread(scores: Mapping[Spot, float]) -> dict[Spot, float]:
    shared: dict[Spot, float] = defaultdict(float)
    for (session, position), score in scores.items():
        for step, weight in STEPS.items():
            shared[session, position + step] += score * weight
    return shared
