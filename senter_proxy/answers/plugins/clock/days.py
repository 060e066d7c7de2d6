"""The day that some words name: "9 March", "Easter 2028", "30 days from Friday"."""

import calendar
import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import Enum, auto

from senter_proxy.answers.plugins.clock import holidays
from senter_proxy.answers.plugins.clock.scene import Unclear
from senter_proxy.answers.plugins.wording import first_fitting
from senter_proxy.language.dates import MONTHS, WEEKDAYS

FIRST_GREGORIAN_YEAR = 1753  # in Britain and its colonies
NEAR = {
    "day after tomorrow": 2,
    "day before yesterday": -2,
    "tomorrow": 1,
    "yesterday": -1,
    "today": 0,
}
_MONTHS = [name[:3] for name in MONTHS.split()]
MONTH = rf"(?:{'|'.join([*MONTHS.split(), *_MONTHS])}|sept)"
WEEKDAY = f"(?:{WEEKDAYS.replace(' ', '|')})"
_NTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_SPAN = r"(?P<count>\d{1,5}|an?) (?P<unit>day|week|fortnight|month|year)s?"
_SHIFTS = (
    rf"(?:in |after )?{_SPAN}(?:'? time)? (?P<way>from|after|before|prior to) (?P<base>.+)",
    rf"(?P<base>.+?) (?P<way>plus|minus|\+|-) {_SPAN}",
    rf"(?P<way>add) {_SPAN} to (?P<base>.+)",
    rf"(?P<way>in) {_SPAN}(?:'? time)?",
    rf"{_SPAN} (?P<way>ago)(?: today)?",
)
_DATES = (
    rf"(?P<month>{MONTH})\.? (?:the )?{_NTH}",
    rf"{_NTH} (?:of )?(?P<month>{MONTH})",
    r"--(?P<month>\d\d?)-(?P<day>\d\d?)",  # ISO 8601's date without a year
)
_WITH_YEAR = re.compile(
    r"(?:(?P<which>this|last) )?(?P<name>.+?)"
    r"(?:,? (?:in |of )?(?:(?P<year>\d{4})|(?P<relative>this|next|last) year))?"
)


class Kind(Enum):
    NEAR = auto()  # tomorrow
    COUNTED = auto()  # 30 days from tomorrow
    WEEKDAY = auto()
    DAY_OF_MONTH = auto()
    DATE = auto()
    HOLIDAY = auto()
    BOUNDARY = auto()  # June, 2030, the end of the year


@dataclass(frozen=True)
class Day:
    date: date
    kind: Kind
    label: str = ""
    lacks_year: bool = False


def day_named(text: str, today: date, back: bool = False, start: date | None = None) -> Day | None:
    """A date with no year is the first from `start` or today, or the latest with `back`."""
    text = text.removeprefix("on ").removeprefix("the ")
    if text in NEAR or text == "now":
        return Day(today + timedelta(NEAR.get(text, 0)), Kind.NEAR)
    if weekday := re.fullmatch(rf"(this )?(coming )?({WEEKDAY})", text):
        ahead = WEEKDAYS.split().index(weekday[3]) - today.weekday()
        # On a Wednesday, "Wednesday" and "this Monday" each name two days.
        if not ahead or (weekday[1] and not weekday[2] and (ahead > 0) == back):
            raise Unclear
        return Day(today + timedelta(ahead % -7 if back else ahead % 7), Kind.WEEKDAY)
    if nth := re.fullmatch(r"(\d\d?)(?:st|nd|rd|th)", text):
        number = int(nth[1])
        months = -(number > today.day) if back else int(number < today.day)
        return Day(months_on(today.replace(day=1), months).replace(day=number), Kind.DAY_OF_MONTH)
    return (
        _boundary(text, today)
        or _counted(text, today, back)
        or _in_a_year(text, today, back, start or today)
    )


