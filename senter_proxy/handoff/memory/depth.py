"""How far a turn reaches into the owner's other conversations."""

import re
from enum import Enum, auto

from senter_proxy.handoff.shortening.need import REFERS_BACK, asking_sentences
from senter_proxy.language import lexicon
from senter_proxy.language.text import is_question, sentences

LONGEST_QUESTION = 400

_WHICH_OR_WHAT = re.compile(r"\b(what|which|how (much|many|long))\b", re.I)
_I_REMEMBER = re.compile(r"\bi (remember|recall|forg[eo]t|keep forgetting)\b", re.I)
_WANTS = re.compile(r"\b(i (need|want|would like|.d like)|help me|looking for|let.s)\b", re.I)
_ASKS_FOR_A_DETAIL = re.compile(
    r"\W*(\w+\W+){0,2}(?!what an? )(whats?|whens?|wheres?|whos?|which|how (many|much"
    r"|old|long|often)|name|did (i|we)|do i|am i|is my|remind me)\b",
    re.I,
)
_ASKS_FOR_GUIDANCE = re.compile(
    r"\b(should|can|could|would|shall) (i|we)\b|\bhow do (i|we)\b", re.I
)


class Depth(Enum):
    NONE = auto()  # it asks for nothing
    FACTS = auto()
    SUBJECT = auto()  # advice, which is better for what was said on the subject before
    DETAIL = auto()  # "When is the cutover?" may be about the notes, or about the world
    PAST = auto()  # it asks what the person said or has


def depth_of(words: str, has_tools: bool, is_advice: bool) -> Depth:
    if re.match(r"(?i)\W*(please )?forget\b", words):
        return Depth.NONE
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
    if is_advice:
        return Depth.SUBJECT
    return (
        Depth.FACTS
        if asking or len(sentences(words[:2000])) == 1 or _WANTS.search(words[:2000])
        else Depth.NONE
    )
