"""Reading a question that asks for one detail: its words, and the kind of value that it wants."""

import re
from dataclasses import dataclass
from itertools import pairwise

from senter_proxy.language import lexicon
from senter_proxy.language.dates import MONTHS, WEEKDAYS, Period, period_named
from senter_proxy.language.fact_forms import PASSING_THINGS
from senter_proxy.language.text import stems

SPECIFIC = 3  # terms from which they alone pin a sentence down; fewer need "X is Y"

NUMBER = (
    r"\d[\d,.:]*|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|twenty|thirty|forty|fifty|hundred|thousand|dozen)\b"
)
_MONTH = MONTHS.replace(" may", " (?-i:May)").replace(" ", "|")
DAY = rf"\b(?:{WEEKDAYS.replace(' ', '|')}|{_MONTH})s?\b|\b\d+(?:st|nd|rd|th)\b|\b(?:19|20)\d\d\b"
PROPER = r"(?<=[\w,] )['‘“\"]?(?-i:(?!I\b)[A-Z]\w+)"
_CLOCK = r"\b\d\d?(?::\d\d| ?[ap]\.?m\b)|\b(?:noon|midnight|o.clock)\b"
_MONEY = r"[$£€]\d|\d ?(?:k\b|dollars|euros?|pounds|quid|bucks|%|percent)"
# By the question's opening, or by a word in it. Such a word need not be in the source.
_WANTS = {
    r"^what time": _CLOCK,
    r"^(what|which) (day|month)": DAY,
    r"^what date": rf"\b\d+(?:st|nd|rd|th)\b|\d (?:{_MONTH})|(?:{_MONTH}) \d",
    r"^(what|which) year": r"\b(?:19|20)\d\d\b",
    r"^when": rf"{DAY}|{_CLOCK}|\d\d?/\d",
    r"^how many": NUMBER,
    r"^how much": _MONEY,
    r"^how old|\bwhat age": rf"(?:{NUMBER})[ -]years?[ -]old"
    r"|\b(?:is|am|i.m|turned|aged|by) \d+\b(?! (?!and|now|but)\w)",
    r"^how long": rf"(?:{NUMBER})[ -](?:\w+ )?(?:minute|hour|day|night|week|month|year)",
    r"^how often": r"\b(?:every|daily|weekly|monthly|twice|once|times an?)\b",
    r"^where": r"\b(?:in|at|to|from|near) (?:the )?(?-i:[A-Z])\w+",
    r"^who|\b(called|named)$|\bname\b": PROPER,
    r"\bnumber\b": r"\d",
}
_OPENING = re.compile(
    rf"{lexicon.BEFORE_A_QUESTION}"
    rf"(?:remind me[,:]? |{lexicon.CAN_YOU} remind me |do you (?:remember|recall) )?"
    r"(?P<question>(?:by |in |on |at )?(?:what|which|when|where|who|how (?:many|much"
    r"|old|long|often))"
    rf"s?\b[^?.;!]+?)(?:,? again)?{lexicon.TRAILING_PLEASE}[?. ]*"
)
_NEEDS_THOUGHT = re.compile(
    r"\b(should|would|could|can|might|will|best|better|worst|why|total|left|until|till|since|ago"
    r"|than|last|first|before|after|other|else|not|never|wrong|mean|or|all|need|previous|former"
    r"|originally|today|latest)\b|n't\b"
)
_SAYING = re.compile(r"\b(?:say|said|tell you|told you|mention(?:ed)?)\b")
_DECIDING = re.compile(
    r"\b(?:decided?|agreed?|settled?|cho(?:o)?se|pick(?:ed)?|go with|went with)\b"
)
_FRAME = stems("kind type sort exactly whos whens upon")
_LIGHT_VERBS = stems("use get got want make supposed cost set put give take bring go come")
_CATEGORY = re.compile(
    r"^(?:what|which) (\w+(?: \w+)?) (?:do|did|does|am|have) (?=i|we|you|my|our)"
)
_ATTRIBUTES = stems(
    "colour color size brand make model version variety subject floor room seat city"
)


@dataclass(frozen=True)
class Asked:
    subject: str
    terms: frozenset[str]  # must be in the source
    optional: frozenset[str]  # may be
    compounds: tuple[tuple[str, str], ...]  # terms that stand together, and must there too
    wants: str | None  # a pattern for the value
    category: frozenset[str]
    personal: bool
    about_the_past: bool  # "did I say", "did we decide"
    about_a_decision: bool
    period: Period | None


def read_question(words: str, now: float) -> Asked | None:
    """None unless the whole message is one question that a quotation could answer."""
    text = " ".join(words.lower().replace("’", "'").split()).replace("first name", "name")
    decides, says = bool(_DECIDING.search(text)), bool(_SAYING.search(text))
    period = period_named(text, now) if decides or says else None
    whole = _OPENING.fullmatch(text.replace(f" {period.wording}", "") if period else text)
    if not whole:
        return None
    question = re.sub(r"^(?:in|on|at) ", "", whole["question"])
    subject = _DECIDING.sub(",", _SAYING.sub(",", question))
    if _NEEDS_THOUGHT.search(subject) or re.search(PASSING_THINGS, subject):
        return None
    wanted = next((found for asks in _WANTS if (found := re.search(asks, subject))), None)
    optional = _FRAME | (stems(wanted[0]) if wanted else frozenset())
    terms = stems(subject) - optional or stems(subject) & stems("name old")
    if len(terms - _LIGHT_VERBS) >= SPECIFIC:
        terms, optional = terms - _LIGHT_VERBS, optional | _LIGHT_VERBS
    # "Which tool did I champion at work?" names a category that the source need not.
    named = _CATEGORY.search(subject)
    category = stems(named[1]) - _ATTRIBUTES - optional if named else frozenset()
    if len(terms - category) >= SPECIFIC:
        terms, optional = terms - category, optional | category
    pairs = ((stems(a), stems(b)) for a, b in pairwise(re.findall(r"[\w']+|,", subject)))
    compounds = tuple((min(a), min(b)) for a, b in pairs if a and b and a | b <= terms)
    if not terms:
        return None
    return Asked(
        subject,
        terms,
        optional,
        compounds,
        _WANTS[wanted.re.pattern] if wanted else None,
        category=category - terms,
        personal=bool(lexicon.FIRST_PERSON_IN_LOWER_CASE.search(question)),
        about_the_past=decides or says,
        about_a_decision=decides,
        period=period,
    )
