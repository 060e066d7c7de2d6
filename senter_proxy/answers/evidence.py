"""Judging whether one thing that was said answers a question, beyond doubt."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from senter_proxy.notebook.dates import MONTHS, WEEKDAYS, Period, period_named
from senter_proxy.phrasing import stems

LONGEST_QUOTE = 355

_QUESTION = re.compile(
    r"(?:(?:hey|hi|ok|okay|so|and|sorry|wait|quick question)[,:]? )*"
    r"(?:remind me[,:]? |(?:can|could) you remind me |do you (?:remember|recall) )?"
    r"(?P<word>what time|what (?:day|date|year|month)|how (?:many|much|old|long|often)"
    r"|what|which|when|where|who)(?:'?s\b)?(?P<rest>[^?.;!]+?)(?:,? again)?(?:,? please)?[?. ]*"
)
_NEEDS_THOUGHT = re.compile(
    r"\b(should|would|could|can|might|will|if|best|better|worst|why|total|left|until|till|since|ago"
    r"|than|next|last|first(?! name)|before|after|other|else|not|never|wrong|mean|and|or|all|need"
    r"|previous|former|originally|you(?! about))\b|n't\b|\d"
)
_SAYING = re.compile(r"\b(?:say|said|tell you|told you|mention(?:ed)?)\b")
_DECIDING = re.compile(
    r"\b(?:decided?|agreed?|settled?|cho(?:o)?se|picked|pick|go with|went with)\b"
)
_DECIDED = re.compile(
    r"\b(decided|agreed|settled|chose|picked|go(ing)? with|went with|let['’]?s|stick(ing)? with|final"
    r"|we['’]ll|we will|locked?)\b",
    re.I,
)
_FRAME = stems("kind type sort name named called exactly currently current get got")
_NUMBER = r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty|forty|fifty|hundred|thousand|dozen)\b"
_DAY = rf"\b(?:{WEEKDAYS.replace(' ', '|')})s?\b|\b(?:{MONTHS.replace(' may', '').replace(' ', '|')})\b|(?-i:\bMay\b)|\b\d+(?:st|nd|rd|th)\b|\b(?:19|20)\d\d\b"
_CLOCK = r"\b\d\d?(?::\d\d| ?[ap]\.?m\b)|\b(?:noon|midnight|o.clock)\b"
_PROPER = r"(?<=[\w,] )(?-i:(?!I\b)[A-Z]\w+)"
_EXPECTED = {
    "what time": _CLOCK,
    "what day": _DAY,
    "what date": r"\b\d+(?:st|nd|rd|th)\b|\b\d\d? (?-i:[A-Z])|(?-i:[A-Z])\w+ \d\d?\b",
    "what month": _DAY,
    "what year": r"\b(?:19|20)\d\d\b",
    "when": f"{_DAY}|{_CLOCK}",
    "how many": _NUMBER,
    "how much": r"[$£€]\d|\d ?(?:k|dollars|euros?|pounds|quid|bucks|%|percent)\b",
    "how old": rf"(?:{_NUMBER})[ -]years?[ -]old|\b(?:is|am|i.m|turned|aged) \d+\b",
    "how long": rf"(?:{_NUMBER})[ -](?:minute|hour|day|night|week|month|year)",
    "how often": r"\b(?:every|daily|weekly|monthly|twice|once|times an?)\b",
    "where": r"\b(?:in|at|to|from|near) (?:the )?(?-i:[A-Z])\w+",
    "who": _PROPER,
}
_DENIES = re.compile(
    r"\b(not|no|never|neither|without|nobody|formerly|previous(ly)?|former|old(?<!s old)(?<!-old)|ex)\b|n['’]t\b|\b(dont|didnt|cant|wont|isnt)\b",
    re.I,
)
_SOMEONE_ELSE = re.compile(r"\b(he|she|they|his|her|their|him|them)\b", re.I)
_FIRST_PERSON = re.compile(r"\b(i|im|ive|my|me|we|our|us|let['’]?s)\b", re.I)
_RELATIVE_TIME = re.compile(
    r"\b(today|tomorrow|tonight|yesterday|ago|(next|last|this) (week|month|year))\b", re.I
)


@dataclass(frozen=True)
class Said:
    text: str
    time: float
    later: tuple[str, ...] = ()  # what the person went on to say in that conversation
    voice: str = "you said"
    about: str = ""  # for a decision, the question that it settled


@dataclass(frozen=True)
class Asked:
    word: str  # what, when, how many…
    subject: str
    terms: frozenset[str]
    about_a_decision: bool
    period: Period | None


def read_question(words: str, now: float) -> Asked | None:
    """None unless the whole message is one question that a quotation could answer."""
    text = " ".join(words.lower().replace("’", "'").split())
    period = period_named(text, now) if _SAYING.search(text) or _DECIDING.search(text) else None
    asked = _QUESTION.fullmatch(text.replace(period.wording, "") if period else text)
    if not asked:
        return None
    subject = _DECIDING.sub("", _SAYING.sub("", asked["rest"]))
    terms = stems(subject) - _FRAME
    if _NEEDS_THOUGHT.search(subject) or not _FIRST_PERSON.search(asked["rest"]):
        return None
    terms = terms or stems(subject) & stems("name")
    decides = bool(_DECIDING.search(text))
    return Asked(asked["word"], subject, terms, decides, period) if terms else None


def settle(asked: Asked, sources: Sequence[Said], outdated: Collection[str]) -> Said | None:
    return None
