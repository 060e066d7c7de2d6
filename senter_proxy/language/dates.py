"""The stretch of time that a search names: "yesterday", "last week", "in March"."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MONTH = MONTHS.replace(" ", "|")
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_NAMED = re.compile(
    rf"""\b(?:
        (?P<near>today|this\ morning|yesterday|last\ night)
      | (?P<count>\d{{1,3}}|{"|".join(_COUNTS)})\ (?P<unit>day|week|month)s?\ ago
      | (?P<which>this|last)\ (?P<span>week|month|year)
      | (?:on|last)\ (?P<weekday>{WEEKDAYS.replace(" ", "|")})
      | (?P<iso>\d{{4}}-\d\d-\d\d)
      | (?:in|on|last|during)\ (?:the\ )?(?:(?P<day>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?)?
        (?P<month>{_MONTH})(?:\ (?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,?\ (?P<year>\d{{4}}))?
    )\b""",
    re.I | re.VERBOSE,
)
COUNTED_FROM_TODAY = re.compile(
    r"\b(today|tonight|tomorrow|yesterday|(this|next|last) (week(end)?|month|\w+day))\b", re.I
)


@dataclass(frozen=True)
class Period:
    start: float
    end: float
    wording: str

    def __contains__(self, moment: float) -> bool:
        return self.start <= moment < self.end


def period_named(text: str, now: float) -> Period | None:
    """In the machine's time zone. A weekday or a month means the latest one that has begun."""
    named = _NAMED.search(text)
    if not named:
        return None
    try:
        days = _days(
            {k: v.lower() for k, v in named.groupdict().items() if v}, date.fromtimestamp(now)
        )
        start, end = (datetime.combine(day, time()).timestamp() for day in days)
    except (ValueError, OverflowError):
        return None  # 31 February
    return Period(start, end, named[0])


def _days(named: dict[str, str], today: date) -> tuple[date, date]:
    if "near" in named:
        return _span("day", today, int(named["near"] in ("yesterday", "last night")))
    if "count" in named:
        return _span(named["unit"], today, _COUNTS.get(named["count"]) or int(named["count"]))
    if "which" in named:
        return _span(named["span"], today, int(named["which"] == "last"))
    if "weekday" in named:
        back = (today.weekday() - WEEKDAYS.split().index(named["weekday"])) % 7
        return _span("day", today, back or 7)
    if "iso" in named:
        return _span("day", date.fromisoformat(named["iso"]), 0)
    month = MONTHS.split().index(named["month"]) + 1
    year = int(named.get("year") or today.year - (month > today.month))
    day = named.get("day") or named.get("day_after")
    return _span("day" if day else "month", date(year, month, int(day or 1)), 0)


def _span(unit: str, day: date, back: int) -> tuple[date, date]:
    """The day, week, month or year that lies `back` of them before the one that holds `day`."""
    if unit == "year":
        return date(day.year - back, 1, 1), date(day.year - back + 1, 1, 1)
    if unit == "month":
        first = day.year * 12 + day.month - 1 - back
        return date(first // 12, first % 12 + 1, 1), date(
            (first + 1) // 12, (first + 1) % 12 + 1, 1
        )
    length = 7 if unit == "week" else 1
    start = day - timedelta(days=back * length + (day.weekday() if unit == "week" else 0))
    return start, start + timedelta(days=length)
