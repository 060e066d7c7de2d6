"""Running the proxy's own tools between calls, so that the client sees one ordinary reply."""

from collections.abc import AsyncIterator
from dataclasses import replace

from senter_proxy.handoff import lessons, tools
from senter_proxy.handoff.memory.sharing import withheld_from
from senter_proxy.handoff.shortening.inputs import prompt_limit
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.server.chat.acceptance import Acceptance
from senter_proxy.server.chat.sender import Replaced, Sender
from senter_proxy.turn import Json, ToolCall
from senter_proxy.upstreams import windows
from senter_proxy.upstreams.profiles import Refused
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.wire.coding import Unreadable, parse_object
from senter_proxy.wire.framing import Frame

MOST_ROUNDS, MOST_FOR_AN_AGENT = 3, 10
BUSY = (429, 503, 529)


class ToolRounds:
    def __init__(self, sender: Sender, acceptance: Acceptance, notebook: Notebook) -> None:
        self._sender, self._acceptance, self._notebook = sender, acceptance, notebook
        self._sent, self._rounds = sender.last.outgoing, 0
        self._ours = self._sent.tool_names
        assert self._sent.forecast
        self._filter = self._sent.target.format.call_filter(self._ours)
        assert sender.plan.turn and self._sent.layout
        self._turn, self._ids = sender.plan.turn, list[str]()
        self._filter.sums_prompts = not self._sent.layout.masked
        most = sender.plan.settings.policy.notebook.memory_tokens
        self._memory_left = (
            most * self._sent.target.settings.memory - self._sent.forecast.bill.memory
        )

    async def whole(self, first: Json) -> Json:
        """The same object if none of our tools was called."""
        rounds = [first]
        while reply := await self._next_round(rounds[-1:]):
            try:
                rounds.append(parse_object(await reply.whole() or b""))
                self._filter.calls_in(rounds[-1:])
            except Unreadable:
                raise Replaced(reply) from None
        return self._filter.one_reply(rounds) if self._rounds else self._filter.as_shown(first)

    async def streamed(self, reply: UpstreamReply) -> AsyncIterator[Frame]:
        shown = self._filter
        while True:
            async for frame in reply.frames():
                for each in shown.passing(frame):
                    yield each
                if shown.ended and shown.altered:
                    break
            if not shown.altered:
                return
            if (following := await self._next_round(shown.chunks)) is None:
                break
            if not (reply := following).is_stream:
                raise Unreadable
            shown.begin_round()
        for each in shown.ending():
            yield each

    async def _next_round(self, chunks: list[Json]) -> UpstreamReply | None:
        """Run our calls in the latest reply. None when the upstream need not be asked again."""
        calls = self._filter.calls_in(chunks)
        ours = [call for call in calls if call.name in self._ours]
        if not ours or self._sender.last.outgoing is self._sender.plan.original:
            self._note_stored(chunks, [])
            return None
        self._rounds += 1
        memory_before = self._memory_left
        added = await self._run(ours, chunks)
        self._note_stored(chunks, added[-len(ours) :] if len(ours) < len(calls) else [])
        if len(ours) < len(calls):
            return None  # the client has calls to answer, and will send the next request itself
        if self._rounds > (MOST_FOR_AN_AGENT if self._turn.tool_names else MOST_ROUNDS):
            return await self._original("too-many-tool-rounds")
        is_last = self._rounds == MOST_ROUNDS and not self._turn.tool_names  # theirs stay allowed
        fields = self._filter.no_more_calls if is_last else {}
        self._sent = self._sent.followed_by(added, memory_before - self._memory_left, fields)
        reply = await self._sender.send(self._sent)
        complaint = await self._acceptance.complaint(reply)
        if reply.status == 200 and complaint is None:
            return reply
        if reply.status in BUSY:  # the client will try again, and the cache is still warm then
            raise Replaced(reply)
        original = await self._original("tool-round-refused")
        is_about_tools = complaint and not windows.is_overflow(complaint)
        if is_about_tools and lessons.blamed_for(complaint or "", self._sent) is Refused.TOOLS:
            self._sent.target.profile.learn_refusal(Refused.TOOLS, self._sender.inbound.received_at)
        return original

    def _note_stored(self, chunks: list[Json], awaited: list[Json]) -> None:
        is_stored = self._rounds and self._sent.target.format.is_stored(self._turn.body)
        if is_stored and (reply_id := self._filter.id_in(chunks)):
            self._ids.append(reply_id)
            self._sender.repairs.note_rounds(self._sender.inbound, self._ids, awaited)

    async def _original(self, because: str) -> UpstreamReply:
        reply = await self._sender.send_original(because)
        if reply.status != 200:
            raise Replaced(reply)
        return reply

    async def _run(self, calls: list[ToolCall], chunks: list[Json]) -> list[Json]:
        """The round as the upstream is to see it: its message with these calls, and the results."""
        history, layout = self._sender.plan.history, self._sent.layout
        assert history and layout
        withheld = withheld_from(self._sent.target.name, self._sender.plan.settings.policy)
        context = tools.ToolContext(self._notebook, history, layout, self._memory_left, withheld)
        assert self._sent.forecast
        clean, sent, stored = await tools.cleaner(context), [], []
        limit = prompt_limit(self._turn, self._sent.target)
        used = self._sent.forecast.bill.sent.tokens
        for call in calls:
            context = replace(context, memory_left=self._memory_left, room=limit and limit - used)
            result = await tools.run(call, context)
            used += layout.counter.count(result.text)
            self._memory_left -= result.memory_tokens
            self._sender.delivery.saved_facts += [result.fact] if result.fact else []
            self._sender.delivery.sources += result.sources
            sent.append((call, result.text if result.stored_as else clean(result.text)))
            stored.append((call, result.stored_as or sent[-1][1]))
        self._sender.delivery.hidden += self._filter.round_of(chunks, stored, clean).stored
        return self._filter.round_of(chunks, sent, clean).sent
