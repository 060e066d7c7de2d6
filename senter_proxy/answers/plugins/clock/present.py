"""The time and date: here or elsewhere, now or some way ahead."""

import re
from datetime import UTC, timedelta

from senter_proxy.answers.plugins.clock.days import NEAR
from senter_proxy.answers.plugins.clock.scene import Scene, Unclear
from senter_proxy.answers.plugins.clock.zones import OWN, ZONE, Zone, abbreviation, zone_named
from senter_proxy.answers.plugins.languages.language import ENGLISH

_USUAL_WORDING = [
    (re.compile(form), usual)
    for form, usual in {
        r"^(?:how late|what o'?clock) is it\b": "what time is it",
        r"^what time (?:do you have|have you got|you got|do you make it)\b": "what time is it",
        r"^what does (?:the clock say|it say on the clock)$|^time check$": "the time",
        rf"\b(the|current|is) ({ZONE}) time$": r"\1 time in \2",
        rf"\b(time|it),? ((?:{ZONE})(?: standard)?(?: time)?)$": r"\1 in \2",
        r" (?:where i am|in my (?:time ?zone|area|location)|on the calend[ae]r)$": "",
        r" (?:for (?:someone|people)|over there|like) in ": " in ",
        r"^((?:what is )?(?:the )?current time|what is the time|what time is it) "
        r"(?:of|at) ": r"\1 in ",
        r"^(what (?:day|date|month) is) this$": r"\1 it",
    }.items()
]
_NOW = (
    r"(?<!from )(?:right |just )?now|currently|at (?:the|this) (?:very )?moment|at present"
    r"|right this (?:second|minute)"
)
_FILLER = re.compile(rf",? ?\b(?:{_NOW}|exactly|here)\b,?")
_PLACE_FIRST = re.compile(r"(?:what is )?(?:the )?(?:current )?(?P<place>[a-z ]+?) (?:local )?time")
_COUNT = r"(?P<count>\d{1,4}|an?) (?P<unit>minute|hour|day|week)s?"
_AHEAD = re.compile(
    rf"(?:\b(?:in|after(?: another)?) )?\b{_COUNT}(?:'? time| from (?:now|today)| (?P<ago>ago))?\b"
)
_HOURS_AND_MINUTES = re.compile(r"\b(\d\d?|an) hours? (?:and )?(\d\d?) min(?:ute)?s?\b")
_NAMED_DAY = re.compile(rf"(?:\b(?:for|of) )?(?:the )?\b({'|'.join(NEAR)})(?:'?s)?\b")
# "The time in 24 hour time" asks for a format, "the Pacific" is an ocean, some countries count
# their own years, and "day in Paris" is no question.
_READS_TWO_WAYS = re.compile(
    r"^(?!.*\b(?:will|from now|ago)\b).*\b(?:12|24) hour|\bthe (?:pacific|atlantic|mountain)$"
    r"|\byear\b.* in \D|^(?:the )?(?:hour|day|month|year)(?: in |$)"
)
# "And what's the date?" may ask for that of whatever was just spoken of.
_GOES_ON = re.compile(r"^\W*(?:\w+\W+)?(?:and|also|so|wait|sorry|remind)\b|\bagain\b", re.I)
_IS = r"(?:is|was|will|would)"
_IT_IS = (
    rf"(?:{_IS}(?: it)?(?: (?:gonna|going to))?(?: be)?|it {_IS}(?: be)?"
    r"|(?:are we|we are) (?:on|in|at)|do we have)"
)
_CALENDAR_WORD = r"(?:date|day(?: of (?:the )?(?:week|month))?|weekday|month|year)"
_CALENDAR = rf"(?:{_CALENDAR_WORD}(?:,? (?:and (?:the )?)?{_CALENDAR_WORD}){{0,3}})"
_THE = r"(?:the )?(?:(?:current|present|exact|correct|actual|local|full) )*"


def _asks_for(noun: str) -> re.Pattern[str]:
    forms = (
        rf"(?:what|which) {noun} {_IT_IS}",
        rf"(?:what (?:{_IS}(?: be)? )?)?{_THE}{noun}(?: (?:(?:it )?{_IS} )?be| {_IS}(?: what)?)?",
        rf"(?:it )?{_IS} (?:what|which) {noun}",
    )
    return re.compile(
        rf"(?:in (?P<before>[^,]+?),? )?(?P<asks>{'|'.join(forms)})"
        r"(?:,? (?:over )?(?:in|on(?= the)) (?P<after>.+))?"
    )


_TIME = _asks_for("(?:time(?: of day)?|hour(?: and minute)?)")
_DATE = _asks_for(_CALENDAR)
_BOTH = _asks_for(
    rf"(?:time,? (?:and|&) (?:the )?{_CALENDAR}|{_CALENDAR},? (?:and|&) (?:the )?time)"
)


