"""Holidays by name. One whose date differs by country is known only with its country."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from dateutil.easter import EASTER_ORTHODOX, easter

InYear = Callable[[int], date]
_MONDAY, _THURSDAY, _SUNDAY = 0, 3, 6


def _fixed(month: int, day: int) -> InYear:
    return lambda year: date(year, month, day)


def _from_easter(days: int) -> InYear:
    return lambda year: easter(year) + timedelta(days)


def _first(weekday: int, month: int, earliest: int, later: int = 0) -> InYear:
    def in_year(year: int) -> date:
        start = date(year, month, earliest)
        return start + timedelta((weekday - start.weekday()) % 7 + later)

    return in_year


def _in(country: str, people: str, name: str) -> str:
    return f"(?:{country}|{people}) {name}|{name} in (?:the )?(?:{country})"


_US = ("us|usa|america|united states", "american")
# Patterns see no apostrophes.
_HOLIDAYS: dict[str, tuple[str, InYear]] = {
    "(?:christmas|xmas)(?: day)?": ("Christmas Day", _fixed(12, 25)),
    "(?:christmas|xmas) eve": ("Christmas Eve", _fixed(12, 24)),
    "boxing day": ("Boxing Day", _fixed(12, 26)),
    "new years? eve|nye": ("New Year's Eve", _fixed(12, 31)),
    "new years?(?: day)?": ("New Year's Day", _fixed(1, 1)),
    "(?:st )?valentines?(?: day)?": ("Valentine's Day", _fixed(2, 14)),
    "(?:st|saint) (?:patrick|paddy)s day": ("St Patrick's Day", _fixed(3, 17)),
    "april fools(?: day)?": ("April Fools' Day", _fixed(4, 1)),
    "cinco de mayo": ("Cinco de Mayo", _fixed(5, 5)),
    "juneteenth": ("Juneteenth", _fixed(6, 19)),
    "canada day": ("Canada Day", _fixed(7, 1)),
    "bastille day": ("Bastille Day", _fixed(7, 14)),
    "halloween": ("Halloween", _fixed(10, 31)),
    "bonfire night": ("Bonfire Night", _fixed(11, 5)),
    "mardi gras|pancake day|shrove tuesday": ("Shrove Tuesday", _from_easter(-47)),
    "ash wednesday": ("Ash Wednesday", _from_easter(-46)),
    "palm sunday": ("Palm Sunday", _from_easter(-7)),
    "good friday": ("Good Friday", _from_easter(-2)),
    "easter(?: sunday| day)?": ("Western Easter", _from_easter(0)),
    "easter monday": ("Easter Monday", _from_easter(1)),
    "pentecost|whitsun": ("Pentecost", _from_easter(49)),
    "orthodox easter": ("Orthodox Easter", lambda year: easter(year, EASTER_ORTHODOX)),
    "(?:mlk|martin luther king)(?: jr)? day": ("Martin Luther King Day", _first(_MONDAY, 1, 15)),
    "black friday": ("Black Friday", _first(_THURSDAY, 11, 22, later=1)),
    "cyber monday": ("Cyber Monday", _first(_THURSDAY, 11, 22, later=4)),
    _in(*_US, "thanksgiving"): ("US Thanksgiving", _first(_THURSDAY, 11, 22)),
    _in(*_US, "independence day"): ("US Independence Day", _fixed(7, 4)),
    _in(*_US, "memorial day"): ("US Memorial Day", _first(_MONDAY, 5, 25)),
    _in(*_US, "labor day"): ("US Labor Day", _first(_MONDAY, 9, 1)),
    _in(*_US, "mothers day"): ("US Mother's Day", _first(_SUNDAY, 5, 8)),
    _in(*_US, "fathers day"): ("US Father's Day", _first(_SUNDAY, 6, 15)),
    _in("uk", "british", "mothers day"): ("UK Mother's Day", _from_easter(-21)),
    _in("uk", "british", "fathers day"): ("UK Father's Day", _first(_SUNDAY, 6, 15)),
    _in("canada", "canadian", "thanksgiving"): ("Canadian Thanksgiving", _first(_MONDAY, 10, 8)),
}
FIRST_YEAR = 1990  # several of these rules are younger than the calendar


def holiday_named(text: str) -> tuple[str, InYear] | None:
    name = re.sub(r"['.]", "", text)
    return next((each for names, each in _HOLIDAYS.items() if re.fullmatch(names, name)), None)
