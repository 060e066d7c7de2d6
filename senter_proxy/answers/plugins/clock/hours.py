"""A time of day in another zone, and the hours between two zones or two times."""

import re
from datetime import UTC, date, datetime, time, timedelta

from senter_proxy.answers.plugins.clock.counting import UNTIL
from senter_proxy.answers.plugins.clock.days import MONTH, WEEKDAY, day_named
from senter_proxy.answers.plugins.clock.scene import Scene, Unclear
from senter_proxy.answers.plugins.clock.zones import OWN, Zone, abbreviation, zone_named
from senter_proxy.answers.plugins.languages.language import ENGLISH
from senter_proxy.answers.plugins.wording import first_fitting

_HOUR = re.compile(
    r"(?<![\w:.+-])(?:(?P<hour>\d\d?)(?:[:. ](?P<minute>[0-5]\d))? ?(?:o'?clock )?"
    r"(?P<half>[ap])\.?m\b\.?"
    r"|(?P<hours>\d\d?):(?P<minutes>\d\d)\b|(?:12 )?(?P<named>noon|midday|midnight)\b)"
)
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_DAY = re.compile(
    rf"(?:\bon )?\b(today|tomorrow|(?:this )?{WEEKDAY}|\d{{4}}-\d\d-\d\d"
    rf"|(?:{MONTH} {_NTH}|(?:the )?{_NTH} (?:of )?{MONTH})(?:,? \d{{4}})?)\b,?(?: at)?"
)
_IT_IS = r"(?:(?:if|when) |^)it(?: is|'?s) @"
_WHAT_TIME = r"what(?: time)? (?:is it|is that|is the time|(?:will|would) (?:it|that) be)"
_CONVERSIONS = (
    rf"{_IT_IS} (?:in )?(?P<given>.+?),? (?:then )?{_WHAT_TIME} (?:in )?(?P<wanted>.+)",
    rf"{_WHAT_TIME} in (?P<wanted>.+?),? (?:{_IT_IS}|at @) (?:in )?(?P<given>.+)",
    r"(?P<verb>(?:convert|(?:what|when)(?: time)?(?: is| would| will)?) )?@ (?:in )?"
    r"(?P<given>.+?),? "
    r"(?:(?:be |is |converted )?(?:in|to|into|for|->|→|=|(?=here|my ))"
    r"|is (?:what(?: time)?|when) in|what(?: time)? is that in) ?(?P<wanted>.+?)(?: be| is)?",
    r"(?:what(?: time)?|when) is @ (?P<given>(?!in ).+)",
)
_DIFFERENCES = (
    r"(?:what is )?(?:the )?(?:time(?: ?zone)? difference|difference in time|how many hours(?: of)?"
    r" difference(?: is there)?) (?:between|from) (?P<first>.+) (?:and|to) (?P<second>.+)",
    r"how (?:many hours|far) (?:ahead|behind) is (?P<first>.+) (?:of|from|than) (?P<second>.+)",
    r"how (?:many hours|far) (?:ahead of|behind) (?P<second>.+) is (?P<first>.+)",
    r"how many hours is (?P<first>.+) (?:ahead of|behind) (?P<second>.+)",
    r"(?:how many hours (?:ahead|behind) is|(?:what is )?(?:the )?time difference (?:with|to)) "
    r"(?P<first>.+)",
)
_DURATION = re.compile(
    r"(?:how many (?P<unit>hours|minutes)|how long|how much time)"
    r"(?: (?:is it|is there|are there|left))* "
    rf"(?:{UNTIL} @|(?:between|from|is) @ (?:and|{UNTIL}) @)"
)


def conversion(text: str, scene: Scene) -> str | None:
    if len(hours := list(_HOUR.finditer(text))) != 1:
        return None
    hour, rest = hours[0], _HOUR.sub("@", text)
    named_day = _DAY.search(rest)
    zones = _two_zones(" ".join(_DAY.sub("", rest, count=1).split()), scene)
    if not zones:
        return None
    given, wanted = zones
    clock = given.clock or scene.now.tzinfo
    # "Tomorrow" is the owner's, but a time with no day is today's where it is given.
    day = day_named(named_day[1], scene.today) if named_day else None
    if named_day and not day:
        return None
    reads_24 = scene.language is not ENGLISH or bool(re.match("UTC|Europe/(?!Lon|Dub)", str(clock)))
    on = day.date if day else scene.now.astimezone(clock).date()
    if hour["named"] == "midnight":
        if day:
            raise Unclear  # it may begin or end that day
        on += timedelta(1)
    start = _moment(on, _time(hour, reads_24), given, scene)
    end, language = wanted.at(start, scene), scene.language
    _tell_apart(given, start, wanted, end)
    # CST is also China's.
    if "cst" in (given.name, wanted.name) and re.search("Asia|Australia", f"{clock} {end.tzinfo}"):
        raise Unclear

    def shown(moment: datetime, zone: Zone) -> str:
        twelve = f"{moment.hour % 12 or 12}:{moment:%M} {'AM' if moment.hour < 12 else 'PM'}"
        figures = twelve if language is ENGLISH and not hour["hours"] else f"{moment:%H:%M}"
        return f"{figures} {abbreviation(moment)}{zone.where(scene)}"

    other_day = language.phrases.on_day.format(language.written(end)) * (end.date() != on)
    return language.phrases.same_moment.format(
        given=shown(start, given), day=language.written(on), wanted=shown(end, wanted) + other_day
    )


