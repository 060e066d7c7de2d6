"""Whether a fact takes the place of an earlier one on its subject. In doubt, both stand.

A subject alone does not tell: a dog has a name and an age, though a locker has one number.
"""

import re
from enum import Enum

from senter_proxy.language.dates import MONTHS, WEEKDAYS
from senter_proxy.language.fact_forms import ATTRIBUTES, CHOICES, IS
from senter_proxy.language.statements import Statement, without_lead_in
from senter_proxy.language.text import WORD

_PREDICATE = re.compile(rf"(?:my|our|the) (?P<thing>.+?) {IS} (?P<value>.+)", re.I)
_NAMES_AN_ATTRIBUTE = re.compile(rf"\b(?:{ATTRIBUTES}|number)$", re.I)
# Not "I'm a nurse" or "my sister Runa sings", which leave room for more of their kind.
_SAYS_WHICH = re.compile(r"(?:i|we)\b(?!(?: am|['’]m) an? )|im (?!an? )|call me", re.I)
_MARKS_A_CHANGE = re.compile(r"\b(?:now|new)\b", re.I)
_FILLERS = frozenset(("a", "an", "the", "now", "number"))
_DATES = frozenset(f"{MONTHS} {WEEKDAYS}".split())


class _Blank(Enum):
    FIGURE = "a number or a date"
    NAME = "a word with a capital"


def supersedes(said: Statement, old_text: str) -> bool:
    """For two facts that have the same subject."""
    new, old = without_lead_in(said.text), without_lead_in(old_text)
    is_a_change = said.corrects or bool(_MARKS_A_CHANGE.search(new))
    now, before = _PREDICATE.match(new), _PREDICATE.match(old)
    if not (now and before):
        if _SAYS_WHICH.match(new) and _SAYS_WHICH.match(old):
            return True
        return is_a_change or _differ_only_in_figures(new, old)
    if re.search(CHOICES, now["thing"], re.I):
        return True
    frame, old_frame = _frame(now["value"]), _frame(before["value"])
    if _sort(frame) is not _sort(old_frame):
        return False
    if _NAMES_AN_ATTRIBUTE.search(now["thing"]) and _NAMES_AN_ATTRIBUTE.search(before["thing"]):
        return _sort(frame) is not None or is_a_change or len(frame) == len(old_frame) == 1
    if is_a_change:
        return frame <= old_frame or old_frame <= frame
    return frame == old_frame and frame != {_Blank.NAME}  # "Rex" and "Danish" look alike


def _frame(value: str) -> set[str | _Blank]:
    """Its words, with a blank for each that could be the value itself."""

    def blanked(word: str) -> str | _Blank:
        if word.lower() in _DATES or any(map(str.isdigit, word)):
            return _Blank.FIGURE
        return _Blank.NAME if word[0].isupper() else word

    return {blanked(word) for word in WORD.findall(value) if word.lower() not in _FILLERS}


def _sort(frame: set[str | _Blank]) -> _Blank | None:
    return next((blank for blank in _Blank if blank in frame), None)


def _differ_only_in_figures(one: str, other: str) -> bool:
    return re.sub(r"\d+", "0", one.lower()) == re.sub(r"\d+", "0", other.lower())
