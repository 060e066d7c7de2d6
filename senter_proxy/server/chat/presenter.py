"""Giving the client an upstream's reply: as it came, or with a decision made readable."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial

from aiohttp import web

from senter_proxy.failure import HttpError
from senter_proxy.handoff import decision_reply
from senter_proxy.policy.patterns import any_found
from senter_proxy.server.chat.delivery import CLOSING_S
from senter_proxy.server.chat.sender import Sender
from senter_proxy.server.relay import decision_headers, pass_on
from senter_proxy.turn import Reply
from senter_proxy.upstreams.client import UpstreamReply
from senter_proxy.wire.recounting import Recounter


@dataclass
class Presenter:
    sender: Sender

    async def pass_on(self, reply: UpstreamReply) -> web.StreamResponse:
        sender, delivery = self.sender, self.sender.delivery
        delivery.status = reply.status
        is_plain = reply.status == 200 and "Content-Encoding" not in reply.headers
        recounter = self.recounter(reply.is_stream) if is_plain else None
        # SDKs stop at the last event, and may send their next request before the upstream closes.
        ending = partial(delivery.end, CLOSING_S)
        headers = decision_headers(sender.plan.decision)
        return await pass_on(sender.request, reply, headers, ending, recounter)

    def recounter(self, streamed: bool) -> Recounter | None:
        """For a client that gauges its context by our usage, which a cut history understates."""
        plan, sent = self.sender.plan, self.sender.delivery.calls[-1].outgoing
        if not (plan.turn and sent.forecast and sent.layout):
            return None
        counts_context = plan.settings.rules.clients.counts_context
        if not (sent.layout.cut or sent.is_tool_round):
            return None
        if not any_found(counts_context, plan.turn.instructions[:300]):
            return None
        size = round(sent.forecast.bill.original * sent.target.profile.tokens_per_ours)
        return Recounter(sent.target.format, size, streamed)

    async def show_decision(
        self, source: UpstreamReply, answer: Reply
    ) -> web.StreamResponse | None:
        """None if the reply is prose, and needs no change."""
        if answer.finish_reason is None:
            raise HttpError(502, "upstream_broke_off", "The upstream broke off its reply.")
        if answer.finish_reason == "content_filter":
            return None
        cut_off = answer.finish_reason == "length"
        shown = await asyncio.to_thread(decision_reply.readable, answer.text, cut_off)
        if shown is None and self.sender.plan.outgoing.headers:
            return None  # an agent has run its tools, and must not be asked to again
        if shown is None:
            return await self.pass_on(await self.sender.send_original("unusable-reply"))
        if shown.text == answer.text:
            return None
        self.sender.delivery.shown = shown
        return self.respond_with(source, replace(answer, text=shown.text))

    def respond_with(self, source: UpstreamReply, answer: Reply) -> web.Response:
        """The upstream's id, usage and headers, around other content."""
        plan = self.sender.plan
        assert plan.turn
        self.sender.delivery.reply = answer
        writer = plan.outgoing.target.format.writer(plan.turn, answer)
        headers, body = source.headers_for_another_body(), writer.whole(answer)
        headers.update(decision_headers(plan.decision))
        if recounter := self.recounter(plan.turn.stream):
            body = recounter.feed(body) + recounter.rest()
        return web.Response(body=body, content_type=writer.content_type, headers=headers)
