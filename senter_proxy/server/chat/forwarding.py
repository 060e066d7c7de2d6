"""Sending a chat request upstream, and trying again only where a refusal was our own doing."""

import asyncio
import contextlib
from dataclasses import dataclass, replace

from aiohttp import web

from senter_proxy.handoff import agent_session, decision_reply
from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.pipeline.plan import Plan
from senter_proxy.policy.patterns import any_found
from senter_proxy.server.chat.delivery import Delivery, decision_headers
from senter_proxy.server.chat.tool_rounds import ToolRounds
from senter_proxy.server.relay import Relay, RelayError, UpstreamReply, pass_on
from senter_proxy.server.routes.own_responses import repaired_or_refused
from senter_proxy.turn import Inbound, Json, Reply
from senter_proxy.upstreams.profiles import Profile
from senter_proxy.wire.chat.chat_request import with_reasoning_repaired
from senter_proxy.wire.coding import Unreadable, serialise
from senter_proxy.wire.formats import read_body
from senter_proxy.wire.recounting import Recounter

REFUSED = (400, 413, 422)
# llama-server reports a chat template's or a tool's refusal as its own failure.
_REFUSED_IN_A_500 = ("tools param", "jinja", "template", "roles must", "context size")


@dataclass
class Forwarding:
    request: web.Request
    inbound: Inbound
    plan: Plan
    relay: Relay
    pipeline: Pipeline
    delivery: Delivery
    acting: bool

    async def run(self) -> web.StreamResponse:
        async with contextlib.AsyncExitStack() as self._open:
            reply = await self._first_accepted()
            handoff = self.plan.handoff
            self.delivery.status = reply.status
            if self.plan.turn and agent_session.HEADER in reply.headers:
                self._profile.named_a_session = True
            if handoff and handoff.layout and reply.status == 200:
                if handoff.tool_names:
                    return await ToolRounds(self).run(reply)
                if handoff.asks_decision:
                    return await self._show_decision(reply)
            return await self.pass_on(reply)

    async def pass_on(self, reply: UpstreamReply) -> web.StreamResponse:
        self.delivery.status = reply.status
        headers = decision_headers(self.plan.decision)
        is_plain = reply.status == 200 and "Content-Encoding" not in reply.headers
        recounter = self.recounter(reply.is_stream) if is_plain else None
        tap = self.delivery.watch(reply) if self.delivery.is_read else None
        return await pass_on(self.request, reply, headers, tap, recounter)

    def recounter(self, streamed: bool) -> Recounter | None:
        """For a client that gauges its context by our usage, which a cut history understates."""
        turn, handoff = self.plan.turn, self.plan.handoff
        if not (turn and handoff and handoff.layout and (handoff.layout.cut or handoff.calls > 1)):
            return None
        if not any_found(self.plan.settings.rules.clients.counts_context, turn.instructions[:300]):
            return None
        size = round(handoff.bill.original * self._profile.tokens_per_ours)
        return Recounter(self.delivery.wire, size, streamed)

    async def send_original(self, because: str, billed: bool) -> UpstreamReply:
        assert self.plan.handoff
        self.plan.handoff.give_up(billed)
        self.delivery.fallback = because
        return await self.send(None)

    async def send(self, body: Json | None) -> UpstreamReply:
        """None is the client's own request, as its bytes unless something in it must change."""
        reply = await self._send(body)
        is_refused = reply.status in REFUSED and self.inbound.format == "chat"
        if not is_refused or "reasoning_content" not in await _complaint(reply):
            return reply
        readable = body or self._original()
        if not readable or self._profile.needs_reasoning or not with_reasoning_repaired(readable):
            return reply
        self._profile.needs_reasoning = True
        repaired = await self._send(body)
        self._profile.needs_reasoning = repaired.status not in REFUSED
        return repaired

    async def _send(self, body: Json | None) -> UpstreamReply:
        upstream, handoff = self.plan.settings.policy.upstream, self.plan.handoff
        if body is None:
            body = repaired_or_refused(self.inbound, self.plan.settings)
            acts = self.acting and self.inbound.headers.get("x-senter-route") != "pass"
            if upstream.model and acts and (readable := body or self._original()):
                body = readable | {"model": upstream.model}
        if self._may_need_reasoning() and (readable := body or self._original()):
            body = with_reasoning_repaired(readable) or body
        reply = await self.relay.send(
            self.request,
            upstream,
            serialise(body) if body else self.inbound.raw,
            rewritten=body is not None,
            uncompressed=bool(handoff and handoff.tool_names) or self.recounter(False) is not None,
            added=handoff.headers if handoff else None,
        )
        self._open.callback(reply.close)
        return reply

    async def _first_accepted(self) -> UpstreamReply:
        handoff = self.plan.handoff
        reply = await self.send(self.plan.rewritten())
        gating = self.plan.gating
        if gating and "model" in gating.changes and reply.status in (403, 404):
            return await self.send_original("cheaper-model-refused", billed=False)
        if not handoff or reply.status not in (*REFUSED, 500):
            return reply
        complaint = await _complaint(reply)
        was_refused = any(each in complaint.lower() for each in _REFUSED_IN_A_500)
        if reply.status == 500 and (handoff.headers or not was_refused):
            return reply
        if self._profile.learn_from_refusal(complaint, handoff.bill.sent):
            shorter = await self.pipeline.plan(self.inbound, self.plan.settings, dry=True)
            if (
                shorter.handoff
                and shorter.handoff.layout
                and shorter.handoff.bill.sent < handoff.bill.sent
            ):
                handoff.become(shorter.handoff)
                return await self.send(self.plan.rewritten())
        if handoff.layout is None and not (gating and gating.acts):
            return reply
        had_tools = bool(handoff.tool_names)
        original = await self.send_original("rewrite-refused", billed=False)
        if (
            had_tools
            and original.status == 200
            and ("tool" in complaint or "function" in complaint)
        ):
            self._profile.refuses_tools = True
        return original

    async def _show_decision(self, reply: UpstreamReply) -> web.StreamResponse:
        try:
            answer = self.delivery.wire.read_reply(await reply.whole() or b"", reply.is_stream)
        except Unreadable:
            return await self.pass_on(reply)
        shown = await self.show_decision(reply, answer)
        return await self.pass_on(reply) if shown is None else shown

    async def show_decision(
        self, source: UpstreamReply, answer: Reply
    ) -> web.StreamResponse | None:
        """None if the reply is prose, and needs no change."""
        assert self.plan.turn
        if answer.finish_reason is None:
            raise RelayError(502, "upstream_broke_off", "The upstream broke off its reply.")
        if answer.finish_reason == "content_filter":
            return None
        cut_off = answer.finish_reason == "length"
        shown = await asyncio.to_thread(decision_reply.readable, answer.text, cut_off)
        if shown is None and self.plan.handoff and self.plan.handoff.headers:
            return None  # an agent has run its tools, and must not be asked to again
        if shown is None:
            self.delivery.wasted_output = self.pipeline.services.models.tokens.count(answer.text)
            return await self.pass_on(await self.send_original("unusable-reply", billed=True))
        if shown.text == answer.text:
            return None
        self.delivery.shown = shown
        return self.respond_with(source, replace(answer, text=shown.text))

    def respond_with(self, source: UpstreamReply, answer: Reply) -> web.Response:
        """The upstream's id, usage and headers, around other content."""
        assert self.plan.turn
        self.delivery.reply = answer
        writer = self.delivery.wire.writer(self.plan.turn, answer)
        headers, body = source.headers_for_another_body(), writer.whole(answer)
        headers.update(decision_headers(self.plan.decision))
        if recounter := self.recounter(self.plan.turn.stream):
            body = recounter.feed(body) + recounter.rest()
        return web.Response(body=body, content_type=writer.content_type, headers=headers)

    def _may_need_reasoning(self) -> bool:
        return (
            self.inbound.format == "chat"
            and self.pipeline.services.escalations.upstreams.any_needs_reasoning
            and self._profile.needs_reasoning
        )

    @property
    def _profile(self) -> Profile:
        model = (
            self.plan.turn.model if self.plan.turn else str((self._original() or {}).get("model"))
        )
        return self.pipeline.services.escalations.profile(self.plan.settings.policy, model)

    def _original(self) -> Json | None:
        if self.plan.turn:
            return self.plan.turn.body
        try:
            return read_body(self.inbound, self.plan.settings)
        except Unreadable:
            return None


async def _complaint(reply: UpstreamReply) -> str:
    return (await reply.whole() or b"")[:20_000].decode(errors="replace")