def difference(text: str, scene: Scene) -> str | None:
    if not (asked := first_fitting(_DIFFERENCES, text)):
        return None
    first = zone_named(asked["first"], scene)
    second = zone_named(asked.groupdict().get("second", "here"), scene)
    if not first or not second or "cst" in (first.name, second.name):
        return None
    one, other = (zone.at(scene.now, scene) for zone in (first, second))
    _tell_apart(first, one, second, other)
    names = [zone.label or abbreviation(there) for zone, there in ((first, one), (second, other))]
    ahead = one.replace(tzinfo=None) - other.replace(tzinfo=None)
    if not ahead:
        return f"Right now, {names[0]} has the same time as {names[1]}."
    way = "ahead of" if ahead > timedelta() else "behind"
    return f"Right now, {names[0]} is {_length(abs(ahead), None)} {way} {names[1]}."


def duration(text: str, scene: Scene) -> str | None:
    if not (asked := _DURATION.fullmatch(_HOUR.sub("@", text))):
        return None
    *given, last = (_time(hour, reads_24=False) for hour in _HOUR.finditer(text))
    if given:
        span = datetime.combine(date.min, last) - datetime.combine(date.min, given[0])
        if not span:
            raise Unclear
        return (
            f"{_length(span % timedelta(1), asked['unit'])} from {given[0]:%H:%M} to {last:%H:%M}."
        )
    now = scene.now.replace(second=0, microsecond=0)
    end = _moment(scene.today + timedelta(last < now.time()), last, OWN, scene)
    span = end.astimezone(UTC) - now.astimezone(UTC)
    return f"{_length(span, asked['unit'])} until {end:%H:%M} {abbreviation(end)}."


def _two_zones(text: str, scene: Scene) -> tuple[Zone, Zone] | None:
    for asked in filter(None, (re.fullmatch(form, text) for form in _CONVERSIONS)):
        parts = asked.groupdict()
        given, wanted = (zone_named(parts.get(side, "here"), scene) for side in ("given", "wanted"))
        if not given or not wanted or given == wanted:
            continue
        # "9am London to Paris" is a train.
        if given.name or wanted.name or "time" in text or parts.get("verb"):
            return given, wanted
    return None


def _tell_apart(first: Zone, one: datetime, second: Zone, other: datetime) -> None:
    if first.name and second.name and first.clock == second.clock:
        raise Unclear  # EST and EDT are one clock here, but whoever names both means two
    first.tell_from(one, other)
    second.tell_from(other, one)


def _time(said: re.Match[str], reads_24: bool) -> time:
    if said["named"]:
        return time(0 if said["named"] == "midnight" else 12)
    if said["half"]:
        if not 1 <= int(said["hour"]) <= 12:
            raise Unclear
        return time(int(said["hour"]) % 12 + 12 * (said["half"] == "p"), int(said["minute"] or 0))
    # "5:30" may be in the afternoon anywhere, and "9:30" in the evening where people say "pm".
    if not said["hours"].startswith("0") and int(said["hours"]) < (7 if reads_24 else 13):
        raise Unclear
    return time(int(said["hours"]), int(said["minutes"]))


def _moment(day: date, hour: time, zone: Zone, scene: Scene) -> datetime:
    moment = datetime.combine(day, hour, zone.clock or scene.now.tzinfo)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise Unclear  # the clocks change, so that this time comes twice or never
    return zone.at(moment, scene)


def _length(span: timedelta, unit: str | None) -> str:
    minutes = span // timedelta(minutes=1)
    if unit == "minutes":
        return ENGLISH.counted(minute=minutes)
    return ENGLISH.counted(hour=minutes // 60, minute=minutes % 60)
