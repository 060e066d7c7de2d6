"""Routes that show what the proxy has done: the overview, and single requests."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Literal, TypeVar

from aiohttp import web
from pydantic import Field

from senter_proxy.decision import Route
from senter_proxy.failure import HttpError
from senter_proxy.language.text import excerpt, normalise
from senter_proxy.notebook.content import requests
from senter_proxy.notebook.maintenance.browsing import MOST_WORDS
from senter_proxy.pipeline.itemising import PAID
from senter_proxy.policy.documents import PolicyError
from senter_proxy.replay.breakdown import bills_of
from senter_proxy.replay.decision_log import outcome_of
from senter_proxy.replay.figures import costs
from senter_proxy.server.admin.bodies import Fields, Words, from_url, reply
from senter_proxy.server.admin.corrections import Corrections
from senter_proxy.server.admin.notebook_access import NotebookAccess
from senter_proxy.server.admin.traffic import GRAIN_S, Traffic
from senter_proxy.server.telemetry.failures import LEFT, failure_in
from senter_proxy.turn import Json

HOUR = 3600
# Each period's step in seconds, and how many steps it has.
PERIODS = {
    "hour": (GRAIN_S, 12),
    "day": (HOUR, 24),
    "week": (6 * HOUR, 28),
    "month": (24 * HOUR, 30),
}
SHORTEST_ID = 4  # characters of an id from which a search takes a word for its start
_UNSAID: Json = {"said": None, "owner": None}

T = TypeVar("T")


class _Period(Fields):
    period: Literal["hour", "day", "week", "month"] = "day"
    utc_offset: Annotated[int, Field(ge=-840, le=840, multiple_of=GRAIN_S // 60)] = 0  # minutes


class _Filter(Fields):
    q: Annotated[Words, Field(max_length=600)] = ""
    route: Route | None = None
    failed: bool = False
    limit: Annotated[int, Field(ge=1, le=requests.KEPT)] = 50


class Activity:
    def __init__(
        self, traffic: Traffic, notebook: NotebookAccess, corrections: Corrections
    ) -> None:
        self.traffic, self.notebook, self.corrections = traffic, notebook, corrections
        # A first reading takes seconds, and must not hold the threads that the notebook needs.
        self._reader = ThreadPoolExecutor(1, "decision-log")

    def close(self) -> None:
        self._reader.shutdown(wait=False, cancel_futures=True)

    async def overview(self, request: web.Request) -> web.Response:
        return reply(await self.figures(request))

    async def figures(self, request: web.Request) -> Json:
        """Of exactly the period, in steps that follow the clock. The first and last are partial."""
        asked = from_url(request, _Period)
        (step, steps), offset = PERIODS[asked.period], asked.utc_offset * 60
        since = int(time.time()) - step * steps
        start = since - (since + offset) % step
        return await self._read(lambda: self.traffic.overview(start, step, steps + 1, since))

    async def list_requests(self, request: web.Request) -> web.Response:
        asked = from_url(request, _Filter)
        matching = [
            record
            for record in await self._holding(asked.q.replace("\0", " ").split()[:MOST_WORDS])
            if asked.route in (None, record.get("shadow", record)["route"])
            and (not asked.failed or failure_in(record) not in (None, LEFT))
        ]
        shown = matching[: asked.limit]
        ids = [record["id"] for record in shown]
        said = await self.notebook.if_readable(lambda admin: admin.read(requests.openings, ids))
        listed = [
            _priced(record) | _UNSAID | (said or {}).get(record["id"], {}) for record in shown
        ]
        corrected = self._corrected()
        for each in listed:
            each["corrected_as"] = corrected.get(normalise(each["said"] or ""))
        return reply({"requests": listed, "more": len(matching) > len(shown)})

    async def show_request(self, request: web.Request) -> web.Response:
        wanted = request.match_info["id"]
        record = await self._read(lambda: self.traffic.find(wanted))
        if record is None:
            raise HttpError(404, "not_found", "The decision log holds no such request.")
        turn = await self.notebook.if_readable(lambda admin: admin.read(requests.turn_of, wanted))
        return reply(_priced(record) | {"turn": turn})

    async def _holding(self, words: list[str]) -> list[Json]:
        """The newest requests that hold every word, or else the one of any age with that id."""
        newest = await self._read(self.traffic.newest)
        if not words:
            return newest
        held = await self.notebook.if_readable(lambda admin: admin.read(requests.words_held, words))

        def holds_all(record: Json) -> bool:
            in_text, labels = (held or {}).get(record["id"], ()), _labels_of(record)
            return all(
                word in in_text
                or word.lower() in labels
                or (len(word) >= SHORTEST_ID and record["id"].startswith(word.lower()))
                for word in words
            )

        def search() -> list[Json]:
            found = list(filter(holds_all, newest))
            return found or list(filter(None, [self.traffic.find(" ".join(words).lower())]))

        return await self._read(search)

    def _corrected(self) -> dict[str, str]:
        """Intents, by a message's opening. A fault in the policy must not hide the requests."""
        try:
            examples = self.corrections.examples()
        except PolicyError:
            return {}
        return {normalise(excerpt(text, requests.OPENING)): intent for text, intent in examples}

    async def _read(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._reader, work)


def _priced(record: Json) -> Json:
    spend = outcome_of(record).spend
    paid = bills_of(spend, as_it_came="shadow" in record).get(PAID)
    priced = {"cost": costs([spend]) if spend else None, "paid": paid and paid.model_dump()}
    return record | priced | {"failure": failure_in(record)}


def _labels_of(record: Json) -> str:
    decided = record | record.get("shadow", {})
    named = map(decided.get, ("route", "intent", "reason", "upstream", "dispatch"))
    return " ".join(map(str, filter(None, (*named, failure_in(record))))).lower()
