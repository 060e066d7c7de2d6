"""Carrying a request to another upstream than it was written for, in the same format.

It goes as it is, unless that upstream refuses something of its predecessor's, such as a call's id.
"""

import asyncio
import contextlib
from dataclasses import replace

from senter_proxy.upstreams.adapting import LONGEST_REFUSAL, PRECEDENTS, REFUSED, Adapted
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.translating import MISSHAPEN, inflated, once
from senter_proxy.upstreams.transport import Arriving, Asked, Transport
from senter_proxy.wire.coding import parse_request
from senter_proxy.wire.credentials import caller_of


def accommodating(inner: Transport) -> Transport:
    async def send(asked: Asked, target: Target) -> Arriving:
        request = _Request(asked, target)
        if (caller_of(asked.headers), target.url) in PRECEDENTS.fussy:
            await asyncio.to_thread(request.adapt, None)
        while (arriving := await inner(request.asked, target)).status in REFUSED:
            reply = UpstreamReply(arriving, target.speaks)
            with contextlib.closing(reply):
                refusal = (await reply.whole() or b"")[:LONGEST_REFUSAL].decode(errors="replace")
                as_it_came = await reply.peek()
            if not await asyncio.to_thread(request.adapt, refusal):
                return replace(arriving, read=once(as_it_came))
        if request.adapted and arriving.status == 200:
            request.adapted.accepted()
        return replace(arriving, left_out=tuple(request.left_out))

    return send


class _Request:
    def __init__(self, asked: Asked, target: Target) -> None:
        self.asked, self.left_out, self._target = asked, list[str](), target
        self.adapted: Adapted | None = None

    def adapt(self, refusal: str | None) -> bool:
        """To that refusal, or else to earlier ones. Returns whether it has changed."""
        with contextlib.suppress(*MISSHAPEN):
            before = self.adapted.body if self.adapted else parse_request(inflated(self.asked))
            caller = caller_of(self.asked.headers)
            adapted = self.adapted or Adapted(
                before, self.left_out, self._target, caller, PRECEDENTS, len(self.asked.raw)
            )
            self.adapted = adapted
            if refusal:
                adapted.concedes(refusal)
            if adapted.body != before:
                self.asked = self.asked.with_json(adapted.body)
                self.asked.headers.update(adapted.headers)
                return True
        return False
