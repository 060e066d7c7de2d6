"""Open-Meteo's geocoding and forecast APIs."""

import os
from dataclasses import dataclass
from datetime import datetime, timedelta

import aiohttp

from senter_proxy.answers.plugins import places
from senter_proxy.answers.plugins.service import fetch_json
from senter_proxy.policy.plugins import WeatherSettings
from senter_proxy.turn import Json

FORECAST_DAYS = 16
MEASURES = ("temperature_2m", "weather_code", "wind_speed_10m", "relative_humidity_2m")
CHANCE = "precipitation_probability"
_UNITS = {
    "metric": ("celsius", "kmh"),
    "imperial": ("celsius", "mph"),
    "us": ("fahrenheit", "mph"),
}
# WMO's codes. A higher one is worse weather.
SKIES = {
    0: "clear",
    1: "mainly clear",
    2: "partly cloudy",
    3: "overcast",
    **dict.fromkeys((45, 48), "fog"),
    **dict.fromkeys((51, 53, 55), "drizzle"),
    **dict.fromkeys((56, 57), "freezing drizzle"),
    61: "light rain",
    63: "rain",
    65: "heavy rain",
    **dict.fromkeys((66, 67), "freezing rain"),
    71: "light snow",
    **dict.fromkeys((73, 77), "snow"),
    75: "heavy snow",
    **dict.fromkeys((80, 81), "rain showers"),
    82: "violent rain showers",
    **dict.fromkeys((85, 86), "snow showers"),
    95: "thunderstorms",
    **dict.fromkeys((96, 99), "thunderstorms with hail"),
}


@dataclass(frozen=True)
class Forecast:
    offset: timedelta
    current: Json
    hours: dict[datetime, Json]  # by local time


@dataclass(frozen=True)
class OpenMeteo:
    http: aiohttp.ClientSession
    settings: WeatherSettings

    async def find(self, town: str, region: str) -> Json | None:
        """The one place of that very name. The service also returns names that only begin so."""
        usual = next((each.name for each in places.towns(town)), None)
        name = {"New York City": "New York"}.get(usual or "", usual or town)
        reply = await self._get(f"{self.settings.geocoding_url}/search", name=name, count=100)
        found = [
            each
            for each in reply.get("results", ())
            if places.folded(each["name"]) in map(places.folded, (town, name, usual or ""))
            and not each.get("feature_code", "").startswith(("ADM", "PCL"))
            and (not region or _lies_in(each, region))
        ]
        found.sort(key=lambda each: -each.get("population", 0))
        sizes = [each.get("population", 0) for each in found[:2]]
        if len(sizes) == 2 and sizes[0] <= sizes[1] * places.CLEARLY_LARGER:
            return None
        return found[0] if found else None

    async def forecast(self, place: Json, units: str) -> Forecast:
        reply = await self._get(
            f"{self.settings.forecast_url}/forecast",
            latitude=place.get("latitude", 0),  # the service leaves out a zero
            longitude=place.get("longitude", 0),
            current=",".join(MEASURES),
            hourly=",".join((*MEASURES, CHANCE)),
            timezone="auto",
            forecast_days=FORECAST_DAYS,
            temperature_unit=_UNITS[units][0],
            wind_speed_unit=_UNITS[units][1],
        )
        hourly = reply["hourly"]
        hours = {
            datetime.fromisoformat(hour): {name: values[index] for name, values in hourly.items()}
            for index, hour in enumerate(hourly["time"])
        }
        return Forecast(timedelta(seconds=reply["utc_offset_seconds"]), reply["current"], hours)

    async def _get(self, url: str, **query: str | float) -> Json:
        if self.settings.api_key_env:
            query["apikey"] = os.environ[self.settings.api_key_env].strip()
        return await fetch_json(self.http, "GET", url, params=query)


def _lies_in(place: Json, region: str) -> bool:
    own = {
        places.folded(place.get(key, "")) for key in ("admin1", "admin2", "country", "country_code")
    }

    def holds(part: str) -> bool:
        return places.folded(part) in own or any(
            place.get("country_code") == known.country
            and (not known.state or places.folded(known.name) in own)
            for known in places.regions(part)
        )

    return all(map(holds, region.split(",")))
