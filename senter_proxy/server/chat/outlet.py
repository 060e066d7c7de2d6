"""The client's reply to a request that went upstream.

It may have to begin, with keep-alives, before it is known which attempt will fill it.
"""

import contextlib
from collections.abc import AsyncIterator

from aiohttp import web

from senter_proxy.failure import HttpError
from senter_proxy.pipeline.plan import Plan
from senter_proxy.policy.patterns import any_found
from senter_proxy.server.chat.delivery import CLOSING_S, Delivery
from senter_proxy.server.relay import break_off, plan_headers, write_all
from senter_proxy.turn import Json
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.coding import Unreadable, parse_object, serialise
from senter_proxy.wire.framing import Frame
from senter_proxy.wire.recounting import Recounter


class Outlet:
    def __init__(self, request: web.Request, plan: Plan, delivery: Delivery) -> None:
        self._request, self.plan, self._delivery = request, plan, delivery
        self._wire = plan.outgoing.target.format
        self._begun: web.StreamResponse | None = None

    @property
    def has_begun(self) -> bool:
        return self._begun is not None

    async def keep_alive(self, source: UpstreamReply, raw: bytes) -> None:
        with contextlib.suppress(ConnectionError):  # the next write will find that too
            await (await self._stream_like(source)).write(raw)

    async def pass_on(self, reply: UpstreamReply) -> web.StreamResponse:
        """As it came."""
        self._delivery.status, self._delivery.given = reply.status, None
        is_plain = reply.status == 200 and not reply.is_encoded
        if self._begun is not None and not (is_plain and reply.is_stream):
            return await write_all(
                self._request, self._begun, _as_an_error_event(reply, self._wire)
            )
        recounter, response = self._recounter(reply.is_stream) if is_plain else None, self._begun
        if response is None:
            response = web.StreamResponse(
                status=reply.status, reason=reply.reason, headers=reply.headers
            )
            response.headers.update(plan_headers(self.plan))
            if recounter:
                response.headers.popall("Content-Length", None)
        return await write_all(self._request, response, self._relayed(reply, recounter))

    def respond(self, source: UpstreamReply, body: Json) -> web.Response:
        """A plain reply that was rebuilt."""
        raw = serialise(body)
        self._delivery.status, self._delivery.given = 200, bytearray(raw)
        if recounter := self._recounter(streamed=False):
            raw = recounter.feed(raw) + recounter.rest()
        headers = source.headers_for_another_body()
        headers.update(plan_headers(self.plan))
        return web.Response(body=raw, content_type="application/json", headers=headers)

    async def stream(
        self, source: UpstreamReply, frames: AsyncIterator[Frame]
    ) -> web.StreamResponse:
        """A stream that is rebuilt. It begins with its first frame, so it can still be replaced."""
        delivery = self._delivery
        delivery.status, delivery.is_streamed = 200, True
        delivery.given = given = bytearray()
        try:
            async for frame in frames:
                response = await self._stream_like(source)
                given += frame.raw
                if frame.data and self._wire.has_ended(given):
                    delivery.end(CLOSING_S)
                has_usage = self._wire.usage_mark in frame.raw
                recounter = self._recounter(streamed=True) if has_usage else None
                await response.write(recounter.feed(frame.raw) if recounter else frame.raw)
        except (HttpError, Unreadable, ConnectionError) as error:
            if self._begun is None:
                message = "The upstream broke off its reply."
                raise HttpError(502, "upstream_broke_off", message) from error
            break_off(self._request)
        return await self._stream_like(source)

    def broken_off(self) -> web.StreamResponse:
        assert self._begun is not None
        break_off(self._request)
        return self._begun

    async def _stream_like(self, source: UpstreamReply) -> web.StreamResponse:
        if self._begun is None:
            self._delivery.status = 200
            self._begun = web.StreamResponse(headers=source.headers)
            for name in ("Content-Length", "Content-Encoding"):
                self._begun.headers.popall(name, None)
            self._begun.headers.update(plan_headers(self.plan))
            await self._begun.prepare(self._request)
        return self._begun

    async def _relayed(
        self, reply: UpstreamReply, recounter: Recounter | None
    ) -> AsyncIterator[bytes]:
        async for chunk in reply.chunks():
            # SDKs stop here, and may send their next request before the upstream closes.
            if reply.has_ended:
                self._delivery.end(CLOSING_S)
            yield recounter.feed(chunk) if recounter else chunk
        if recounter:
            yield recounter.rest()

    def _recounter(self, streamed: bool) -> Recounter | None:
        """For a client that gauges its context by our usage, which a cut history understates."""
        plan, sent = self.plan, self._delivery.calls[-1].outgoing
        if not (plan.turn and sent.forecast and sent.layout):
            return None
        if not (sent.layout.is_shortened or sent.is_tool_round):
            return None
        if not any_found(plan.settings.rules.clients.counts_context, plan.turn.instructions[:300]):
            return None
        size = round(sent.forecast.bill.original.tokens * sent.target.profile.tokens_per_ours)
        return Recounter(self._wire, size, streamed)


async def _as_an_error_event(reply: UpstreamReply, wire: Format) -> AsyncIterator[bytes]:
    """Its status can no longer be given."""
    raw = await reply.whole() or b""
    try:
        error = parse_object(raw).get("error")
    except Unreadable:
        error = None
    fallback = wire.error_body(raw[:2000].decode(errors="replace"), f"upstream_{reply.status}")
    yield wire.framing.frame({"type": "error", "error": error} if error else fallback).raw
