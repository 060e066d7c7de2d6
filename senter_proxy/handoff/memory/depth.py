"""How far a turn reaches into the owner's other conversations."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from senter_proxy.language import lexicon
from senter_proxy.language.asking import REFERS_BACK, asking_sentences
from senter_proxy.language.text import is_question, sentences

LONGEST_QUESTION = 400

_WHICH_OR_WHAT = re.compile(r"\b(what|which|how (much|many|long))\b", re.I)
_I_REMEMBER = re.compile(r"\bi (remember|recall|forg[eo]t|keep forgetting)\b", re.I)
_ASKS_FOR_A_DETAIL = re.compile(
    r"\W*(\w+\W+){0,2}(?!what an? )(whats?|whens?|wheres?|whos?|which|how (many|much"
    r"|old|long|often)|name|did (i|we)|do i|am i|is my|remind me)\b",
    re.I,
)
_ASKS_FOR_GUIDANCE = re.compile(
    r"\b(should|can|could|would|shall) (i|we)\b|\bhow do (i|we)\b", re.I
)


class Depth(Enum):
    FACTS = auto()
    SUBJECT = auto()  # advice, which is better for what was said on the subject before
    DETAIL = auto()  # "When is the cutover?" may be about the notes, or about the world
    PAST = auto()  # it asks what the person said or has


@dataclass(frozen=True)
class Wish:
    """What a turn asks of the notebook."""

    looks_up: bool = False
    may_tell: Callable[[str], bool] = bool


def depth_of(words: str, has_tools: bool, is_advice: bool, looks_up: bool = False) -> Depth:
    if looks_up and (not has_tools or lexicon.FIRST_PERSON_PRONOUN.search(words)):
        return Depth.PAST
    asking = asking_sentences(words[:2000])
    if any(map(REFERS_BACK.search, asking)):
        return Depth.PAST
    details = [
        each
        for each in sentences(words[:LONGEST_QUESTION])
        if _ASKS_FOR_A_DETAIL.match(each) or (is_question(each) and _WHICH_OR_WHAT.search(each))
    ]
    # An agent's "what is in my cart?" is for its tools.
    if details and not has_tools and len(words) <= LONGEST_QUESTION and not is_advice:
        # "Where can I park?" is about the world, though it says "I".
        own = (each for each in details if not _ASKS_FOR_GUIDANCE.search(each) or "my " in each)
        if any(map(lexicon.FIRST_PERSON.search, own)) or _I_REMEMBER.search(words):
            return Depth.PAST
        if len(sentences(words)) == 1 or any(each in asking for each in details):
            return Depth.DETAIL
    return Depth.SUBJECT if is_advice else Depth.FACTS
