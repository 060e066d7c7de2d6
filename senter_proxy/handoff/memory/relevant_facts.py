"""Which of the owner's facts bear on a turn. Nearly every turn asks, so it goes by sketches."""

import asyncio
import contextlib
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from senter_proxy.failure import Unavailable
from senter_proxy.handoff.memory.fact_lines import Known
from senter_proxy.language.text import content_words, normalise, stems
from senter_proxy.models.sketch import as_sketch, sketch
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.models.vectors import Vector, packed, unit, unpacked
from senter_proxy.notebook.content.items import Fact

# Cosines. A fact costs two dozen tokens, so it needs little.
NEAR_ENOUGH = {"taught": 0.15}
USUALLY_NEAR_ENOUGH = 0.2
A_TASTE = 0.12  # what one likes seldom has the words of what one asks for
FURTHER_FOR_AN_AGENT = 0.1
SHARED_WORDS = 0.33
FAINTLY, NEAREST = 0.08, 2  # for a request about themselves, and how many facts get that
PERSONAL_LENGTH = 300  # characters
MOST_FACTS = 10
SLICE = 100  # facts that are read for the first time, before other requests have their turn

_FOR_THEMSELVES = re.compile(
    r"\b(my|for me|(should|do|can) (i|we) (?<!how do i )(?<!how can i ))", re.I
)
# "I like jazz" has nothing to do with "I would like a taxi".
_NO_SUBJECT = stems("like love prefer hate know need want use always never usually")


class _Subject(NamedTuple):
    sketch: bytes  # since these join far sooner than arrays do
    stems: frozenset[str]
    least: float


class _Subjects(NamedTuple):
    sketches: Vector
    least: NDArray[np.float64]
    stems: list[frozenset[str]]


async def relevant_facts(
    known: Known, words: str, has_tools: bool, models: Understanding
) -> list[Fact]:
    """The nearest first."""
    facts, words = known.facts, words[:2000]
    if _Subjects not in known.derived:
        known.derived[_Subjects] = await _subjects_of(facts)
    subjects: _Subjects = known.derived[_Subjects]
    nearness = np.einsum("fd,d->f", subjects.sketches, sketch(normalise(words[:600])))
    least = subjects.least + FURTHER_FOR_AN_AGENT * has_tools
    if models.is_foreign(words):  # the sketch knows only English
        nearness *= 0
        with contextlib.suppress(Unavailable):
            own = [fact.vector or packed(await models.embed(fact.text)) for fact in facts]
            nearness = np.einsum("fd,d->f", unpacked(own), await models.embed(words))
    named = stems(words)
    by_words = [
        not named.isdisjoint(own) and len(own & named) >= SHARED_WORDS * len(own)
        for own in subjects.stems
    ]
    if not has_tools and len(words) <= PERSONAL_LENGTH and _FOR_THEMSELVES.search(words):
        # A visa has to do with one's passport, and an inner tube with one's bicycle.
        others = [at for at in np.argsort(-nearness).tolist() if not facts[at].is_in_profile]
        least[others[:NEAREST]] = FAINTLY
    applying = np.flatnonzero((nearness >= least) | by_words)
    best = applying[np.argsort(-nearness[applying], kind="stable")[:MOST_FACTS]]
    return [facts[at] for at in best.tolist()]


async def _subjects_of(facts: Sequence[Fact]) -> _Subjects:
    unread = [fact for fact in facts if _subject_of not in fact.derived]
    for number, fact in enumerate(unread, 1):
        fact.once(_subject_of)
        if number % SLICE == 0:
            await asyncio.sleep(0)
    sketches, own_stems, least = zip(*(fact.derived[_subject_of] for fact in facts), strict=True)
    joined = np.frombuffer(b"".join(sketches), np.float32).reshape(len(facts), -1)
    return _Subjects(joined, np.array(least), list(own_stems))


def _subject_of(fact: Fact) -> _Subject:
    """The encoder's vector knows rare words too, and is there once the fact has been read."""
    sketched = sketch(" ".join(content_words(f"{fact.asked or ''} {fact.text}")))
    if fact.vector:
        encoded = as_sketch(unpacked([fact.vector])[0])
        sketched = encoded if hints_for(fact.text).is_foreign else unit(sketched + encoded)
    least = A_TASTE if fact.topic == "taste" else NEAR_ENOUGH.get(fact.origin, USUALLY_NEAR_ENOUGH)
    return _Subject(sketched.astype(np.float32).tobytes(), fact.stems - _NO_SUBJECT, least)
