"""The names, codes and numbers in a text."""

import re

from senter_proxy.language.dates import MONTHS, WEEKDAYS
from senter_proxy.language.text import stems

ENDING = 7  # digits by which a long number is known, as a phone's has several beginnings

_NAME = re.compile(r"(?<=[a-z.,] )[A-Z][a-z]{2,}\w*")
_CODE = re.compile(r"\b(?=\w*\d)\w{3,}\b")
_NUMBER = re.compile(r"\d(?:[ ,.-]?\d){2,}")
_CALENDAR = stems(f"{MONTHS} {WEEKDAYS}")


def values_in(text: str) -> frozenset[str]:
    """In the form by which another spelling is known too: 83000 and 83,000."""
    numbers = (re.sub(r"\D", "", each)[-ENDING:] for each in _NUMBER.findall(text))
    codes = (each for each in _CODE.findall(text) if not each.isdigit())
    return (stems(" ".join([*_NAME.findall(text), *codes])) - _CALENDAR).union(numbers)
