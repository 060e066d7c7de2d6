"""Showing a decision reply as Markdown, inside the upstream's own reply or stream."""

import asyncio
import time
from collections.abc import AsyncIterator

from senter_proxy.handoff import decision_reply
from senter_proxy.handoff.decision_reply import Shown
from senter_proxy.handoff.decision_stream import DecisionStream
from senter_proxy.server.chat.sender import Replaced, Sender
from senter_proxy.turn import Json, Reply
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable, parse_object, serialise
from senter_proxy.wire.framing import Frame
from senter_proxy.wire.retexting import Retexter

QUIET_S = 0.5  # while events are held back, the client hears a keep-alive this often


class Decisions:
    def __init__(self, sender: Sender) -> None:
        assert sender.plan.turn
        self._sender, self._turn = sender, sender.plan.turn
        self._wire = sender.plan.outgoing.target.format

    async def whole(self, body: Json) -> Json:
        answer = self._wire.read_reply(serialise(body), streamed=False)
        shown = await self._shown(answer, may_replace=True)
        return self._wire.with_text(body, shown.text, self._turn) if shown else body

    async def streamed(self, frames: AsyncIterator[Frame]) -> AsyncIterator[Frame]:
        """Only keep-alives are given until there is text, so that it can still be replaced."""
        retexter, text, heard = self._wire.retexter(self._turn), DecisionStream(), time.monotonic()
        held: list[Frame] = []
        async for frame in frames:
            if frame.data is None or not frame.data.strip():
                yield frame
                continue
            held.append(frame)
            more = text.advance(piece) if (piece := self._text_in(frame, retexter)) else ""
            given = list(map(self._wire.framing.frame, retexter.saying(more))) if more else []
            if not given and time.monotonic() - heard >= QUIET_S:
                given = [self._wire.framing.keep_alive]
            for each in given:
                yield each
                heard = time.monotonic()
            if self._wire.has_ended(frame.raw):
                break
        for each in await self._ending(held, retexter, text):
            yield each

    async def _ending(
        self, held: list[Frame], retexter: Retexter, text: DecisionStream
    ) -> list[Frame]:
        try:
            answer = self._wire.read_reply(b"".join(each.raw for each in held), streamed=True)
        except Unreadable:  # it ends in an error, which the client must hear
            rest = ""
        else:
            shown = await self._shown(answer, may_replace=not text.shown)
            if shown is None and not text.shown:
                return held
            is_prose = answer.text.startswith(text.shown) and not decision_reply.is_ours(
                answer.text
            )
            rest = text.rest(shown or Shown(answer.text if is_prose else text.shown))
        events = [*retexter.saying(rest), *retexter.ending(text.shown)]
        return [
            *map(self._wire.framing.frame, events),
            *(each for each in held if each.data == "[DONE]"),
        ]

    @staticmethod
    def _text_in(frame: Frame, retexter: Retexter) -> str:
        try:
            return "" if frame.data == "[DONE]" else retexter.take(parse_object(frame.data or ""))
        except OTHER_SHAPE:
            raise Unreadable from None

    async def _shown(self, answer: Reply, may_replace: bool) -> Shown | None:
        """None where the upstream's own text is to stand."""
        if answer.finish_reason == "content_filter":
            return None
        cut_off = answer.finish_reason == "length"
        shown = await asyncio.to_thread(decision_reply.readable, answer.text, cut_off)
        if answer.finish_reason is None:  # it may have been broken off, and will end as it came
            if shown is None:
                raise Unreadable
            return None if shown.text == answer.text else Shown(shown.text)
        sent = self._sender.last.outgoing
        # An agent has run its tools, and must not be asked to again.
        if shown is None and may_replace and sent.asks_decision and not sent.session:
            raise Replaced(await self._sender.send_original("unusable-reply"))
        if shown is None or shown.text == answer.text:
            return None
        self._sender.delivery.shown = shown
        return shown
