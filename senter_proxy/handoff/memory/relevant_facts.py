"""Which of the owner's facts bear on a turn. Nearly every turn asks, so sketches go first."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

import numpy as np

from senter_proxy.failure import Unavailable
from senter_proxy.language.text import content_words, normalise, stems
from senter_proxy.models.sketch import as_sketch, sketch
from senter_proxy.models.vectors import Vector, packed, unit, unpacked
from senter_proxy.notebook.content.items import Fact

# Cosines. A fact costs a dozen tokens, so it needs little.
NEAR_ENOUGH = {"taught": 0.15, "upstream": 0.2, "learned": 0.25}
# How far a sketch's cosine may be off. That matters only at the two low thresholds.
ROUGHNESS = {"taught": 0.12, "upstream": 0.1}
FURTHER_FOR_AN_AGENT = 0.1
SHARED_WORDS = 0.33
MOST_FACTS = 8
SLICE = 100  # facts that are read for the first time, before other requests have their turn

# Leaving these out can do harm, and a vector puts peanuts far from pad thai.
_DIET = re.compile(r"allerg|intoleran|vegan|vegetarian|co?eliac|diabet|halal|kosher", re.I)
_FOOD = re.compile(
    r"\b(recipe|cook|bak[ei]|eat|food|dish|meal|menu|dinner|lunch|snack|restaurant)", re.I
)
# Preferences about the answers themselves apply to every turn, whatever its subject.
_ABOUT_ANSWERS = re.compile(
    r"\b(answers?|repl(y|ies)|responses?|explanations?|units|spelling|call me)\b", re.I
)
# "I like jazz" has nothing to do with "I would like a taxi".
_NO_SUBJECT = stems("like love prefer hate know need want use always never usually")


class _Subject(NamedTuple):
    sketch: bytes  # since these join far sooner than arrays do
    stems: frozenset[str]
    least: float
    roughness: float
    of_answers: bool
    of_diet: bool


async def relevant_facts(
    facts: Sequence[Fact], words: str, has_tools: bool, embed: Callable[[str], Awaitable[Vector]]
) -> list[Fact]:
    """In the order in which they were learned."""
    if not facts:
        return []
    words = words[:2000]
    named, about_food = stems(words), bool(_FOOD.search(words))
    unread = [fact for fact in facts if _subject_of not in fact.derived]
    for number, fact in enumerate(unread, 1):
        fact.once(_subject_of)
        if number % SLICE == 0:
            await asyncio.sleep(0)
    subjects: list[_Subject] = [fact.derived[_subject_of] for fact in facts]
    sketches = np.frombuffer(b"".join([each.sketch for each in subjects]), np.float32)
    nearness = np.einsum(
        "fd,d->f", sketches.reshape(len(facts), -1), sketch(normalise(words[:600]))
    )
    least = np.array([each.least for each in subjects]) + FURTHER_FOR_AN_AGENT * has_tools
    roughness = np.array([each.roughness for each in subjects])
    if doubtful := np.flatnonzero(abs(nearness - least) < roughness).tolist():
        with contextlib.suppress(Unavailable):
            own = [facts[at].vector or packed(await embed(facts[at].text)) for at in doubtful]
            nearness[doubtful] = np.einsum("fd,d->f", unpacked(own), await embed(words))
    by_words = [
        each.of_answers
        or (about_food and each.of_diet)
        or (
            not named.isdisjoint(each.stems)
            and len(each.stems & named) >= SHARED_WORDS * len(each.stems)
        )
        for each in subjects
    ]
    applying = np.flatnonzero((nearness >= least) | by_words)
    best = applying[np.argsort(-nearness[applying], kind="stable")[:MOST_FACTS]]
    return sorted((facts[at] for at in best.tolist()), key=lambda fact: fact.id)


def _subject_of(fact: Fact) -> _Subject:
    """The encoder's vector knows rare words too, and is there once the fact has been indexed."""
    sketched = sketch(" ".join(content_words(fact.text)))
    if fact.vector:
        sketched = unit(sketched + as_sketch(unpacked([fact.vector])[0]))
    return _Subject(
        sketched.astype(np.float32).tobytes(),
        fact.stems - _NO_SUBJECT,
        NEAR_ENOUGH.get(fact.origin, 0.2),
        ROUGHNESS.get(fact.origin, 0),
        fact.kind == "preference" and bool(_ABOUT_ANSWERS.search(fact.text)),
        bool(_DIET.search(fact.text)),
    )
