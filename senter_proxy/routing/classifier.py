"""The Senter model: what a short message asks for. Patterns, then ever slower models."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from senter_proxy.decision import OTHER, Source
from senter_proxy.failure import Unavailable
from senter_proxy.language.text import normalise
from senter_proxy.models.heads import load_fixed_words, load_heads
from senter_proxy.models.roster import Models
from senter_proxy.models.sketch import sketch
from senter_proxy.models.vectors import Vector
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.rulebook import Rulebook
from senter_proxy.routing import labels
from senter_proxy.routing.patterns import certain_intent, left_over

SHORT_TURN = 300  # characters; no pattern or model reads a longer one
CLOSINGS = ("thanks", "goodbye")  # often said together, and either reply suits both
SOCIAL = ("greeting", *CLOSINGS)
FIXED = (*SOCIAL, "time", "date")  # their replies are fixed, so the judge must find nothing else
NEAR_AN_EXAMPLE = 0.8  # cosine
SKETCHED_NEAR = 0.4  # far lower, since a sketch is rough and lacks the words that it does not know
# By its sketch. In cross-validation, this loses 1 in 1,800 of those recognised.
WORTH_ENCODING = 0.03
# The encoder's odds for the fixed replies together. It must agree with the judge, and must do so
# clearly before a message of some length may hold one word that neither has seen in one.
WORTH_JUDGING, CLEARLY_FIXED = 0.15, 0.6
LONG_ENOUGH = 4  # words
MAY_BE_WHOLE = 0.5
WORTH_ASKING = 0.2  # below this probability, the local LLM's word alone would carry the answer
# Words that a rewording of an example may add.
_CONNECTING_WORDS = """a an the is are s what whats where wheres can could would you tell me give i
need to know do for of our my again"""
_CONNECTING = frozenset(_CONNECTING_WORDS.split())
_ONLY_WORDS = re.compile(r"[a-z ]+")  # the judge cannot tell one emoji from another


@dataclass(frozen=True)
class Reading:
    intent: str
    reason: str
    source: Source
    confidence: float = 1.0
    whole: bool = True  # no word of the message is left unexplained


async def read_intent(
    words: str, settings: Settings, models: Models, recognise: Callable[[str], str | None]
) -> Reading:
    is_short = len(words) <= SHORT_TURN
    text, rules = normalise(words) if is_short else "", settings.rules
    if certain := text and certain_intent(text, rules):
        return Reading(certain, "example" if text in rules.examples else "pattern", Source.RULE)
    if parsed := recognise(words):
        return Reading(parsed, "parsed", Source.RULE, whole=False)
    if not text:
        return Reading(OTHER, "no-words" if is_short else "long-turn", Source.GUARD)

    try:
        return await _by_models(words, text, settings, models)
    except Unavailable:
        return Reading(OTHER, "model-unavailable", Source.GUARD)


async def _by_models(words: str, text: str, settings: Settings, models: Models) -> Reading:
    rules, least = settings.rules, settings.policy.senter.confidence
    own_words = set(text.split()) - _CONNECTING
    # Only examples with a word in common are encoded, so a long list costs little after a reload.
    related = [example for example in rules.examples if not own_words.isdisjoint(example.split())]
    sketched = load_heads().intent_sketch.probabilities(text, sketch(text))
    may_reword = any(_may_reword(text, example, rules) for example in related)
    if 1 - sketched[OTHER] < WORTH_ENCODING and not may_reword:
        return Reading(OTHER, "needs-upstream", Source.MODEL, sketched[OTHER])
    vector = await models.embed(text)
    near = await _near_example(text, vector, related, rules, models)
    if near and (near.whole or near.intent not in FIXED):
        return near
    odds = load_heads().intent.probabilities(text, vector)
    intent, confidence = _likeliest(odds)
    whole = _is_whole(text, intent, rules)
    likeness = sum(odds[name] for name in FIXED)
    if near or likeness >= WORTH_JUDGING:
        allowed = rules.intents[intent].vocabulary if intent in rules.intents else ()
        fixed, sureness = await _as_a_whole(left_over(text, allowed), likeness, models)
        if sureness >= MAY_BE_WHOLE:
            intent, confidence, whole = fixed, sureness, True
    if confidence >= least:
        return Reading(intent, "encoder", Source.MODEL, confidence, whole)
    if confidence < WORTH_ASKING:
        return Reading(OTHER, "needs-upstream", Source.MODEL, 1 - confidence)
    # The LLM can confirm the encoder's guess but not replace it, which bounds a poor model's harm.
    label = await labels.intent_of(words, models.llm) if whole else None
    if label == intent or (label in CLOSINGS and intent in CLOSINGS):
        return Reading(intent, "local-llm", Source.MODEL, confidence)
    return Reading(OTHER, "unsure", Source.MODEL, 1 - confidence)


async def _as_a_whole(words: list[str], likeness: float, models: Models) -> tuple[str, float]:
    """The likeliest of the fixed replies, and the odds that it leaves nothing unanswered."""
    text, strange = " ".join(words), set(words) - load_fixed_words()
    room = 1 if len(words) >= LONG_ENOUGH and likeness >= CLEARLY_FIXED else 0
    if len(strange) > room or not _ONLY_WORDS.fullmatch(text):
        return OTHER, 0.0
    return _likeliest(await models.judge_turn(text))


def _likeliest(odds: dict[str, float]) -> tuple[str, float]:
    """The likeliest intent besides `other`."""
    intent = max((name for name in odds if name != OTHER), key=odds.__getitem__)
    return intent, sum(odds[name] for name in CLOSINGS) if intent in CLOSINGS else odds[intent]


def _may_reword(text: str, example: str, rules: Rulebook) -> bool:
    """Whether it could be near that example, and so be read as more than `other`."""
    is_ours = rules.examples[example][0] != OTHER
    return is_ours and (
        float(sketch(text) @ sketch(example)) >= SKETCHED_NEAR
        or _CONNECTING.union(example.split()).issuperset(text.split())
    )


async def _near_example(
    text: str, vector: Vector, related: list[str], rules: Rulebook, models: Models
) -> Reading | None:
    nearness = {example: float(vector @ await models.embed(example)) for example in related}
    example = max(nearness, key=nearness.__getitem__, default=None)
    if example is None or nearness[example] < NEAR_AN_EXAMPLE:
        return None
    intent = rules.examples[example][0]
    whole = _is_whole(text, intent, rules, _CONNECTING.union(example.split()))
    return Reading(intent, "near-example", Source.MODEL, min(1.0, nearness[example]), whole)


def _is_whole(text: str, intent: str, rules: Rulebook, known: frozenset[str] = frozenset()) -> bool:
    described = rules.intents.get(intent)
    if described is None or not described.replies:
        return True  # whatever answers such an intent reads the message for itself
    return (known | rules.padding).issuperset(left_over(text, described.vocabulary))
