"""The time and date: here or elsewhere, now or some way ahead."""

import asyncio
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import ClassVar
from zoneinfo import ZoneInfo, available_timezones

from senter_proxy.answers.plugins import places
from senter_proxy.answers.plugins.wording import in_digits, last_exchange, question
from senter_proxy.plugin import Ask, Plugin, PluginSettings

# People say EST all year, and mean the clock in New York. IST, BST and AST each name several zones.
_ZONES = {
    "eastern|east coast|e[sd]?t": ("America/New_York", "US Eastern Time"),
    "central|c[sd]?t": ("America/Chicago", "US Central Time"),
    "mountain|m[sd]?t": ("America/Denver", "US Mountain Time"),
    "pacific|pacific coast|west coast|p[sd]?t": ("America/Los_Angeles", "US Pacific Time"),
    "atlantic": ("America/Halifax", "Atlantic Time"),
    "ak[sd]t": ("America/Anchorage", "Alaska"),
    "hst|hawaiian": ("Pacific/Honolulu", "Hawaii"),
    "central european|ces?t": ("Europe/Paris", "Central European Time"),
    "eastern european|ees?t": ("Europe/Athens", "Eastern European Time"),
    "jst": ("Asia/Tokyo", "Japan"),
    "kst": ("Asia/Seoul", "South Korea"),
    "utc|gmt|zulu|greenwich mean|coordinated universal": ("UTC", ""),
}
_ZONE_WORDS = re.compile(r"^the |(?: standard| daylight)?(?: time ?zone| time| zone)?$")
_ZONE = "|".join(_ZONES)
_USUAL_WORDING = [
    (re.compile(r"^how late is it\b"), "what time is it"),
    (re.compile(rf"\b(the|current|is) ({_ZONE}) time$"), r"\1 time in \2"),
    (re.compile(rf"\b(time|it),? ((?:{_ZONE})(?: standard)?(?: time)?)$"), r"\1 in \2"),
]
_OFFSET = re.compile(r"(?:utc|gmt) ?([+-])(1[0-4]|0?\d)(?::(00|30|45))?")
_FILLER = re.compile(r",? ?\b(?:(?<!from )(?:right )?now|currently|exactly|at the moment|here)\b,?")
_COUNT = r"(?P<count>\d{1,4}|an?) (?P<unit>minute|hour|day|week)s?"
_AHEAD = re.compile(
    rf"(?:\b(?:in|after(?: another)?) )?\b{_COUNT}(?:'? time| from (?:now|today)| (?P<ago>ago))?\b"
)
_NAMED_DAYS = {"day after tomorrow": 2, "day before yesterday": -2, "tomorrow": 1, "yesterday": -1}
_NAMED_DAY = re.compile(rf"(?:\b(?:for|of) )?(?:the )?\b({'|'.join(_NAMED_DAYS)})(?:'?s)?\b")
_TODAY = re.compile(r"(?:\b(?:for|of) )?\btoday(?:'?s)?\b")
# "The time in 24 hour time" asks for a format, "the Pacific" is an ocean, some countries count
# their own years, and "day in Paris" is no question.
_READS_TWO_WAYS = re.compile(
    r"^(?!.*\b(?:will|from now|ago)\b).*\b(?:12|24) hour|\bthe (?:pacific|atlantic|mountain)$"
    r"|\byear\b.* in \D|^(?:the )?(?:hour|day|month|year)(?: in |$)"
)
_IS = r"(?:is|was|will|would)"
_IT_IS = rf"(?:{_IS}(?: it)?(?: (?:gonna|going to))?(?: be)?|it {_IS}(?: be)?|are we (?:on|in))"
_CALENDAR_WORD = r"(?:date|day(?: of (?:the )?(?:week|month))?|month|year)"
_THE = r"(?:the )?(?:(?:current|exact|local|full) )*"


def _asks_for(noun: str) -> re.Pattern[str]:
    forms = (
        rf"(?:what|which) {noun} {_IT_IS}",
        rf"(?:what (?:{_IS}(?: be)? )?)?{_THE}{noun}(?: (?:(?:it )?{_IS} )?be| {_IS}(?: what)?)?",
        rf"{_IS} (?:what|which) {noun}",
    )
    return re.compile(
        rf"(?:in (?P<before>[^,]+?),? )?(?P<asks>{'|'.join(forms)})"
        r"(?:,? (?:over )?(?:in|on(?= the)) (?P<after>.+))?"
    )


@dataclass(frozen=True)
class _Query:
    shift: timedelta
    zone: tzinfo | None  # None: the owner's
    place: str

    @property
    def where(self) -> str:
        return f" in {self.place}" if self.place else ""


