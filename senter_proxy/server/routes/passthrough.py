"""Requests that are no chat turn. They are relayed, and logged."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import web
from aiohttp.typedefs import Handler

from senter_proxy.decision import Decision, Route
from senter_proxy.failure import HttpError
from senter_proxy.pipeline.finish import CLIENT_LEFT
from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.server.access import Admission
from senter_proxy.server.intake import SETTINGS, Intake
from senter_proxy.server.relay import decision_headers, pass_on, senter_headers
from senter_proxy.server.routes.side_requests import SideRequest, is_worth_reading
from senter_proxy.server.telemetry.request_log import RequestLog
from senter_proxy.turn import Inbound
from senter_proxy.upstreams.client import UpstreamClient
from senter_proxy.upstreams.repairs import repaired_or_refused
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.formats import OLLAMA, RESPONSES, format_beside
from senter_proxy.wire.large.aside import aside

NOT_CHAT = Decision(Route.PASS, "not-chat")
HEADERS = decision_headers(NOT_CHAT)


def headers_from(target: Target) -> dict[str, str]:
    return HEADERS | senter_headers(Upstream=target.name)


@dataclass
class Passthrough:
    pipeline: Pipeline
    client: UpstreamClient
    admission: Admission
    intake: Intake
    log: RequestLog

    def handler(
        self,
        relay: Callable[[web.Request, Target], Awaitable[web.StreamResponse]],
        dispatches: bool = False,
    ) -> Handler:
        """`dispatches`: `relay` chooses the upstream itself."""

        async def handle(request: web.Request) -> web.StreamResponse:
            policy, started = request[SETTINGS].policy, time.perf_counter()

            def record(status: int) -> None:
                took_s = time.perf_counter() - started
                self.log.relayed(request.method, request.path, NOT_CHAT, status, took_s)

            # Admission lets a few paths in without a key. None of them may go upstream so.
            self.admission.check_key(request, policy.access)
            target = Target.of(policy, format_beside(request.path, request.headers))
            is_open = not dispatches and is_worth_reading(request, target)
            chosen = self._dispatched if is_open else relay
            try:
                response = await chosen(request, target)
            except asyncio.CancelledError:
                record(CLIENT_LEFT)
                raise
            record(response.status)
            return response

        return handle

    async def untouched(self, request: web.Request, target: Target) -> web.StreamResponse:
        _refuse_what_only_ollama_has(request, target)
        body = request.content if request.body_exists else None
        reply = await self.send(Asked.of(request, body), target)
        return await pass_on(request, reply, headers_from(target))

    async def without_our_ids(self, request: web.Request, target: Target) -> web.StreamResponse:
        """For routes that take a conversation as /responses does."""
        async with self.intake.holding(request, RESPONSES) as inbound:
            repaired = await aside(inbound, repaired_or_refused, inbound, request[SETTINGS])
            asked = Asked.of(request, inbound.raw)
            asked = await aside(asked, asked.with_json, repaired) if repaired else asked
            reply = await self.send(asked, target)
        return await pass_on(request, reply, headers_from(target))

    async def _dispatched(self, request: web.Request, main: Target) -> web.StreamResponse:
        wire = RESPONSES if f"{RESPONSES.path}/" in request.path else main.format
        async with self.intake.holding(request, wire) as inbound:
            return await self.beside_a_turn(request, inbound)

    async def beside_a_turn(self, request: web.Request, inbound: Inbound) -> web.StreamResponse:
        side = await SideRequest.of(request, inbound, self.pipeline)
        if count := await side.own_count():
            return web.json_response(count, headers=HEADERS)
        asked = await side.asked()
        _refuse_what_only_ollama_has(request, side.target)
        return await pass_on(
            request, await self.send(asked, side.target), headers_from(side.target)
        )

    async def send(self, asked: Asked, target: Target) -> UpstreamReply:
        return UpstreamReply(await self.client.send(asked, target), target.format)


def _refuse_what_only_ollama_has(request: web.Request, target: Target) -> None:
    if target.format is OLLAMA and target.is_translated and request.path != "/":
        message = (
            f"senter-proxy cannot translate {request.path} to the {target.speaks.name} format, "
            f"which {target.setting} speaks. It translates /api/chat."
        )
        raise HttpError(400, "untranslatable", message)
