"""Whether a text means what a rule's examples do, by the sentence encoder."""

from collections.abc import Iterable
from functools import cache
from textwrap import wrap

import numpy as np
from cachetools import LRUCache

from senter_proxy.language.text import sentences
from senter_proxy.models.heads import load_usual_messages
from senter_proxy.models.roster import Models
from senter_proxy.models.vectors import Vector, unit
from senter_proxy.policy.wiring.rules import DispatchRule

# Chosen on benchmarks/cases/dispatch-tuning-*.jsonl, for about 3% and 5% of false matches.
SIMILARITY, PRIVATE_SIMILARITY = 0.26, 0.22
STRESS, SMOOTHING = 0.25, 0.3
MOST_RULES = 256
PIECE = 600  # characters; the encoder reads little more

_known: LRUCache[tuple[str, ...], Vector] = LRUCache(MOST_RULES)


def request_in(words: str) -> list[str]:
    """The message, and for a longer one the sentences at its ends, where people say what for."""
    said = sentences(words[: PIECE * 2])[:1] + sentences(words[-PIECE * 2 :])[-1:]
    return list(dict.fromkeys(each[:PIECE] for each in (words, *said) if each))


def all_of(words: str) -> list[str]:
    """As `request_in`, and every part of it besides."""
    return [*request_in(words), *(wrap(words, PIECE // 2) if len(words) > PIECE // 2 else ())]


async def resemble(rule: DispatchRule, pieces: Iterable[str], models: Models) -> bool:
    """By the nearest example and by their centre, so that one shared word is not enough."""
    least = rule.similarity or (PRIVATE_SIMILARITY if rule.private else SIMILARITY)
    if (known := _known.get(rule.examples)) is None:
        vectors = [await _subject_of(each, models) for each in rule.examples]
        known = _known[rule.examples] = np.stack([unit(np.mean(vectors, axis=0)), *vectors])
    for piece in pieces:
        to_centre, *to_each = np.einsum("ed,d->e", known, await _subject_of(piece, models))
        if (to_centre + max(to_each)) / 2 >= least:
            return True
    return False


async def _subject_of(text: str, models: Models) -> Vector:
    vector, (usual, axes) = await models.embed(text), _what_people_write()
    return unit(np.einsum("d,da->a", vector - usual, axes))  # `@` would leave BLAS threads spinning


@cache
def _what_people_write() -> tuple[Vector, Vector]:
    """The mean of many chat messages, and axes that stress the ways in which they differ."""
    messages = load_usual_messages()
    variances, axes = np.linalg.eigh(np.cov(messages.T))
    stress = (variances.clip(0) + variances.mean() * SMOOTHING) ** STRESS
    return messages.mean(axis=0), (axes * stress).astype(np.float32)