class _Clock(Plugin[PluginSettings]):
    form: ClassVar[re.Pattern[str]]
    units: ClassVar[tuple[str, ...]]

    @classmethod
    def recognises(cls, words: str) -> bool:
        return cls.query(words) is not None

    async def start(self) -> None:
        await asyncio.to_thread(places.by_name)

    @classmethod
    def query(cls, words: str, conversation: str = "") -> _Query | None:
        said = question(words)
        if not re.search(r"time|hour|late|da(y|te)|month|year", said):
            return None
        if _READS_TWO_WAYS.search(said := in_digits(said)):
            return None
        text, shift, dated = _without_day(said, cls.units)
        text = " ".join(_FILLER.sub(" ", text).split()).strip(", ")
        for form, usual in _USUAL_WORDING:
            text = form.sub(usual, text)
        asked = cls.form.fullmatch(text)
        if not asked or (asked["before"] and asked["after"]):
            return None
        place, asks = asked["before"] or asked["after"], asked["asks"]
        # "What time was it?" and "what time will it be?" are about something else.
        if re.search(r"\bwas\b", asks) and shift >= timedelta():
            return None
        if re.search(r"\bbe\b", asks) and shift <= timedelta() and not (place and "would" in asks):
            return None
        # "What is time?" and "do you have time?"
        if not (place or dated or re.search(r"\b(the|it|we|current|local)\b", asks)):
            return None
        if not place:
            return _Query(shift, None, "")
        zone = _zone_named(place, conversation)
        return _Query(shift, *zone) if zone else None


class Time(_Clock):
    intent = "time"
    form = _asks_for("(?:time(?: of day)?|hour)")
    units = ("minute", "hour")

    async def read(self, ask: Ask) -> str | None:
        if (query := self.query(ask.words, last_exchange(ask))) is None:
            return None
        # Hours pass in UTC, where no clock is put forward.
        then = (ask.now.astimezone(UTC) + query.shift).astimezone(query.zone or ask.now.tzinfo)
        zone = re.sub(r"^([+-]\d\d)(\d\d)?", r"UTC\1:\2", f"{then:%Z}").removesuffix(":")
        day = f", on {_written(then)}" if then.date() != ask.now.date() else ""
        verb = _tense(query.shift, "It's", "It will be", "It was")
        return f"{verb} {then:%H:%M} {zone}{query.where}{day}."


class Date(_Clock):
    intent = "date"
    form = _asks_for(rf"(?:{_CALENDAR_WORD}(?:,? (?:and )?{_CALENDAR_WORD}){{0,3}})")
    units = ("day", "week")

    async def read(self, ask: Ask) -> str | None:
        if (query := self.query(ask.words, last_exchange(ask))) is None:
            return None
        then = ask.now.astimezone(query.zone or ask.now.tzinfo) + query.shift
        days = query.shift.days
        near = {1: "Tomorrow is", -1: "Yesterday was"}.get(days)
        opening = near or _tense(
            query.shift, "Today is", f"In {days:,} days it will be", f"{-days:,} days ago it was"
        )
        return f"{opening} {_written(then)}{query.where}."


def _without_day(text: str, units: tuple[str, ...]) -> tuple[str, timedelta, bool]:
    """The rest of the text, how far ahead it asks, and whether it names a day at all."""
    if (ahead := _AHEAD.search(text)) and ahead["unit"] in units:
        is_anchored = ahead[0] != f"{ahead['count']} {ahead[0].split()[-1]}"
        count = int(ahead["count"]) if ahead["count"].isdigit() else 1
        shift = timedelta(**{f"{ahead['unit']}s": -count if ahead["ago"] else count})
        if is_anchored:
            return text.replace(ahead[0], " ", 1), shift, True
    if "day" in units and (day := _NAMED_DAY.search(text)):
        return text.replace(day[0], " ", 1), timedelta(days=_NAMED_DAYS[day[1]]), True
    if "day" in units and (today := _TODAY.search(text)):
        return text.replace(today[0], " ", 1), timedelta(), True
    return text, timedelta(), False


def _zone_named(text: str, conversation: str) -> tuple[tzinfo, str] | None:
    name = _ZONE_WORDS.sub("", text)
    if offset := _OFFSET.fullmatch(name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-ahead if offset[1] == "-" else ahead), ""
    for names, (zone, label) in _ZONES.items():
        if re.fullmatch(names, name):
            return ZoneInfo(zone), label
    if "/" in name:
        known = next((each for each in available_timezones() if each.lower() == name), None)
        return (ZoneInfo(known), known) if known else None
    place = places.with_a_clock(name, conversation)
    return (ZoneInfo(place.zone), places.in_full(place)) if place else None


def _tense(shift: timedelta, present: str, future: str, past: str) -> str:
    return present if not shift else future if shift > timedelta() else past


def _written(day: datetime) -> str:
    return f"{day:%A}, {day.day} {day:%B %Y}"
