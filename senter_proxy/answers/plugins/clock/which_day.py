"""Which day something is, and what else the calendar tells."""

import calendar
import re

from senter_proxy.answers.plugins.clock.days import (
    FIRST_GREGORIAN_YEAR,
    MONTH,
    WEEKDAY,
    Day,
    Kind,
    day_named,
    month_number,
)
from senter_proxy.answers.plugins.clock.scene import Scene, Unclear
from senter_proxy.answers.plugins.languages.language import ENGLISH
from senter_proxy.language.dates import MONTHS

_NOUN = r"(?:date|day(?: of (?:the )?week)?|weekday|day and date)"
_WHICH = rf"(?:on )?(?:what|which) {_NOUN}"
_IS = r"(?:is|was|will|would|does|did)(?: it)?(?: be| going to be)?"
_FALLS = r"(?: (?:is|was|be|falls?|lands?|going to be))?(?: on)?"
_IN_YEAR = r"(?P<year> (?:this|next|last) year| in \d{4})?"
_ANY = frozenset(Kind) - {Kind.BOUNDARY}
# Each form, and the kinds of day of which it surely asks the date: not "what is Christmas".
_FORMS = {
    rf"{_WHICH}(?: {_IS})? (?P<day>.+?){_FALLS}{_IN_YEAR}": _ANY,
    rf"(?:what (?:is|was|will|would)(?: be)? )?(?:the )?{_NOUN}(?: be)?(?: for| of)? (?P<day>.+?)"
    r"(?: be| is)?": _ANY,
    rf"(?P<day>.+?),? (?:(?:is|was|will be|falls) {_WHICH}|{_WHICH} {_IS}(?: that)?)": _ANY,
    r"(?:what is )?(?P<day>.+?)'s date": {Kind.WEEKDAY},
    rf"when(?: {_IS})? (?P<day>.+?){_FALLS}{_IN_YEAR}": {
        Kind.HOLIDAY,
        Kind.COUNTED,
    },
    rf"what(?: {_IS})? (?P<day>.+?)(?: be| is)?": {Kind.COUNTED, Kind.NEAR},
    r"(?P<day>.+?),? (?:what (?:will|would) it be|is what|is when)": {Kind.COUNTED},
}
_IS_IT = re.compile(
    rf"(?:is|was) (?:it (?P<now>.+?)(?: today)?|(?P<day>.+?) (?:on )?(?:an? )?(?P<claim>{WEEKDAY})"
    r"|today (?P<date>.+))"
)
_A_MONTH = re.compile(rf"\b(?:{MONTHS.title().replace(' ', '|')})\b|\b(?:next|last) (?:week|month)")
_YEAR = r"(?P<year>\d{4}|this year|next year)"


def date_of(text: str, scene: Scene) -> str | None:
    back = bool(re.search(r"\b(?:was|did)\b", text))
    for form, kinds in _FORMS.items():
        if asked := re.fullmatch(form, text):
            day = day_named(asked["day"] + (asked.groupdict().get("year") or ""), scene.today, back)
            if day and day.kind in kinds and _is_worth_asking(day, text):
                return _stated(day, scene)
    # With no question around it, "in 3 days" says when, and "90 days from today" may too.
    if re.search(r" (?:from|after|before|plus|minus|to|\+) ", text) and "year" not in text:
        day = day_named(text, scene.today)
        if day and day.kind is Kind.COUNTED:
            if not (scene.is_fresh or scene.words.rstrip().endswith("?")):
                raise Unclear
            return _stated(day, scene)
    return None


