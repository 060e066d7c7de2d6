"""Sending one outgoing request, with the repairs that it needs, and keeping note of each call."""

import contextlib
from dataclasses import dataclass
from functools import cached_property

from aiohttp import web

from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.pipeline.plan import Plan
from senter_proxy.server.chat.delivery import Call, Delivery
from senter_proxy.turn import Inbound, Json
from senter_proxy.upstreams.client import UpstreamClient, UpstreamReply
from senter_proxy.upstreams.repairs import Repairs, repaired_or_refused
from senter_proxy.wire.coding import Unreadable, serialise
from senter_proxy.wire.formats import read_body

REFUSED = (400, 413, 422)


@dataclass
class Sender:
    request: web.Request
    inbound: Inbound
    plan: Plan
    client: UpstreamClient
    repairs: Repairs
    delivery: Delivery
    open_replies: contextlib.ExitStack

    async def send(self, outgoing: Outgoing, because: str | None = None) -> UpstreamReply:
        target, body = outgoing.target, self._body_of(outgoing)
        reply = await self._call(outgoing, body, because)
        if reply.status not in REFUSED or not (readable := body or self._own):
            return reply
        repaired = self.repairs.called_for(await complaint_in(reply), target, readable)
        if repaired is None:
            return reply
        reply = await self._call(outgoing, repaired, because)
        if reply.status not in REFUSED:
            self.repairs.worked(target, readable)
        return reply

    async def send_original(self, because: str) -> UpstreamReply:
        return await self.send(self.plan.original, because)

    def _body_of(self, outgoing: Outgoing) -> Json | None:
        """None for the client's own bytes."""
        body = outgoing.body or repaired_or_refused(self.inbound, self.plan.settings)
        if outgoing.target.renames and (readable := body or self._own):
            body = outgoing.rewritten(readable) or body
        if self.repairs.any_known and (readable := body or self._own):
            body = self.repairs.known(outgoing.target, readable) or body
        return body

    async def _call(
        self, outgoing: Outgoing, body: Json | None, because: str | None
    ) -> UpstreamReply:
        self.delivery.calls.append(call := Call(outgoing, because))
        call.reply = await self.client.send(
            self.request,
            outgoing.target,
            serialise(body) if body else self.inbound.raw,
            rewritten=body is not None,
            uncompressed=outgoing.layout is not None,  # its reply may have to be rebuilt
            added=outgoing.headers,
            is_read=self.delivery.is_read,
        )
        self.open_replies.callback(call.reply.close)
        return call.reply

    @cached_property
    def _own(self) -> Json | None:
        if self.plan.turn:
            return self.plan.turn.body
        try:
            return read_body(self.inbound, self.plan.settings)
        except Unreadable:
            return None


async def complaint_in(reply: UpstreamReply) -> str:
    return (await reply.whole() or b"")[:20_000].decode(errors="replace")
