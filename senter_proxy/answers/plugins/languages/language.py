"""How a language asks the plugins' questions, and how it writes their answers."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple


class Phrases(NamedTuple):
    time_now: str
    time_ahead: str
    time_ago: str
    on_day: str
    where: str
    most_of: str
    same_moment: str
    today: str
    tomorrow: str
    yesterday: str
    days_ahead: str
    days_ago: str
    that_day: str
    that_past_day: str
    until: str
    since: str
    both: str
    percent_of: str
    money: str
    each: str
    uneven: str
    tip: str

    def near(self, days_ahead: int) -> str | None:
        return {0: self.today, 1: self.tomorrow, -1: self.yesterday}.get(days_ahead)


@dataclass(frozen=True, eq=False)
class Language:
    """Patterns see lower case, with no accents, commas or hyphens between words."""

    code: str
    phrases: Phrases
    decimal_mark: str = "."
    group_mark: str = ","
    groups_thousands: bool = True  # or only from 10,000
    agreement: Mapping[str, str] = field(default_factory=dict)  # replacements in a finished reply
    cues: str = ""  # every question that `forms` can read has one of these words
    in_digits: Callable[[str], str] = str
    before: str = ""  # courtesies
    after: str = ""
    # A whole question, and its English. translation.py lists the <slots>.
    forms: Mapping[str, str] = field(default_factory=dict)
    # For the slots of those names, applied in order. A word that is left over declines the message.
    day_words: Mapping[str, str] = field(default_factory=dict)
    hour: str = ""  # the pattern of that slot
    hour_words: Mapping[str, str] = field(default_factory=dict)
    sum_words: Mapping[str, str] = field(default_factory=dict)
    places: Mapping[str, str] = field(default_factory=dict)  # that Babel does not name

    def figures(self, text: str) -> str:
        """With this language's marks in place of the English ones."""
        if not self.groups_thousands:
            text = re.sub(r"(?<![\d,])(\d),(?=\d{3}(?!,\d))", r"\1", text)
        marks = {".": self.decimal_mark, ",": self.group_mark}
        return re.sub(r"(?<=\d)[.,](?=\d)|\.(?=\d)", lambda mark: marks[mark[0]], text)

    def agreed(self, text: str) -> str:
        for plural, singular in self.agreement.items():
            text = text.replace(plural, singular)
        return text

    def written(self, day: date) -> str:
        if self is ENGLISH:
            return f"{day:%A}, {day.day} {day:%B %Y}"
        from babel.dates import format_date

        return format_date(day, "full", self.code)

    def counted(self, **counts: int) -> str:
        """As in "2 weeks and 1 day", from `week=2, day=1`."""
        shown = {unit: count for unit, count in counts.items() if count} or {[*counts][-1]: 0}
        *first, last = (self._count(count, unit) for unit, count in shown.items())
        return self.phrases.both.format(", ".join(first), last) if first else last

    def _count(self, count: int, unit: str) -> str:
        if self is ENGLISH:
            return f"{count:,} {unit}{'s' * (count != 1)}"
        from babel.units import format_unit

        return format_unit(count, f"duration-{unit}", format="0", locale=self.code)


ENGLISH = Language(
    "en",
    Phrases(
        time_now="It's {time}{where}{day}.",
        time_ahead="It will be {time}{where}{day}.",
        time_ago="It was {time}{where}{day}.",
        on_day=", on {}",
        where=" in {}",
        most_of="most of {}",
        same_moment="{given} on {day} is {wanted}.",
        today="Today is {day}{where}.",
        tomorrow="Tomorrow is {day}{where}.",
        yesterday="Yesterday was {day}{where}.",
        days_ahead="In {count:,} days it will be {day}{where}.",
        days_ago="{count:,} days ago it was {day}{where}.",
        that_day="That is {}.",
        that_past_day="That was {}.",
        until="{span} until {day}.",
        since="{span} since {day}.",
        both="{} and {}",
        percent_of="{percent}% of {base}",
        money="{sign}{amount}",
        each="{} each.",
        uneven="To make it exact: {}.",
        tip="{} tip",
    ),
)
