"""Which of the owner's facts bear on a turn. Nearly every turn asks, so sketches go first."""

import contextlib
import re
from collections.abc import Awaitable, Callable, Sequence
from functools import lru_cache

from senter_proxy.failure import Unavailable
from senter_proxy.language.text import content_words, normalise, stems
from senter_proxy.models.sketch import as_sketch, sketch
from senter_proxy.models.vectors import Vector, unit, unpacked
from senter_proxy.notebook.content.items import Fact

# Cosines. A fact costs a dozen tokens, so it needs little.
NEAR_ENOUGH = {"taught": 0.15, "upstream": 0.2, "learned": 0.25}
# How far a sketch's cosine may be off. That matters only at the two low thresholds.
ROUGHNESS = {"taught": 0.12, "upstream": 0.1}
FURTHER_FOR_AN_AGENT = 0.1
SHARED_WORDS = 0.33
MOST_FACTS = 8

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


async def relevant_facts(
    facts: Sequence[Fact], words: str, has_tools: bool, embed: Callable[[str], Awaitable[Vector]]
) -> list[Fact]:
    """In the order in which they were learned."""
    if not facts:
        return []
    words = words[:2000]
    asked, named, about_food = sketch(normalise(words[:600])), stems(words), _FOOD.search(words)

    def least(fact: Fact) -> float:
        return NEAR_ENOUGH.get(fact.origin, 0.2) + FURTHER_FOR_AN_AGENT * has_tools

    async def nearness_of(fact: Fact) -> float:
        rough = float(asked @ _subject_of(fact.text, fact.vector))
        if abs(rough - least(fact)) < ROUGHNESS.get(fact.origin, 0):
            with contextlib.suppress(Unavailable):
                own = unpacked([fact.vector])[0] if fact.vector else await embed(fact.text)
                return float(own @ await embed(words))
        return rough

    def applies(fact: Fact, nearness: float) -> bool:
        subject = stems(fact.text) - _NO_SUBJECT
        return bool(
            nearness >= least(fact)
            or (subject and len(subject & named) >= SHARED_WORDS * len(subject))
            or (fact.kind == "preference" and _ABOUT_ANSWERS.search(fact.text))
            or (about_food and _DIET.search(fact.text))
        )

    near = [(await nearness_of(fact), fact) for fact in facts]
    applying = [(nearness, fact) for nearness, fact in near if applies(fact, nearness)]
    best = sorted(applying, key=lambda pair: -pair[0])[:MOST_FACTS]
    return sorted((fact for _, fact in best), key=lambda fact: fact.id)


@lru_cache(maxsize=2048)
def _subject_of(text: str, encoded: bytes | None) -> Vector:
    """The encoder's vector knows rare words too, and is there once the fact has been indexed."""
    sketched = sketch(" ".join(content_words(text)))
    return unit(sketched + as_sketch(unpacked([encoded])[0])) if encoded else sketched