def months_on(day: date, months: int) -> date:
    """A month from 31 January is no day, and raises ValueError."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return day.replace(year=year, month=month + 1)


def month_number(name: str) -> int:
    return int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1


def _boundary(text: str, today: date) -> Day | None:
    if re.fullmatch(r"20\d\d|next year", text):
        return Day(date(int(text) if text.isdigit() else today.year + 1, 1, 1), Kind.BOUNDARY)
    if end := re.fullmatch(rf"end of (?:the |this )?(year|month|{today.year})", text):
        month = today.month if end[1] == "month" else 12
        last = calendar.monthrange(today.year, month)[1]
        return Day(date(today.year, month, last), Kind.BOUNDARY)
    return None


def _counted(text: str, today: date, back: bool) -> Day | None:
    asked = first_fitting(_SHIFTS, text)
    if not asked:
        return None
    count, unit = int(asked["count"]) if asked["count"].isdigit() else 1, asked["unit"]
    sign = 1 if asked["way"] in ("in", "from", "after", "plus", "+", "add") else -1
    days = sign * count * {"day": 1, "week": 7, "fortnight": 14, "month": 30, "year": 365}[unit]
    # In March, "90 days from 5 January" counts from the January that has passed.
    start = today if back else today - timedelta(max(days, 0))
    base = day_named(asked.groupdict().get("base") or "today", today, back, start)
    if not base or base.kind is Kind.BOUNDARY:
        return None
    if base.kind is Kind.DAY_OF_MONTH and base.date.month != today.month:
        raise Unclear  # on the 10th, "30 days from the 5th" may count from this month's
    if unit in ("month", "year"):
        then = months_on(base.date, sign * count * (12 if unit == "year" else 1))
    else:
        then = base.date + timedelta(days)
    if then.year < FIRST_GREGORIAN_YEAR:
        raise Unclear
    origin = "today" if base.date == today else f"{base.date.day} {base.date:%B %Y}"
    label = f"{count:,} {unit}{'s' * (count != 1)} {'after' if sign > 0 else 'before'} {origin}"
    return replace(base, date=then, kind=Kind.COUNTED, label=label)


def _in_a_year(text: str, today: date, back: bool, start: date) -> Day | None:
    asked = _WITH_YEAR.fullmatch(_spelled_out(text))
    if not asked or not (yearly := _yearly(asked["name"])):
        return None
    kind, label, in_year = yearly
    relative = asked["relative"] or ("this" if asked["which"] == "this" else None)
    if asked["year"] or relative:
        year = int(asked["year"] or today.year + {"this": 0, "next": 1, "last": -1}[relative or ""])
        if year < (holidays.FIRST_YEAR if kind is Kind.HOLIDAY else FIRST_GREGORIAN_YEAR):
            raise Unclear
        return Day(in_year(year), kind, label)
    if kind is Kind.BOUNDARY and in_year(today.year).month == today.month:
        raise Unclear
    step = -1 if back or asked["which"] else 1
    for year in range(start.year, start.year + 9 * step, step):  # 29 February may take eight
        try:
            day = in_year(year)
        except ValueError:
            continue
        if (day - start).days * step >= bool(asked["which"]):
            return Day(day, kind, label, lacks_year=True)
    raise Unclear


def _spelled_out(text: str) -> str:
    """A date in figures, if its day can be told from its month."""
    if iso := re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", text):
        return f"--{iso[2]}-{iso[3]} {iso[1]}"
    if figures := re.fullmatch(r"(\d\d?)(?:/|[.-](?=\d+[.-]))(\d\d?)(?:[/.-](\d{4}))?", text):
        month, day = sorted((int(figures[1]), int(figures[2])))
        if month != day <= 12:
            raise Unclear
        return f"--{month}-{day} {figures[3] or ''}".strip()
    # A year that was spoken: "twenty twenty eight"
    return re.sub(r"(?<=[\dtdh,] )(19|20) (\d\d)$", r"\1\2", text)


def _yearly(name: str) -> tuple[Kind, str, holidays.InYear] | None:
    if re.fullmatch(MONTH, name):
        return Kind.BOUNDARY, "", lambda year: date(year, month_number(name), 1)
    if asked := first_fitting(_DATES, name):
        month, day = month_number(asked["month"]), int(asked["day"])
        return Kind.DATE, "", lambda year: date(year, month, day)
    holiday = holidays.holiday_named(name)
    return (Kind.HOLIDAY, *holiday) if holiday else None
