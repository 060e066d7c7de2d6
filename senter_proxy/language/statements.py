"""A fact on its way into the notebook, and the one form that is read exactly: "my X is Y"."""

import re
from dataclasses import dataclass

from senter_proxy.language import lexicon
from senter_proxy.language.dates import MONTHS, WEEKDAYS
from senter_proxy.language.text import WORD, content_words, is_question, normalise, stems

LONGEST_FACT = 300
TERSE = 3  # words, less the commonest

_DEFINES = re.compile(
    r"(?:that )?(?:my|our|the) (?:new )?(?P<thing>[^,.;:?]+?)(?: is| are| ?[=:]) ?(?P<now>now )?"
    r"(?<=[ =:])(?P<value>.+)",
    re.I,
)
_ASKS_WHAT = re.compile(
    rf"{lexicon.BEFORE_A_QUESTION}(?:remind me )?(?:wh?at ?s|wh?at (?:is|are)) (?:my|our|the) (.+)"
)
_ASKS_ABOUT = re.compile(r"(?:who|when|where) ?(?:s|is|are) (?:my|our) (.+)")
_ASKS_TERSELY = re.compile(r"(?:my|our) ([\w ]+?) ?\?+", re.I)
_DECIDED = re.compile(
    r"\w+ (?:\w+ ){0,3}did (?:i|we) (?:decide|agree|settle) (?:on|about|for|to|upon)? ?(.+)"
)
_DATES = frozenset(f"{MONTHS} {WEEKDAYS}".split())


@dataclass(frozen=True)
class Statement:
    """Waiting orders store it as JSON, so a new field needs a default."""

    text: str
    kind: str = "note"


def taught(text: str, kind: str | None = None) -> Statement:
    """Anything that the person or the upstream asks to have remembered, in their own words."""
    return Statement(text.strip(), kind or ("preference" if text[:2].lower() == "i " else "note"))


def subject_of(statement: str) -> str:
    """The same for "my locker is 9" and "My locker number is B12". Empty for any other form."""
    defined = _defined(statement)
    return _named(defined["thing"]) if defined else ""


def subject_asked(question: str) -> str:
    """The X of "what's my X?" and of "my X?"."""
    asked = _ASKS_WHAT.fullmatch(normalise(question)) or _ASKS_TERSELY.fullmatch(question)
    return _named(asked[1]) if asked else ""


def thing_asked(question: str) -> str:
    """That, or the X of "who is my X?" and the like."""
    asked = _ASKS_ABOUT.fullmatch(normalise(question))
    return _named(asked[1]) if asked else subject_asked(question)


def subject_decided(question: str) -> str:
    """The X of "what did we decide about X?"."""
    asked = _DECIDED.fullmatch(normalise(question))
    return asked[1] if asked else ""


def restates(new: str, old: str) -> bool:
    """Both give the same thing a value of the same sort: a dog's name is not its age."""
    now, before = _defined(new), _defined(old)
    if not (now and before and subject_of(new) == subject_of(old) != ""):
        return False
    return _shape(now["value"]) == _shape(before["value"])


def gives_a_figure(statement: str) -> bool:
    """A locker has one number, whereas a dog may be both Rex and Danish."""
    defined = _defined(statement)
    return bool(defined and "0" in _shape(defined["value"]))


def gives_a_new_figure(statement: str) -> bool:
    """ "My locker is now 9" says in its form that it is a correction."""
    defined = _defined(statement)
    return bool(defined and defined["now"]) and gives_a_figure(statement)


def lacks_the_number(question: str, statement: str) -> bool:
    """ "My locker is 214" gives its number, and "my phone is a Pixel 7" does not."""
    defined = _defined(statement)
    if not defined or "number" not in normalise(question).split():
        return False
    return "number" not in normalise(statement).split() and _shape(defined["value"])[:1] != ["0"]


def may_amend(message: str) -> bool:
    """ "Make that Friday" and "try 100" read like requests, yet they change what came before."""
    return len(stems(message)) <= TERSE and not is_question(message) and holds_a_figure(message)


def holds_a_figure(text: str) -> bool:
    return any(map(_is_figure, WORD.findall(text)))


def _is_figure(word: str) -> bool:
    return word.lower() in _DATES or any(map(str.isdigit, word))


def _defined(statement: str) -> re.Match[str] | None:
    return _DEFINES.match(lexicon.BEFORE_A_STATEMENT.sub("", statement, count=1))


def _named(thing: str) -> str:
    words = [min(stems(word), default="") for word in content_words(thing)]
    return " ".join([word for word in words if word not in ("number", "pls", "plz")] or words)


def _shape(value: str) -> list[str]:
    """Its words, with a blank for each that could be the value itself."""
    words = [word for word in WORD.findall(value) if stems(word) and word.lower() != "number"]

    def blanked(word: str) -> str:
        if _is_figure(word):
            return "0"
        return "X" if word[0].isupper() else "x" if len(words) == 1 else word

    return list(dict.fromkeys(map(blanked, words)))
