"""The weather, now or within the forecast's range."""

import asyncio
import re
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from senter_proxy.answers.plugins import places
from senter_proxy.answers.plugins.weather import weather_question
from senter_proxy.answers.plugins.weather.open_meteo import (
    CHANCE,
    FORECAST_DAYS,
    MEASURES,
    SKIES,
    Forecast,
    OpenMeteo,
)
from senter_proxy.answers.plugins.weather.periods import HOUR, Period, whole_days
from senter_proxy.answers.plugins.weather.weather_question import WeatherQuestion
from senter_proxy.answers.plugins.wording import as_text, last_exchange, names_in
from senter_proxy.plugin import Ask, Job, Plugin, Work
from senter_proxy.policy.plugins import WeatherSettings
from senter_proxy.turn import Json

WELL_KNOWN = 50_000  # people; "weather for golf" is not about Golf, Illinois
DAYS_AHEAD = 3  # for a question about the future that names no day
CREDIT = "Weather data by [Open-Meteo.com](https://open-meteo.com/)."
# Unlike "temperature" and "forecast", which may be an oven's and a firm's.
_ONLY_WEATHER = re.compile(r"\b(?:weather|rain|snow|sunny|umbrella|wind|fog|thunder|storm)", re.I)
_TRAVEL = re.compile(r"\b(?:trip|travel|visit|holiday|vacation|fly|flight|off to)", re.I)


class Weather(Plugin[WeatherSettings]):
    intent = "weather"
    Settings = WeatherSettings

    async def start(self) -> None:
        await asyncio.to_thread(places.by_name)

    async def read(self, ask: Ask) -> Job | None:
        now = ask.now.replace(tzinfo=None)
        asked = weather_question.read(ask.words, now)
        if asked is None or (asked.period and not _is_in_range(asked.period, now)):
            return None
        if not asked.town:
            home = await ask.home_town() if asked.says_here or _means_home(ask) else None
            if home is None:
                return None
            town, region = places.town_and_region(home)
            asked = replace(asked, town=town, region=region, is_marked=True)
        elif not asked.region and places.needs_a_region(asked.town, last_exchange(ask)):
            return None
        return partial(self._report, ask, asked)

    async def check(self, work: Work) -> None:
        service = OpenMeteo(work.http, self.settings)
        await service.forecast(await service.find("Reykjavik", "") or {}, "metric")

    async def _report(self, ask: Ask, asked: WeatherQuestion, work: Work) -> str | None:
        service, units = OpenMeteo(work.http, self.settings), asked.units or ask.units or "metric"
        place = await service.find(asked.town, asked.region)
        if place is None or not (asked.is_marked or place.get("population", 0) >= WELL_KNOWN):
            return None
        forecast = await service.forecast(place, units)
        now = (ask.now.astimezone(UTC) + forecast.offset).replace(tzinfo=None)
        there = weather_question.read(ask.words, now)  # "tomorrow" is the place's
        lines = [_line(period, forecast, units) for period in _periods(there, now)] if there else []
        if not lines or None in lines:
            return None
        names = dict.fromkeys(filter(None, map(place.get, ("name", "admin1", "country"))))
        listed = "".join(f"- {line}\n" for line in lines)
        return f"Weather in {as_text(', '.join(names))}:\n\n{listed}\n{CREDIT}"


def _is_in_range(period: Period, now: datetime) -> bool:
    last_day = (period.end - HOUR).date()
    return period.end >= now and (last_day - now.date()).days < FORECAST_DAYS


def _means_home(ask: Ask) -> bool:
    """After talk of a trip, or of anything with a name, "will it rain?" may be about that."""
    if not ask.previous_reply:
        return True
    said = last_exchange(ask)
    has_a_town = any(word.istitle() and places.named(word) for word in said.split())
    is_elsewhere = has_a_town or names_in(said) or _TRAVEL.search(said)
    return bool(_ONLY_WEATHER.search(ask.words)) and not is_elsewhere


def _periods(asked: WeatherQuestion, now: datetime) -> list[Period]:
    if asked.period:
        return asked.period.days() or [asked.period]
    days = whole_days(now, 0, DAYS_AHEAD if asked.looks_ahead else 1).days()
    return [Period(now, now), *days]


def _line(period: Period, forecast: Forecast, units: str) -> str | None:
    """None where the forecast lacks an hour, as it does near the end of its range."""
    if period.start == period.end:
        label, hours = "Now", [forecast.current]
    else:
        count = (period.end - period.start) // HOUR
        hours = [forecast.hours.get(period.start + HOUR * n, {}) for n in range(count)]
        label = f"{period.start:%A} {period.start.day} {period.start:%B}"
        label += f", {period.start:%H:%M}–{period.end:%H:%M}" * (count < 24)
    if any(hour.get(measure) is None for hour in hours for measure in MEASURES):
        return None
    return f"**{label}:** {_described(hours, units)}"


def _described(hours: list[Json], units: str) -> str:
    warmth, codes, winds, humidity = ([round(hour[key]) for hour in hours] for key in MEASURES)
    chances = [hour[CHANCE] for hour in hours if hour.get(CHANCE) is not None]
    extremes = " to ".join(map(str, sorted({min(warmth), max(warmth)})))
    # Rain at any hour matters, but one grey hour does not make a grey day.
    code = max(codes) if max(codes) > 3 else sorted(codes)[len(codes) // 2]
    parts = (
        SKIES.get(code),
        f"{extremes} °{'F' if units == 'us' else 'C'}",
        f"{max(chances):.0f}% chance of precipitation" if chances else None,
        f"wind {'up to ' * (len(hours) > 1)}{max(winds)} {'km/h' if units == 'metric' else 'mph'}",
        f"humidity {sum(humidity) / len(humidity):.0f}%",
    )
    return ", ".join(filter(None, parts))