def time_of_day(text: str, scene: Scene) -> str | None:
    text = _HOURS_AND_MINUTES.sub(_in_minutes, text.replace("half an hour", "30 minutes"))
    with_date = _read(_BOTH, text, ("day",), scene) if " and " in text or "&" in text else None
    asked = with_date or _read(_TIME, text, ("minute", "hour"), scene) or _place_first(text, scene)
    if not asked or (with_date and asked[0]):
        return None
    (shift, zone), say = asked, scene.language.phrases
    # Hours pass in UTC, where no clock is put forward.
    then = zone.at(scene.now.astimezone(UTC) + shift, scene)
    names_day = with_date or then.date() != scene.today
    day = say.on_day.format(scene.language.written(then)) if names_day else ""
    phrase = say.time_now if not shift else say.time_ahead if shift > timedelta() else say.time_ago
    return phrase.format(
        time=f"{then:%H:%M} {abbreviation(then)}", where=zone.where(scene), day=day
    )


def calendar_date(text: str, scene: Scene) -> str | None:
    if not (asked := _read(_DATE, text, ("day", "week"), scene)):
        return None
    (shift, zone), say = asked, scene.language.phrases
    far = say.days_ahead if shift.days > 0 else say.days_ago
    phrase = say.near(shift.days) or far
    day = scene.language.written(zone.at(scene.now, scene) + shift)
    return phrase.format(count=abs(shift.days), day=day, where=zone.where(scene))


def _read(
    form: re.Pattern[str], said: str, units: tuple[str, ...], scene: Scene
) -> tuple[timedelta, Zone] | None:
    text, shift, dated = _without_day(said, units)
    text = _without_filler(text)
    for wording, usual in _USUAL_WORDING:
        text = wording.sub(usual, text)
    asked = form.fullmatch(text)
    if not asked or (asked["before"] and asked["after"]) or _READS_TWO_WAYS.search(said):
        return None
    place, asks = asked["before"] or asked["after"], asked["asks"]
    # "What time was it?" and "what time will it be?" are about something else.
    if re.search(r"\bwas\b", asks) and shift >= timedelta():
        return None
    if re.search(r"\bbe\b", asks) and shift <= timedelta() and not (place and "would" in asks):
        return None
    if asks.endswith(" is") and not re.search("what|which", asks):
        return None  # "The date is tomorrow" tells it.
    if said.endswith(" this") and not scene.is_fresh:
        raise Unclear
    if place:
        zone = zone_named(place, scene)
        return (shift, zone) if zone else None
    if dated or re.search(rf"\b(?:{_NOW}|current|present|we)\b", said):
        return shift, OWN
    if asks in ("time", "date") and re.fullmatch(
        rf"{asks}(?: ?\?+|,? pl\w+\W*)", scene.words, re.I
    ):
        if not scene.is_fresh:
            raise Unclear
        return shift, OWN
    # "What is time?" and "do you have time?"
    if not re.search(r"\b(the|it|local)\b", asks):
        return None
    may_go_on = scene.language is not ENGLISH or _GOES_ON.search(scene.words)
    if may_go_on and scene.earlier.strip() and "the" in asks.split():
        raise Unclear
    return shift, OWN


def _place_first(text: str, scene: Scene) -> tuple[timedelta, Zone] | None:
    """ "Tokyo time" alone may be an answer, and "what is Tokyo time" may ask for its offset."""
    asked = _PLACE_FIRST.fullmatch(_without_filler(text))
    if not asked or not re.search(r"\b(?:now|current(?:ly)?)\b", text):
        return None
    zone = zone_named(asked["place"], scene)
    return (timedelta(), zone) if zone else None


def _without_filler(text: str) -> str:
    return " ".join(_FILLER.sub(" ", text).split()).strip(", ")


def _in_minutes(span: re.Match[str]) -> str:
    return f"{60 * (int(span[1]) if span[1].isdigit() else 1) + int(span[2])} minutes"


def _without_day(text: str, units: tuple[str, ...]) -> tuple[str, timedelta, bool]:
    """The rest of the text, how far ahead it asks, and whether it names a day at all."""
    if (ahead := _AHEAD.search(text)) and ahead["unit"] in units:
        is_anchored = ahead[0] != f"{ahead['count']} {ahead[0].split()[-1]}"
        count = int(ahead["count"]) if ahead["count"].isdigit() else 1
        shift = timedelta(**{f"{ahead['unit']}s": -count if ahead["ago"] else count})
        if is_anchored:
            return text.replace(ahead[0], " ", 1), shift, True
    if "day" in units and (day := _NAMED_DAY.search(text)):
        return text.replace(day[0], " ", 1), timedelta(days=NEAR[day[1]]), True
    return text, timedelta(), False
