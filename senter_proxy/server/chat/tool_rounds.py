"""Running the proxy's own tools between calls, so that the client sees one ordinary reply."""

from dataclasses import replace

from aiohttp import web

from senter_proxy.failure import HttpError
from senter_proxy.handoff import tools
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.server.chat.delivery import CLOSING_S
from senter_proxy.server.chat.presenter import Presenter
from senter_proxy.server.chat.sender import Sender
from senter_proxy.server.relay import break_off, decision_headers
from senter_proxy.turn import Json, Reply, ToolCall
from senter_proxy.upstreams.client import UpstreamReply
from senter_proxy.wire import sse
from senter_proxy.wire.chat.chat_reply import Writer, assemble, message_of, read_reply, summed
from senter_proxy.wire.chat.tool_filter import ToolFilter
from senter_proxy.wire.coding import Unreadable

MOST_ROUNDS = 3


class ToolRounds:
    def __init__(
        self, sender: Sender, presenter: Presenter, notebook: Notebook, sent: Outgoing
    ) -> None:
        plan = sender.plan
        assert plan.turn and sent.forecast
        self._sender, self._presenter, self._notebook = sender, presenter, notebook
        self._turn, self._sent, self._ours = plan.turn, sent, sent.tool_names
        self._memory_left = plan.settings.policy.notebook.memory_tokens - sent.forecast.bill.memory
        self._rounds: list[Reply] = []
        self._stream: web.StreamResponse | None = None

    async def run(self, reply: UpstreamReply) -> web.StreamResponse:
        # A decision is rendered whole, so it cannot be streamed as it comes.
        if not reply.is_stream or self._sent.asks_decision:
            return await self._run_whole(reply)
        self._stream = web.StreamResponse(headers=reply.headers_for_another_body())
        self._stream.content_type = "text/event-stream"
        self._stream.headers.update(decision_headers(self._sender.plan.decision))
        try:
            await self._stream.prepare(self._sender.request)
            await self._run_streamed(reply, self._stream)
        except (HttpError, Unreadable, ConnectionError):
            break_off(self._sender.request)
        return self._stream

    async def _run_whole(self, reply: UpstreamReply) -> web.StreamResponse:
        while True:
            try:
                self._rounds.append(read_reply(await reply.whole() or b"", reply.is_stream))
            except Unreadable:
                return await self._presenter.pass_on(reply)
            following = await self._next_round()
            if following is None:
                break
            if (reply := following).status != 200:
                return await self._presenter.pass_on(reply)
        answer = self._answer()
        if (
            self._sent.asks_decision
            and (shown := await self._presenter.show_decision(reply, answer)) is not None
        ):
            return shown
        if answer == self._rounds[0] or answer.finish_reason is None:
            return await self._presenter.pass_on(reply)
        return self._presenter.respond_with(reply, answer)

    async def _run_streamed(self, reply: UpstreamReply, stream: web.StreamResponse) -> None:
        shown = ToolFilter(self._ours)
        while True:
            events = sse.EventReader()
            async for received in reply.chunks():
                passing = b"".join(map(shown.passing, events.feed(received)))
                if shown.ended and not shown.altered:
                    self._conclude([assemble(shown.chunks, ended=True)])
                # A comment keeps the connection alive while calls of ours are withheld.
                await stream.write(self._recounted(passing) or b":\n\n" * received.startswith(b":"))
            self._rounds.append(assemble(shown.chunks, shown.ended))
            if not shown.altered:
                self._conclude(self._rounds)
                return
            if self._rounds[-1].finish_reason is None:
                raise Unreadable
            following = await self._next_round()
            if following is None:
                break
            if (reply := following).status != 200 or not reply.is_stream:
                raise Unreadable
            shown.begin_round()
        answer = self._conclude(self._rounds)
        await stream.write(self._recounted(Writer(self._turn, answer).ending(answer)))

    def _recounted(self, events: bytes) -> bytes:
        recounter = self._presenter.recounter(streamed=True) if b"usage" in events else None
        return recounter.feed(events) if recounter else events

    def _conclude(self, rounds: list[Reply]) -> Reply:
        delivery = self._sender.delivery
        delivery.reply = answer = self._answer(rounds)
        delivery.end(CLOSING_S)
        return answer

    async def _next_round(self) -> UpstreamReply | None:
        """Run our calls in the latest reply. None when the upstream need not be asked again."""
        latest = self._rounds[-1]
        calls = self._calls_of_ours(latest)
        if not calls or self._sender.delivery.calls[-1].because:
            return None
        memory_before = self._memory_left
        results = [await self._result_of(call) for call in calls]
        if len(calls) < len(latest.tool_calls):
            return None  # the client has calls to answer, and will send the next request itself
        if len(self._rounds) > MOST_ROUNDS:
            return await self._sender.send_original("too-many-tool-rounds")
        added = [message_of(replace(latest, tool_calls=tuple(calls))), *results]
        fields = {"tool_choice": "none"} if len(self._rounds) == MOST_ROUNDS else {}
        self._sent = self._sent.followed_by(added, memory_before - self._memory_left, fields)
        reply = await self._sender.send(self._sent)
        if reply.status == 200:
            return reply
        return await self._sender.send_original("tool-round-refused")

    async def _result_of(self, call: ToolCall) -> Json:
        history, layout = self._sender.plan.history, self._sent.layout
        assert history and layout
        context = tools.ToolContext(self._notebook, history, layout, self._memory_left)
        result = await tools.run(call, context)
        self._memory_left -= result.memory_tokens
        if result.fact:
            self._sender.delivery.saved_facts.append(result.fact)
        return {"role": "tool", "tool_call_id": call.id, "content": result.text}

    def _calls_of_ours(self, reply: Reply) -> list[ToolCall]:
        return [call for call in reply.tool_calls if call.name in self._ours]

    def _answer(self, rounds: list[Reply] | None = None) -> Reply:
        rounds = rounds or self._rounds
        last = rounds[-1]
        theirs = tuple(call for call in last.tool_calls if call.name not in self._ours)
        only_ours = last.finish_reason == "tool_calls" and not theirs
        return replace(
            last,
            id=rounds[0].id,
            text="".join(each.text for each in rounds),
            reasoning="".join(each.reasoning for each in rounds),
            tool_calls=theirs,
            finish_reason="stop" if only_ours else last.finish_reason,
            usage=summed([each.usage for each in rounds if each.usage]) or None,
        )
