"""Routes that show what the proxy has done: the overview, and single requests."""

import asyncio
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Literal, TypeVar

from aiohttp import web
from pydantic import Field

from senter_proxy.decision import Route
from senter_proxy.failure import HttpError
from senter_proxy.notebook.content import requests
from senter_proxy.pipeline.itemising import PAID
from senter_proxy.replay.breakdown import bills_of
from senter_proxy.replay.decision_log import outcome_of
from senter_proxy.replay.figures import costs
from senter_proxy.server.admin.bodies import Fields, from_url, reply
from senter_proxy.server.admin.notebook_access import NotebookAccess
from senter_proxy.server.admin.traffic import GRAIN_S, Traffic
from senter_proxy.turn import Json

HOUR = 3600
# Each period's step in seconds, and how many steps it has.
PERIODS = {
    "hour": (GRAIN_S, 12),
    "day": (HOUR, 24),
    "week": (6 * HOUR, 28),
    "month": (24 * HOUR, 30),
}

T = TypeVar("T")


class _Period(Fields):
    period: Literal["hour", "day", "week", "month"] = "day"
    utc_offset: Annotated[int, Field(ge=-840, le=840, multiple_of=GRAIN_S // 60)] = 0  # minutes


class _Filter(Fields):
    route: Route | None = None
    limit: Annotated[int, Field(ge=1, le=requests.KEPT)] = 50


class Activity:
    def __init__(self, traffic: Traffic, notebook: NotebookAccess) -> None:
        self.traffic, self.notebook = traffic, notebook
        # A first reading takes seconds, and must not hold the threads that the notebook needs.
        self._reader = ThreadPoolExecutor(1, "decision-log")

    def close(self) -> None:
        self._reader.shutdown(wait=False, cancel_futures=True)

    async def overview(self, request: web.Request) -> web.Response:
        asked = from_url(request, _Period)
        (step, steps), offset = PERIODS[asked.period], asked.utc_offset * 60
        end = (math.floor((time.time() + offset) / step) + 1) * step - offset
        start = end - step * steps
        return reply(await self._read(lambda: self.traffic.overview(start, step, steps)))

    async def list_requests(self, request: web.Request) -> web.Response:
        asked = from_url(request, _Filter)
        matching = [
            record
            for record in await self._read(self.traffic.newest)
            if asked.route in (None, record.get("shadow", record)["route"])
        ]
        shown = matching[: asked.limit]
        ids = [record["id"] for record in shown]
        said = (
            await self.notebook.if_readable(lambda admin: admin.read(requests.openings, ids)) or {}
        )
        listed = [_priced(record) | {"said": said.get(record["id"])} for record in shown]
        return reply({"requests": listed, "more": len(matching) > len(shown)})

    async def show_request(self, request: web.Request) -> web.Response:
        wanted = request.match_info["id"]
        newest = await self._read(self.traffic.newest)
        record = next((record for record in newest if record["id"] == wanted), None)
        if record is None:
            message = f"That request is not among the newest {requests.KEPT:,}."
            raise HttpError(404, "not_found", message)
        turn = await self.notebook.if_readable(lambda admin: admin.read(requests.turn_of, wanted))
        return reply(_priced(record) | {"turn": turn})

    async def _read(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._reader, work)


def _priced(record: Json) -> Json:
    spend = outcome_of(record).spend
    paid = bills_of(spend, as_it_came="shadow" in record).get(PAID)
    return record | {"cost": costs([spend]) if spend else None, "paid": paid and paid.model_dump()}
