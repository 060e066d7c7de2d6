"""Requests that are no chat turn. They are relayed, and logged."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import web
from aiohttp.typedefs import Handler

from senter_proxy.decision import Decision, Route
from senter_proxy.models.roster import Models
from senter_proxy.pipeline.finish import CLIENT_LEFT
from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.server.access import Admission
from senter_proxy.server.intake import SETTINGS, Intake
from senter_proxy.server.relay import decision_headers, pass_on, senter_headers
from senter_proxy.server.routes.model_list import list_models
from senter_proxy.server.routes.side_requests import SideRequest, is_worth_reading
from senter_proxy.server.telemetry.request_log import RequestLog
from senter_proxy.upstreams.client import UpstreamClient
from senter_proxy.upstreams.repairs import repaired_or_refused
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.coding import serialise
from senter_proxy.wire.formats import MESSAGES, RESPONSES, format_beside

NOT_CHAT = Decision(Route.PASS, "not-chat")
_HEADERS = decision_headers(NOT_CHAT)


def _headers_from(target: Target) -> dict[str, str]:
    return _HEADERS | senter_headers(Upstream=target.name)


@dataclass
class Passthrough:
    pipeline: Pipeline
    client: UpstreamClient
    admission: Admission
    intake: Intake
    models: Models
    log: RequestLog

    def handler(
        self, relay: Callable[[web.Request, Target], Awaitable[web.StreamResponse]]
    ) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            policy, started = request[SETTINGS].policy, time.perf_counter()

            def record(status: int) -> None:
                took_s = time.perf_counter() - started
                self.log.relayed(request.method, request.path, NOT_CHAT, status, took_s)

            # Admission lets a few paths in without a key. None of them may go upstream so.
            self.admission.check_key(request, policy.access)
            target = Target.of(policy, format_beside(request.path, request.headers))
            chosen = self._dispatched if is_worth_reading(request, target) else relay
            try:
                response = await chosen(request, target)
            except asyncio.CancelledError:
                record(CLIENT_LEFT)
                raise
            record(response.status)
            return response

        return handle

    async def untouched(self, request: web.Request, target: Target) -> web.StreamResponse:
        body = request.content if request.body_exists else None
        reply = await self._send(Asked.of(request, body), target)
        return await pass_on(request, reply, _headers_from(target))

    async def without_our_ids(self, request: web.Request, target: Target) -> web.StreamResponse:
        """For routes that take a conversation as /responses does."""
        async with self.intake.holding(request, RESPONSES) as inbound:
            repaired = repaired_or_refused(inbound, request[SETTINGS])
            asked = Asked.of(request, inbound.raw)
            asked = asked.with_body(serialise(repaired)) if repaired else asked
            reply = await self._send(asked, target)
        return await pass_on(request, reply, _headers_from(target))

    async def with_aliases(self, request: web.Request, target: Target) -> web.StreamResponse:
        policy, listed = request[SETTINGS].policy, None
        if self.models.llm and policy.running_mode.acts and target.format is not MESSAGES:
            aliases = policy.senter.aliases
            listed = await list_models(request, self.client, target, aliases, _HEADERS)
        return await self.untouched(request, target) if listed is None else listed

    async def _dispatched(self, request: web.Request, main: Target) -> web.StreamResponse:
        wire = RESPONSES if f"{RESPONSES.path}/" in request.path else main.format
        async with self.intake.holding(request, wire) as inbound:
            side = await SideRequest.of(request, inbound, self.pipeline)
            if count := side.own_count():
                return web.json_response(count, headers=_HEADERS)
            reply = await self._send(side.asked(), side.target)
        return await pass_on(request, reply, _headers_from(side.target))

    async def _send(self, asked: Asked, target: Target) -> UpstreamReply:
        return UpstreamReply(await self.client.send(asked, target), target.format)
