"""Whether "what time is it?" may ask for something other than the time on our clock."""

import re

from senter_proxy.language.dates import MONTHS, WEEKDAYS
from senter_proxy.routing.suspects import MESSAGE_EDGE
from senter_proxy.turn import Turn

_THE_PRESENT = re.compile(r"\b(now|today|current|rn\b)", re.I)
_CALENDAR = f"{WEEKDAYS} {MONTHS}".replace(" may", "").replace(" ", "|")
_A_MOMENT = re.compile(rf"\b(tomorrow|tonight|{_CALENDAR})\b|\d(:\d\d| ?[ap]m\b)", re.I)
_WHEN = re.compile(r"\bwhen\b", re.I)
_HERE = re.compile(r"\b(here|local|my|our|me)\b(?! (the|what|how)\b)", re.I)


def may_mean_an_event(turn: Turn) -> bool:
    said = [message.words[-MESSAGE_EDGE:] for message in turn.history[-2:]]
    has_event = any(map(_A_MOMENT.search, said)) or any(map(_WHEN.search, said[:-1]))
    return has_event and not _THE_PRESENT.search(turn.words)


def speaks_of_here(words: str) -> bool:
    return bool(_HERE.search(words))
