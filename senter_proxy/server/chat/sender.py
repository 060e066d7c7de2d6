"""Sending one outgoing request, with the repairs that it needs, and keeping note of each call."""

import contextlib
from dataclasses import dataclass

from aiohttp import web

from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.pipeline.plan import Plan
from senter_proxy.policy.wiring.upstream import SENTER
from senter_proxy.server.chat.delivery import Call, Delivery
from senter_proxy.turn import Inbound, Json
from senter_proxy.upstreams.client import UpstreamClient
from senter_proxy.upstreams.local import local_transport
from senter_proxy.upstreams.moving import accommodating
from senter_proxy.upstreams.repairs import Repaired, Repairs, repaired_or_refused
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.translating import translating
from senter_proxy.upstreams.transport import SESSION_HEADER, Asked, Transport
from senter_proxy.wire.large.aside import alone_if, aside, is_middling

REPAIRABLE = (400, 422)


class Replaced(Exception):
    """The client is to get this reply as it is, in place of one that was being rebuilt."""

    def __init__(self, reply: UpstreamReply) -> None:
        self.reply = reply


@dataclass
class Sender:
    request: web.Request
    inbound: Inbound
    pipeline: Pipeline
    client: UpstreamClient
    repairs: Repairs
    delivery: Delivery
    open_replies: contextlib.ExitStack

    @property
    def plan(self) -> Plan:
        return self.delivery.plan

    @property
    def last(self) -> Call:
        return self.delivery.calls[-1]

    async def send(self, outgoing: Outgoing, because: str | None = None) -> UpstreamReply:
        with alone_if(is_middling(self.inbound) and not outgoing.target.is_translated):
            return await self._send(outgoing, because)

    async def _send(self, outgoing: Outgoing, because: str | None) -> UpstreamReply:
        inbound, target, body = self.inbound, outgoing.target, await self._body_of(outgoing)
        known = None
        if self.repairs.any_known(inbound) and (readable := body or await self._own()):
            known = self.repairs.known(inbound, target, readable, self.plan.settings)
        reply = await self._call(outgoing, because, known or (Repaired(body) if body else None))
        if reply.status not in REPAIRABLE or not (refused := body or await self._own()):
            return reply
        repair = self.repairs.called_for(await text_of(reply), inbound, target, refused)
        if repair is None or (known and known.body == repair.body):
            return reply
        reply = await self._call(outgoing, because or repair.because, repair)
        if reply.status not in REPAIRABLE:
            self.repairs.worked(repair, inbound, target, refused, self.plan.settings)
        return reply

    async def send_original(self, because: str) -> UpstreamReply:
        return await self.send(self.plan.original, because)

    async def _body_of(self, outgoing: Outgoing) -> Json | None:
        """None for the client's own bytes."""
        inbound, settings = self.inbound, self.plan.settings
        body = outgoing.body or await aside(inbound, repaired_or_refused, inbound, settings)
        if outgoing.target.renames and (readable := body or await self._own()):
            return outgoing.rewritten(readable) or body
        return body

    async def _call(
        self, outgoing: Outgoing, because: str | None, changed: Repaired | None
    ) -> UpstreamReply:
        call = Call(outgoing, because, changed.removed if changed else frozenset())
        asked, target = Asked.of(self.request, self.inbound.raw), outgoing.target
        if changed:
            asked = await aside(asked, asked.with_json, changed.body)
            asked.headers.update(changed.headers)
        if outgoing.session:
            asked.headers[SESSION_HEADER] = outgoing.session
        if self.plan.is_rewritten or outgoing.body is not None:
            asked.headers["Accept-Encoding"] = "identity"  # its reply may be read as it comes
        self.delivery.calls.append(call)
        arriving = await translating(self._transport(target))(asked, target)
        self.open_replies.callback(arriving.close)
        call.reply = reply = UpstreamReply(
            call.watching(arriving), target.format, self.delivery.is_read
        )
        self.pipeline.services.refused_keys.note(self.inbound, target, reply.status)
        if len(self.plan.upstreams) > 1:  # headers alone prove little, and would end the choice
            await (reply.peek() if reply.is_stream else reply.whole())
        return reply

    def _transport(self, target: Target) -> Transport:
        if target.name == SENTER:
            return local_transport(self.pipeline.services.models.llm, self.plan.turn)
        is_moved = not target.is_translated and self.plan.course.is_new_to(target.name)
        return accommodating(self.client.send) if is_moved else self.client.send

    async def _own(self) -> Json | None:
        request = self.plan.targeting.request
        return (
            request.turn.body if request.turn else await aside(self.inbound, lambda: request.body)
        )


async def text_of(reply: UpstreamReply) -> str:
    return (await reply.whole() or b"")[:20_000].decode(errors="replace")
