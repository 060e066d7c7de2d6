"""The time and date plugins. Each tries its kinds of question in turn."""

import asyncio
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import ClassVar

from senter_proxy.answers.plugins import places, typos
from senter_proxy.answers.plugins.clock import counting, hours, present, which_day
from senter_proxy.answers.plugins.clock.scene import Scene, Unclear
from senter_proxy.answers.plugins.languages.translation import asked_in
from senter_proxy.answers.plugins.wording import in_digits, last_exchange
from senter_proxy.plugin import Ask, Plugin, PluginSettings

LONGEST = 20  # words
_ANY_MOMENT = datetime(2027, 3, 10, tzinfo=UTC)  # whether a wording is ours depends on no clock
_NO_ONE_ANSWER = (Unclear, ValueError, OverflowError)  # the others: 30 February, the year 10000

Reader = Callable[[str, Scene], str | None]


class _Clock(Plugin[PluginSettings]):
    # Each reader after a quick test, which spares most messages the rest.
    readers: ClassVar[list[tuple[re.Pattern[str], Reader]]]

    @classmethod
    def recognises(cls, words: str) -> bool:
        text, language = asked_in(words)
        try:
            return cls._answer(text, Scene(words, language, _ANY_MOMENT)) is not None
        except _NO_ONE_ANSWER:
            return True

    async def start(self) -> None:
        await asyncio.to_thread(places.by_name)
        await asyncio.to_thread(typos.corrections)

    async def read(self, ask: Ask) -> str | None:
        text, language = asked_in(ask.words)
        is_fresh = not (ask.previous_reply or ask.has_tools)
        try:
            answer = self._answer(
                text, Scene(ask.words, language, ask.now, last_exchange(ask), is_fresh)
            )
        except _NO_ONE_ANSWER:
            return None
        return answer and language.agreed(answer)

    @classmethod
    def _answer(cls, text: str, scene: Scene) -> str | None:
        for cue, reader in cls.readers if text.count(" ") < LONGEST else ():
            if cue.match(text) and (answer := reader(in_digits(text), scene)):
                return answer
        return None


class Time(_Clock):
    intent = "time"
    readers: ClassVar = [
        (re.compile(r".*(?:time|hour|how late|clock)"), present.time_of_day),
        (re.compile(r".*(?:[\d ][ap]\.?m\b|:\d\d|noon|midday|midnight)"), hours.conversion),
        (
            re.compile(r"(?:what is )?(?:the )?(?:time|diff)|how (?:many hours|far)"),
            hours.difference,
        ),
        (re.compile(r"how (?:many (?:hours|minutes)|long|much time)"), hours.duration),
    ]


class Date(_Clock):
    intent = "date"
    readers: ClassVar = [
        (re.compile(r".*\b(?:date|day|weekday|month|year)\b"), present.calendar_date),
        (
            re.compile(r"how (?:long|far|much)|count|.*(?:day|sleep|week|month|year)s"),
            counting.countdown,
        ),
        (re.compile(r".*(?:s|long|there|it) (?:between|from) "), counting.between),
        (re.compile(r"when |.*(?:da[yt]|week|fortnight|month|year|tomorrow)"), which_day.date_of),
        (re.compile(r"(?:is|was) "), which_day.whether),
        (re.compile(r"how many days|.*(?:leap year|week)"), which_day.calendar_fact),
    ]
