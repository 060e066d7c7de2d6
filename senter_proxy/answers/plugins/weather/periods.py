"""The stretch of time that a weather question names, on the clock of the place."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from senter_proxy.language.dates import MONTHS, WEEKDAYS

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
_PARTS = {"morning": (6, 12), "afternoon": (12, 18), "evening": (18, 23), "night": (18, 30)}
_WEEKDAY = WEEKDAYS.replace(" ", "|") + "|mon|tues?|wed|thurs?|thu|fri"  # "sun" is weather
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS.split()) + "|sept"
_SHORT_WEEKDAYS = [name[:3] for name in WEEKDAYS.split()]
_SHORT_MONTHS = [name[:3] for name in MONTHS.split()]
_COUNT = r"(\d{1,3}|an?)"
_SPAN = rf"{_COUNT} (second|minute|hour|day|week)s?"
_SPANS = rf"{_SPAN}(?:,? (?:and )?{_SPAN})*"
_NTH = r"(\d\d?)(?:st|nd|rd|th)?"


class Unclear(Exception):
    """It names no one time, as "next Friday" and "at 8" do not."""


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime

    def days(self) -> list["Period"]:
        count = -((self.start - self.end) // DAY)
        starts = (self.start + DAY * number for number in range(count))
        return [Period(start, min(start + DAY, self.end)) for start in starts]


def whole_days(now: datetime, first: int, count: int = 1) -> Period:
    """From the midnight that begins the day `first` days ahead."""
    start = datetime.combine(now, time()) + DAY * first
    return Period(start, start + DAY * count)


def _ahead(now: datetime, match: re.Match[str]) -> Period:
    spans = re.findall(_SPAN, match[0], re.I)
    steps = (timedelta(**{f"{unit.lower()}s": int(n) if n.isdigit() else 1}) for n, unit in spans)
    then = now + sum(steps, timedelta())
    if spans[-1][1].lower() in ("day", "week"):
        return whole_days(then, 0)
    start = then.replace(minute=0, second=0, microsecond=0)
    return Period(start, start + HOUR)


def _weekend(now: datetime, _: re.Match[str]) -> Period:
    return whole_days(now, 0) if now.weekday() == 6 else whole_days(now, 5 - now.weekday(), 2)


def _weekday(now: datetime, match: re.Match[str]) -> Period:
    return whole_days(now, (_SHORT_WEEKDAYS.index(match[1][:3].lower()) - now.weekday()) % 7)


def _dated(now: datetime, month_name: str, day: str, year: str | None) -> Period:
    month = _SHORT_MONTHS.index(month_name[:3].lower()) + 1
    has_passed = (month, int(day)) < (now.month, now.day)
    try:
        named = date(int(year or now.year + has_passed), month, int(day))
    except ValueError:
        raise Unclear from None
    return whole_days(now, (named - now.date()).days)


_Reading = Callable[[datetime, re.Match[str]], Period]
_DAYS: dict[str, _Reading] = {
    rf"in {_SPANS}(?: from now|'? time)?|{_SPANS} from (?:now|today)": _ahead,
    r"(?:the )?day after tomorrow": lambda now, _: whole_days(now, 2),
    r"tomorrow(?:'?s)?": lambda now, _: whole_days(now, 1),
    r"today(?:'?s)?|later": lambda now, _: whole_days(now, 0),
    r"(?:this|the) weekend(?:'?s)?|(?<!next )weekend": _weekend,
    r"(?:the )?next (\d\d?) days|(\d\d?)[ -]day": lambda now, m: whole_days(
        now, 0, int(m[1] or m[2])
    ),
    r"(?:the )?next few days": lambda now, _: whole_days(now, 0, 4),
    r"next week(?:'?s)?": lambda now, _: whole_days(now, 7 - now.weekday(), 7),
    r"(?:this|the) week(?:'?s)?|weekly": lambda now, _: whole_days(now, 0, 7),
    rf"(?<!next )(?<!last )(?:this )?({_WEEKDAY})(?:'s)?": _weekday,
    rf"({_MONTH})\.? (?:the )?{_NTH}(?:,? (\d{{4}}))?": lambda now, m: _dated(
        now, m[1], m[2], m[3]
    ),
    rf"(?:the )?{_NTH} (?:of )?({_MONTH})(?:,? (\d{{4}}))?": (
        lambda now, m: _dated(now, m[2], m[1], m[3])
    ),
}
_PREPOSITION = r"(?:(?:on|for|over|during|in|at|around|by) )?"
_HOUR = re.compile(
    rf"\b{_PREPOSITION}(?:(\d\d?)(?::\d\d){{0,2}} ?([ap])\.?m\b\.?|"
    r"(0\d(?=:)|(?:1[3-9]|2[0-3])(?=:| o'clock)|(?<=at )(?:1[3-9]|2[0-3]))(?:(?::\d\d)+| o'clock)?"
    r"|(noon|midday)|(midnight))(?!\w)",
    re.I,
)
_PART = re.compile(rf"\b{_PREPOSITION}(?:this |the |to|over)?({'|'.join(_PARTS)})\b", re.I)
_NOW = re.compile(
    r"\b(?:right now|now|currently|at the moment|current(?! (?:loc|pla|spo|pos)))\b", re.I
)


def split_off(text: str, now: datetime, gap: str) -> tuple[str, Period | None]:
    """The text with `gap` in place of its words of time, and their period; None if it has none."""
    period = None
    for form, reading in _DAYS.items():
        if match := re.search(rf"\b{_PREPOSITION}(?:{form})(?![\w:])", text, re.I):
            text, period = text.replace(match[0], gap, 1), reading(now, match)
            break
    if match := _HOUR.search(text) or _PART.search(text):
        if period and period.end - period.start != DAY:
            raise Unclear
        text, period = text.replace(match[0], gap, 1), _within(period, match, now)
    elif period is None and (match := _NOW.search(text)):
        text, period = text.replace(match[0], gap, 1), Period(now, now)
    return text, period


def _within(day: Period | None, match: re.Match[str], now: datetime) -> Period:
    if match.re is _PART:
        first, last = _PARTS[match[1].lower()]
    else:
        twelve, half, plain, noon, _ = match.groups()
        if twelve and int(twelve) > 12:
            raise Unclear
        first = int(twelve) % 12 + 12 * (half.lower() == "p") if twelve else int(plain or 24)
        first, last = (12, 13) if noon else (first, first + 1)
    start = (day or whole_days(now, 0)).start
    if day is None and start + HOUR * last <= now and "this" not in match[0].lower():
        start += DAY
    return Period(start + HOUR * first, start + HOUR * last)
