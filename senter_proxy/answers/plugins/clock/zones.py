"""The clock that a name stands for: a zone, an offset or a place."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from senter_proxy.answers.plugins.clock.scene import Scene, Unclear
from senter_proxy.answers.plugins.languages import place_names
from senter_proxy.answers.plugins.languages.language import ENGLISH

# People say EST all year, and mean the clock in New York. IST and AST each name several zones.
_ZONES = {
    "eastern|east coast|e[sd]?t": ("America/New_York", "US Eastern Time"),
    "central|c[sd]?t": ("America/Chicago", "US Central Time"),
    "mountain|m[sd]?t": ("America/Denver", "US Mountain Time"),
    "pacific|pacific coast|west coast|p[sd]?t": ("America/Los_Angeles", "US Pacific Time"),
    "atlantic": ("America/Halifax", "Atlantic Time"),
    "ak[sd]t": ("America/Anchorage", "Alaska"),
    "hst|hawaiian": ("Pacific/Honolulu", "Hawaii"),
    "central european|ces?t|mes?z": ("Europe/Paris", "Central European Time"),
    "eastern european|ees?t": ("Europe/Athens", "Eastern European Time"),
    "british|bst": ("Europe/London", "the United Kingdom"),
    "msk": ("Europe/Moscow", "Moscow"),
    "indian": ("Asia/Kolkata", "India"),
    "sgt": ("Asia/Singapore", "Singapore"),
    "hkt": ("Asia/Hong_Kong", "Hong Kong"),
    "jst|japanese": ("Asia/Tokyo", "Japan"),
    "kst|korean": ("Asia/Seoul", "South Korea"),
    "ae[sd]t": ("Australia/Sydney", "Sydney"),
    "nz[sd]?t": ("Pacific/Auckland", "New Zealand"),
    "utc|gmt|zulu|greenwich(?: mean)?|(?:coordinated )?universal": ("UTC", ""),
}
ZONE = "|".join(_ZONES)
# Out of season, BST and AEST are the clocks of Bangladesh and Brisbane. A summer time such as EDT
# is then either a slip, or meant for a day in summer.
_SUMMER_TIME = re.compile(r"(?:[ecmp]|ak|ae|nz)dt|[ce]est|mesz|bst")
_ZONE_WORDS = re.compile(r"^the |(?: standard| daylight| local)?(?: time ?zone| time| zone)?$")
_OFFSET = re.compile(r"(?:utc|gmt) ?([+-])(1[0-4]|0?\d)(?::(00|30|45))?")
_OWN = re.compile(r"my(?: local)?|our|local|here|me")


@dataclass(frozen=True)
class Zone:
    clock: tzinfo | None  # None: the owner's
    label: str = ""
    name: str = ""  # as it was asked for, unless it is a place

    def at(self, moment: datetime, scene: Scene) -> datetime:
        there = moment.astimezone(self.clock or scene.now.tzinfo)
        is_summer = bool(there.dst())
        if (self.name == "aest" and is_summer) or (
            _SUMMER_TIME.fullmatch(self.name) and not is_summer
        ):
            raise Unclear
        self.tell_from(there, moment.astimezone(scene.now.tzinfo))
        return there

    def tell_from(self, there: datetime, other: datetime) -> None:
        """Raises Unclear if its name is also the other clock's, as MST is Arizona's in summer."""
        if self.name == f"{other:%Z}".lower() and there.utcoffset() != other.utcoffset():
            raise Unclear

    def where(self, scene: Scene) -> str:
        return scene.language.phrases.where.format(self.label) if self.label else ""


OWN = Zone(None, name="local")


def zone_named(text: str, scene: Scene) -> Zone | None:
    name, is_english = _ZONE_WORDS.sub("", text), scene.language is ENGLISH
    if _OWN.fullmatch(name):
        return OWN if name != text or name == "here" else None
    if offset := _OFFSET.fullmatch(name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return Zone(timezone(-ahead if offset[1] == "-" else ahead), name=name)
    if name == "cst" and not is_english:  # China's too
        return None
    for names, (zone, label) in _ZONES.items():
        if re.fullmatch(names, name):
            return Zone(ZoneInfo(zone), label * is_english, name)
    if "/" in name:
        known = next((each for each in available_timezones() if each.lower() == name), None)
        return Zone(ZoneInfo(known), known, name) if known else None
    found = place_names.with_a_clock(name, scene.language, scene.earlier)
    return Zone(ZoneInfo(found[0].zone), found[1]) if found else None


def abbreviation(moment: datetime) -> str:
    return re.sub(r"^([+-]\d\d)(\d\d)?", r"UTC\1:\2", f"{moment:%Z}").removesuffix(":")