def whether(text: str, scene: Scene) -> str | None:
    """ "Is it Friday?" and "is 5 June a Saturday?" """
    if not (asked := _IS_IT.fullmatch(text)):
        return None
    back, claim = text.startswith("was"), asked["now"] or asked["claim"] or asked["date"]
    # "Is it Friday?" may be about whatever was just spoken of.
    if asked["now"] and (back or not ("today" in text or scene.is_fresh)):
        return None
    if not (day := day_named(asked["day"] or "today", scene.today, back)) or day.kind not in _ANY:
        return None
    if re.fullmatch(WEEKDAY, claim):
        holds = claim == f"{day.date:%A}".lower()
    elif (named := day_named(claim, scene.today)) and named.kind in (Kind.DATE, Kind.DAY_OF_MONTH):
        holds = named.date == day.date
    else:
        return None
    return f"{'Yes' if holds else 'No'}. {_stated(day, scene)}"


def calendar_fact(text: str, scene: Scene) -> str | None:
    today = scene.today
    if asked := re.fullmatch(rf"(?:is|was) (?:it|this|{_YEAR}) a leap year(?: this year)?", text):
        if not (asked["year"] or "this year" in text or scene.is_fresh):
            raise Unclear
        year = _year(asked["year"], scene)
        leaps = calendar.isleap(year)
        return f"Yes, {year} is a leap year." if leaps else f"No, {year} is not a leap year."
    month = rf"(?:(?P<month>{MONTH})(?: (?:in |of )?{_YEAR})?|this month)"
    if asked := re.fullmatch(
        rf"how many days (?:(?:are )?(?:there )?in|does) {month}(?: have)?", text
    ):
        year = _year(asked["year"], scene)
        number = month_number(asked["month"]) if asked["month"] else today.month
        length = calendar.monthrange(year, number)[1]
        has_passed = not asked["year"] and number < today.month
        if has_passed and length != calendar.monthrange(year + 1, number)[1]:
            raise Unclear
        return f"{MONTHS.split()[number - 1].title()} {year} has {length} days."
    week = r"(?:calendar week|week number|week of the year)"
    if re.fullmatch(
        rf"(?:what|which) {week} (?:is it|is this|are we in)(?: today| now)?"
        rf"|(?:what is )?(?:the )?current {week}",
        text,
    ):
        return f"It's ISO week {today.isocalendar().week} of {today.isocalendar().year}."
    return None


def _is_worth_asking(day: Day, text: str) -> bool:
    """ "What day is Friday?" asks about a name, and "what was 10 years ago?" an event."""
    if day.kind is Kind.COUNTED and not re.search(r"\bdate\b|(?:what|which) day|\bit be\b", text):
        return not re.search(r"\bin\b|\byear", text)
    if day.kind is Kind.HOLIDAY and day.lacks_year and re.match("when was (?!.*last)", text):
        return False  # "when was Bastille Day?" may ask for 1789
    if day.kind is Kind.WEEKDAY:
        return "date" in text
    if text.startswith(("day ", "the day ")) or (text.startswith("date ") and not day.label):
        return False
    return day.kind is not Kind.NEAR or bool(re.fullmatch(r"what (?:is to\w+|to\w+ is)", text))


def _stated(day: Day, scene: Scene) -> str:
    years = set(map(int, re.findall(r"\b(?:1[5-9]|20)\d\d\b", scene.earlier)))
    if day.lacks_year and years - {day.date.year, scene.today.year}:
        raise Unclear
    if day.kind in (Kind.WEEKDAY, Kind.DAY_OF_MONTH) and _A_MONTH.search(scene.earlier):
        raise Unclear
    say, written = scene.language.phrases, scene.language.written(day.date)
    if day.kind is Kind.NEAR and (near := say.near((day.date - scene.today).days)):
        return near.format(day=written, where="")
    if scene.language is not ENGLISH:
        return (say.that_past_day if day.date < scene.today else say.that_day).format(written)
    return f"{day.label or 'That'} {'was' if day.date < scene.today else 'is'} {written}."


def _year(named: str | None, scene: Scene) -> int:
    year = int(named) if named and named.isdigit() else scene.today.year + (named == "next year")
    if year < FIRST_GREGORIAN_YEAR:
        raise Unclear
    return year
