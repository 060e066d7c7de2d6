"""Reading a chat request's body, within the limits on one body and on all of them together."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

from aiohttp import web

from senter_proxy.failure import HttpError
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.schema import Limits
from senter_proxy.turn import Inbound
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.large.aside import HUGE

LONGEST_PAUSE_S = 60
SETTINGS = web.RequestKey("settings", Settings)  # the same from a request's start to its end


class Intake:
    def __init__(self, exposed: bool) -> None:
        self._exposed, self._held = exposed, 0

    @contextlib.asynccontextmanager
    async def holding(self, request: web.Request, wire: Format) -> AsyncIterator[Inbound]:
        limits = request[SETTINGS].policy.limits
        chunks, size = [], 0
        _check(request.content_length or 0, self._held + (request.content_length or 0), limits)
        try:
            while chunk := await _next_chunk(request):
                chunks.append(chunk)
                size, self._held = size + len(chunk), self._held + len(chunk)
                _check(size, self._held, limits)
            # `join` lets other threads run while it copies.
            body = await asyncio.to_thread(b"".join, chunks) if size > HUGE else b"".join(chunks)
            chunks.clear()
            headers = {name.lower(): value for name, value in request.headers.items()}
            own_url = f"{request.scheme}://{request.host}"
            deployment = request.match_info.get("deployment", "")
            yield Inbound(body, headers, time.time(), self._exposed, own_url, wire.name, deployment)
        finally:
            self._held -= size


async def _next_chunk(request: web.Request) -> bytes:
    if request.content.is_eof():
        return request.content.read_nowait()
    try:
        async with asyncio.timeout(LONGEST_PAUSE_S):
            return await request.content.readany()
    except TimeoutError:
        message = f"Nothing more of the request's body came for {LONGEST_PAUSE_S} s."
        raise HttpError(408, "request_timeout", message, {"Connection": "close"}) from None


def _check(size: int, held: int, limits: Limits) -> None:
    if size > limits.max_body_bytes:
        fault = f"The request is over {limits.max_body_mb:g} MB."
        raise HttpError(413, "request_too_large", f"{fault} {_mend('max_body_mb')}")
    if held > max(size, limits.max_held_mb * 2**20):
        fault = f"Open requests already hold {limits.max_held_mb:g} MB; try again shortly."
        raise HttpError(503, "proxy_overloaded", f"{fault} {_mend('max_held_mb')}")


def _mend(key: str) -> str:
    return f"Raise limits.{key} in policies.yaml."
