"""The days until a day, since it, or between two."""

import re
from datetime import date

from senter_proxy.answers.plugins.clock.days import Day, Kind, day_named
from senter_proxy.answers.plugins.clock.scene import Scene, Unclear
from senter_proxy.answers.plugins.languages.language import ENGLISH

HALF_A_YEAR = 183
_UNITS = r"(?P<unit>days|sleeps|weeks|months|years)(?: and days)?"
_HOW_MANY = (
    rf"(?:(?:how many (?:more )?|(?:what is )?(?:the )?number of |count (?:the )?)?{_UNITS})"
)
_HOW_LONG = rf"(?:{_HOW_MANY}|how long|how much (?:longer|time))"
_LEFT = r"(?: (?:are|is)(?: there| it)?| do (?:i|we) have| left| remain(?:ing)?| to go| more)*"
UNTIL = r"(?:until|till?|'til|before|to)"
_AHEAD = (
    rf"{_HOW_LONG}{_LEFT}(?: from (?:now|today))? {UNTIL} (?P<day>.+?)(?: from (?:now|today))?",
    rf"(?:in )?how (?:many {_UNITS}|far|long) (?:away|off|from now|from today) is (?P<day>.+)",
    rf"in how many {_UNITS} is (?:it )?(?P<day>.+)",
    rf"(?P<day>.+) is (?:in )?how many {_UNITS}(?: away| from now)?",
    r"count ?down (?:to|until) (?P<day>.+)",
)
_BACK = (
    rf"{_HOW_LONG}(?: (?:has it been|have passed|have gone by|is it|has passed))? since "
    rf"(?P<day>.+)",
    rf"how (?:many {_UNITS}|long) ago was (?P<day>.+)",
)
_REST_OF = re.compile(r" (left|remain(?:ing)?) (?:in (?:the |this )?|of (?:the |this )|this )")
_BETWEEN = re.compile(
    rf"{_HOW_LONG}(?: (?:are|is)(?: there| it)?)? "
    rf"(?:between (?P<first>.+) and|from (?P<start>.+?) {UNTIL}) (?P<last>.+)"
)


def countdown(text: str, scene: Scene) -> str | None:
    text, language = _REST_OF.sub(r" \1 until end of ", text), scene.language
    for form in (*_AHEAD, *_BACK):
        back = form in _BACK
        asked = re.fullmatch(form, text)
        if not asked or not (day := day_named(asked["day"], scene.today, back)):
            continue
        # "Since June" has no day, and "days before Christmas" is a time of year.
        if (back and day.kind is Kind.BOUNDARY) or re.match(r"\w+ before", text):
            return None
        first, last = (day.date, scene.today) if back else (scene.today, day.date)
        unit = asked.groupdict().get("unit")
        # "How long until tomorrow?" asks for hours.
        if first > last or (not unit and ((last - first).days == 1 or day.kind is Kind.NEAR)):
            raise Unclear
        written = language.written(day.date)
        if first == last:
            return language.phrases.today.format(day=written, where="")
        if day.kind is Kind.HOLIDAY and language is ENGLISH:
            written = f"{day.label}, {written}"
        phrase = language.phrases.since if back else language.phrases.until
        return phrase.format(span=_span(first, last, unit, scene), day=written)
    return None


def between(text: str, scene: Scene) -> str | None:
    if not (asked := _BETWEEN.fullmatch(text)):
        return None
    names, today = (asked["first"] or asked["start"], asked["last"]), scene.today
    first, last = (day_named(name, today, start=date(today.year, 1, 1)) for name in names)
    if not first or not last or not {first.kind, last.kind} <= {Kind.DATE, Kind.HOLIDAY, Kind.NEAR}:
        return None
    start, end = sorted(day.date for day in _in_their_years(first, last, names, today))
    if first.lacks_year and last.lacks_year and end < today:
        # They may be next year's, with a leap day between them or another Easter.
        coming = day_named(names[0], today)
        after = coming and day_named(names[1], today, start=coming.date)
        if not coming or not after or after.date - coming.date != end - start:
            raise Unclear
    span, written = _span(start, end, asked["unit"], scene), scene.language.written
    return f"{span} from {written(start)} to {written(end)}, not counting the first day."


def _in_their_years(first: Day, last: Day, names: tuple[str, str], today: date) -> list[Day]:
    found: list[Day | None] = [first, last]
    if last.lacks_year:
        found[1] = later = day_named(names[1], today, start=first.date)
        # "Between 20 March and 3 March" is 17 days, or most of a year.
        wraps = later and later.date.year > first.date.year
        is_far = later and (later.date - first.date).days > HALF_A_YEAR
        if first.kind is not Kind.NEAR and ((wraps and is_far) or first.date.year != today.year):
            raise Unclear
    elif first.lacks_year:
        found[0] = earlier = day_named(names[0], today, back=True, start=last.date)
        if earlier and earlier.date.year != last.date.year:
            raise Unclear
    return [day for day in found if day]


def _span(first: date, last: date, unit: str | None, scene: Scene) -> str:
    from dateutil.relativedelta import relativedelta

    counted, days, apart = scene.language.counted, (last - first).days, relativedelta(last, first)
    in_days = counted(day=days)
    if unit == "weeks":
        span = counted(week=days // 7, day=days % 7)
    elif unit == "months":
        span = counted(month=12 * apart.years + apart.months, day=apart.days)
    elif unit == "years" or (not unit and apart.years):
        span = counted(year=apart.years, month=apart.months, day=apart.days)
    else:
        span = in_days
    return span if span == in_days else f"{span} ({in_days})"
