"""Reading a weather question: every word must be its place, its time, or of the weather."""

import re
from dataclasses import dataclass
from datetime import datetime

from senter_proxy.answers.plugins import places
from senter_proxy.answers.plugins.question import without_asides
from senter_proxy.answers.plugins.weather import periods
from senter_proxy.answers.plugins.wording import LONGEST_QUESTION, in_digits
from senter_proxy.language.dates import MONTHS, WEEKDAYS

GAP = " \0 "
_SUBJECTS = """weather forecast forcast temperature temperatures temp temps conditions rain raining
rainy rainfall showers precipitation snow snowing snowy snowfall snowstorm blizzard storm storms
stormy thunderstorm thunderstorms hail sun sunny sunshine cloud clouds cloudy overcast fog foggy
wind windy humid humidity hot hotter warm warmer cold colder cool cooler chilly chillier freezing
freeze temperate umbrella raincoat forecasted outside"""
_AROUND = """a an the is it its it's be will would going gonna get getting to what what's whats how
how's hows tell me show give let know check look looks looking up like i i'd need want see if
whether there any can could you about for in at of on near around by do does should bring take
and or are supposed expected expect predicted prediction predictions report update out
high low highs lows chance much lot speed coverage cover nice good bad dry clear sky local it'll
degrees kind please find have has we coming come feel nearby starting"""
_OF_THE_WEATHER = frozenset(_SUBJECTS.split())
_KNOWN = _OF_THE_WEATHER | frozenset(_AROUND.split())
_NOT_IN_A_NAME = """in at on for around near close neighboring neighbouring nearby and or to vs
versus than month months year years week weeks day days next last my our your his her their this
that these those yesterday ago during"""
_NOT_A_NAME = f"{MONTHS} {WEEKDAYS} spring summer autumn fall winter general sunset sunrise"
_NEAR = re.compile(r"\b(?:close (?:to|by)|nearby(?= \w)|(?:in|for) the (?:city|town) of)\b", re.I)
_ELSEWHERE = re.compile(
    r"(?<!\bis )(?<!\bwill )(?<!\bare )\bthere\b(?! (?:is|be|will|are)\b)", re.I
)
_HERE = re.compile(
    r"\b(?:(?:in|at|for|near|around) )?(?:here|(?:near|around) me|where i (?:am|live)|at home"
    r"|(?:my|the|this) (?:current )?(?:area|location|town|city|place|position|spot))\b",
    re.I,
)
_UNITS = re.compile(
    r"\b(?:in )?(?:degrees )?(?:(celsius|metric)|fahrenheit)\b|\bin °?(?:(C)|F)\b", re.I
)
_NO_FORECAST = re.compile(
    r"^(?:it'?s|it is|i like|nice|good|bad)\b"  # a remark
    r"|\b(?:does|can) it\b(?! (?:look|feel))|^what(?:'s| is| are) (?:an? )?\w+$"  # climate, a term
    r"|\bof the sun\b|\bsun (?:be )?up\b|\bhow much\b",  # figures that the answer lacks
    re.I,
)
_LATER = re.compile(r"\b(will|going|gonna|forecast|supposed|expected|\w+er(?<!weather))\b", re.I)


@dataclass(frozen=True)
class WeatherQuestion:
    town: str  # empty: home
    region: str
    is_marked: bool  # written as a name, or after "in"; otherwise it may be some other noun
    says_here: bool
    period: periods.Period | None
    looks_ahead: bool
    units: str | None


def read(words: str, now: datetime) -> WeatherQuestion | None:
    """`now` has no zone. It is the place's time, once that is known."""
    if len(words) > LONGEST_QUESTION or re.search(r"[?!;]\s*\S|\n", words.strip(" ?!\n")):
        return None
    try:
        text, period = periods.split_off(_with_digits(without_asides(words)), now, GAP)
    except (periods.Unclear, OverflowError):  # a day at the calendar's very end
        return None
    if _ELSEWHERE.search(text) or _NO_FORECAST.search(text):
        return None
    units = _UNITS.search(text)
    text, says_here = _HERE.subn(GAP, _UNITS.sub(GAP, text, count=1))
    tokens = re.findall(r"[^\s,]+,?", _NEAR.sub("in", text))
    plain = [token.lower().rstrip(",.") for token in tokens]
    unknown = [n for n, word in enumerate(plain) if word not in _KNOWN and word != "\0"]
    first, end = _whole_name(tokens, plain, unknown[0], unknown[-1] + 1) if unknown else (0, 0)
    name, before = plain[first:end], plain[first - 1] if first else ""
    if _OF_THE_WEATHER.isdisjoint(plain[:first] + plain[end:]) or (name and says_here):
        return None
    follows = before in ("in", "for", "at", "of", "near", "around")
    opens = before in ("", "the", "is", "\0")
    leads = opens and plain[end : end + 1] in (["weather"], ["forecast"])
    if name and not (follows or leads):
        return None
    place = " ".join(tokens[first:end]).strip(",").removesuffix("'s")
    town, region = places.town_and_region(place) if place else ("", "")
    if name and not _could_be_a_town(town):
        return None
    if name and not region and (_is_a_region(town) or _has_namesakes(town)):
        return None
    return WeatherQuestion(
        town=town,
        region=region,
        is_marked=before == "in" or place[:1].isupper(),
        says_here=bool(says_here) or "outside" in plain,
        period=period,
        looks_ahead=bool(_LATER.search(" ".join(plain[:first] + plain[end:]))),
        units=units and ("metric" if units[1] or units[2] else "us"),
    )


def _with_digits(text: str) -> str:
    """But not in a name, such as Three Rivers."""
    pieces = re.split(r"((?<= )[A-Z][a-z]+(?= [A-Z][a-z]))", text)
    pieces[::2] = map(in_digits, pieces[::2])
    return "".join(pieces)


def _whole_name(tokens: list[str], plain: list[str], first: int, end: int) -> tuple[int, int]:
    """Names hold common words too: Hot Springs, The Hague, "Salem, OR"."""
    while first > 1 and tokens[first - 1].istitle() and plain[first - 1] not in ("in", "for"):
        first -= 1
    while end < len(tokens) and (tokens[end].istitle() or tokens[end].rstrip(",.").isupper()):
        if plain[end] in ("weather", "forecast", "i"):
            break
        end += 1
    return first, end


def _could_be_a_town(town: str) -> bool:
    words = places.folded(town).split()
    is_wording = re.search(r"[^\w .'-]|\d", town) or set(words) & set(_NOT_IN_A_NAME.split())
    return 0 < len(words) <= 7 and not is_wording and " ".join(words) not in _NOT_A_NAME.split()


def _has_namesakes(town: str) -> bool:
    sizes = sorted(each.thousands for each in places.towns(town))
    return len(sizes) > 1 and sizes[-1] <= sizes[-2] * places.CLEARLY_LARGER


def _is_a_region(town: str) -> bool:
    """A state or a country has no one forecast, unless it is also a city, as New York is."""
    is_city = any(each.thousands >= 750 for each in places.towns(town))
    is_city &= len(town) > 2  # LA is Louisiana too
    return bool(places.regions(town)) and not is_city
