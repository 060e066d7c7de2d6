"""The time and date that a client's prompt gives, set against our own."""

import contextlib
import re
from datetime import datetime, timedelta, timezone

# Home Assistant's, which it writes anew for each request. Others' may be hours old.
_FRESH = re.compile(r"Current time is (\d\d:\d\d:\d\d)\.\s+Today's date is (\d{4}-\d\d-\d\d)")
ZONE_STEP, WIDEST_ZONE = timedelta(minutes=15), timedelta(hours=14)
DRIFT = timedelta(minutes=2)


def on_the_clients_clock(prompt: str, ours: datetime) -> datetime:
    if not (stated := _stated(prompt)):
        return ours
    ahead = stated - datetime(*ours.utctimetuple()[:6])
    offset = round(ahead / ZONE_STEP) * ZONE_STEP
    if abs(ahead - offset) > DRIFT or abs(offset) > WIDEST_ZONE:
        return stated.replace(tzinfo=ours.tzinfo)
    if offset == ours.utcoffset():
        return ours
    theirs = ours.astimezone(timezone(offset))
    return theirs.replace(tzinfo=timezone(offset, f"{theirs:%z}"))


def _stated(prompt: str) -> datetime | None:
    if found := _FRESH.search(prompt):
        with contextlib.suppress(ValueError):
            return datetime.fromisoformat(f"{found[2]} {found[1]}")
    return None


def without_what_agrees(text: str, now: datetime) -> str:
    """So that any time, date or zone left in it is one that we would contradict."""
    if _stated(text):
        text = _FRESH.sub("", text)
    day = rf"0?{now.day}(?:st|nd|rd|th)?"
    month = rf"(?:{now:%B}|{now:%b})"
    date = rf"{now:%Y-%m-%d}|(?:{month} {day}|{day} {month}),? {now.year}"
    zone = rf"time ?zone(?: is)?\W+{re.escape(str(now.tzinfo))}(?![\w/+-])"
    return re.sub(rf"\b(?:{date}|{zone})\b", "", text, flags=re.I)
