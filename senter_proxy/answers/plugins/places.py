"""Large towns, countries and US states, with their time zones. Nothing is looked up online."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

TABLE = Path(__file__).with_name("places.tsv")
CLEARLY_LARGER = 5  # times its namesake, before a bare name is taken to mean it
_OTHER_NAMES = {
    "new york": "new york city",
    "nyc": "new york city",
    "la": "los angeles",
    "sf": "san francisco",
    "washington dc": "district of columbia",
    "frankfurt": "frankfurt am main",
    "cologne": "koln",
    "kiev": "kyiv",
    "bangalore": "bengaluru",
    "uk": "united kingdom",
    "britain": "united kingdom",
    "great britain": "united kingdom",
    "england": "united kingdom",
    "scotland": "united kingdom",
    "wales": "united kingdom",
    "us": "united states",
    "usa": "united states",
    "america": "united states",
    "uae": "united arab emirates",
    "holland": "netherlands",
    "czech republic": "czechia",
}
# Towns that share a name with a better-known island, province or planet, which the table lacks,
# or with a smaller town that English speakers are as likely to mean.
_BETTER_KNOWN_ELSEWHERE = """bali java man ontario carolina surrey norfolk kent essex cornwall devon
durham windsor odessa salem jupiter mars venus mercury paradise hell"""


@dataclass(frozen=True)
class Place:
    kind: str  # town, state or country
    name: str
    country: str
    state: str  # in the US only
    zone: str  # empty for a region with several
    thousands: int  # of people, in a town
    has_other_zones: bool  # a region, in which only most people keep `zone`

    def holds(self, town: "Place") -> bool:
        return self.country == town.country and self.state in ("", town.state)


def folded(name: str) -> str:
    """The same for "São Paulo" and "sao paulo", and for "St. Louis" and "saint louis"."""
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    words = re.sub(r"[\W_]+", " ", re.sub(r"['’.]", "", letters.casefold())).strip()
    return re.sub(r"\bsaint\b", "st", words.removeprefix("the "))


@cache
def by_name() -> dict[str, list[Place]]:
    places = defaultdict(list)
    for line in TABLE.read_text("utf-8").splitlines()[1:]:
        # The last column is a town's size, or whether `all` or `most` of a region keep its zone.
        kind, name, country, state, zone, extent = line.split("\t")
        thousands = int(extent) if kind == "town" else 0
        place = Place(kind, name, country, state, zone, thousands, extent == "most")
        places[folded(place.name)].append(place)
        if place.kind == "state":
            places[f"us-{place.state.lower()}"].append(place)
    return dict(places)


def named(name: str) -> list[Place]:
    key = folded(name)
    return by_name().get(_OTHER_NAMES.get(key, key), [])


def towns(name: str) -> list[Place]:
    return [place for place in named(name) if place.kind == "town"]


def needs_a_region(town: str, conversation: str) -> bool:
    """Whether the bare name may mean other than the largest town, as after "Paris, Texas"."""
    if folded(town) in _BETTER_KNOWN_ELSEWHERE.split():
        return True
    largest = max(towns(town), key=lambda place: place.thousands, default=None)
    written = re.findall(rf"\b{re.escape(town)}, (?=(\w+)( \w+)?)", conversation, re.I)
    around = [each for one, two in written for each in regions(one + two) or regions(one)]
    return any(not (largest and region.holds(largest)) for region in around)


def regions(name: str) -> list[Place]:
    """As written after a town, where "New York" and "LA" are states."""
    key, table = folded(name), by_name()
    found = (*table.get(f"us-{key}", ()), *table.get(key, ()), *named(name))
    return list(dict.fromkeys(place for place in found if place.kind != "town"))


def town_and_region(text: str) -> tuple[str, str]:
    """ "Paris, Texas" and "paris texas" alike. The region is empty if none is named."""
    town, comma, region = text.partition(",")
    if comma or named(text):
        return town.strip(), region.strip(" ,")
    region, *inside = re.split(r" (?:in|at|for) ", text, maxsplit=1)
    if inside and regions(region) and not regions(inside[0]):
        return inside[0], region
    words = text.split()
    for cut in range(1, len(words)):
        if regions(region := " ".join(words[cut:])):
            return " ".join(words[:cut]).removesuffix(" in"), region
    return text, ""


def with_a_clock(text: str, conversation: str = "") -> Place | None:
    """None where the name is unknown, or its namesakes keep other times."""
    town, region = town_and_region(text)
    found = named(town)
    if region:
        around = regions(region)
        found = [place for place in towns(town) if any(each.holds(place) for each in around)]
    elif needs_a_region(town, conversation):
        return None
    if areas := [place for place in found if place.kind != "town"]:
        large = [place for place in found if place.thousands >= 500]
        zones = {place.zone for place in (*areas, *large)}
        return areas[0] if len(zones) == 1 and areas[0].zone else None
    if not found:
        return None
    largest = max(found, key=lambda place: place.thousands)
    rivals = (place for place in found if place.zone != largest.zone)
    is_clear = all(rival.thousands * CLEARLY_LARGER <= largest.thousands for rival in rivals)
    return largest if is_clear else None


def in_full(place: Place) -> str:
    if place.kind != "town":
        return f"most of {place.name}" if place.has_other_zones else place.name
    region = place.state or country_names()[place.country]
    return place.name if region == place.name else f"{place.name}, {region}"


@cache
def country_names() -> dict[str, str]:
    every = (place for places in by_name().values() for place in places)
    return {place.country: place.name for place in every if place.kind == "country"}
