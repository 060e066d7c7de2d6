"""Preparing an escalation, serving its tools, and settling its account afterwards."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from senter_proxy.failure import Unavailable
from senter_proxy.handoff import document, tools
from senter_proxy.handoff.agent_session import AgentSessions
from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.cost.ledger import Ledgers, Note
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.memory.depth import Depth, depth_of
from senter_proxy.handoff.memory.retrieval import Memory
from senter_proxy.handoff.outgoing import Handoff
from senter_proxy.handoff.shortening import planner
from senter_proxy.handoff.shortening.cut_rules import LEAST_CHAT_CUT
from senter_proxy.handoff.shortening.inputs import Inputs
from senter_proxy.handoff.shortening.need import Need, asking_sentences
from senter_proxy.handoff.shortening.slicing import Slicer
from senter_proxy.language import statements
from senter_proxy.language.text import well_formed
from senter_proxy.models.roster import Models
from senter_proxy.notebook.content.facts import KINDS
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.policy.schema import Policy
from senter_proxy.turn import Reply, ToolCall, Turn
from senter_proxy.upstreams.profiles import Profile, Upstreams
from senter_proxy.wire.coding import Unreadable, parse_object

SEARCH_RESULT_TOKENS = 2000

T = TypeVar("T")


class Escalations:
    def __init__(self, notebook: Notebook, models: Models) -> None:
        self.ledgers = Ledgers(notebook)
        self.upstreams = Upstreams()
        self._sessions = AgentSessions()
        self._notebook, self._models = notebook, models

    def profile(self, policy: Policy, model: str) -> Profile:
        return self.upstreams.profile(policy.upstream.url, policy.upstream.model or model)

    async def untouched(
        self, turn: Turn, history: History, policy: Policy, shadow: bool, sent: bool
    ) -> Handoff:
        """The account for a request that goes as it came, or that is answered here."""
        profile = self.profile(policy, turn.model)
        layout = Layout(turn, self._models.tokens)
        is_large = len(turn.inbound.raw) > 200_000
        original = await asyncio.to_thread(lambda: layout.prompt) if is_large else layout.prompt
        account = Account(
            await self.ledgers.find(history, shadow),
            profile.price(policy, policy.upstream.model or turn.model),
            history.time,
            profile.cache_seconds(policy),
            original,
        )
        prompt = original if sent else None
        return Handoff(history, policy, account, account.after(prompt), account.bill(prompt))

    async def rewrite(
        self,
        turn: Turn,
        plain: Handoff,
        allowed: bool,
        wants_decision: bool,
        is_ordinary_chat: Callable[[], Awaitable[bool]],
    ) -> Handoff:
        policy, history, notebook = plain.policy, plain.history, self._notebook
        profile = self.profile(policy, turn.model)
        # What the upstream holds, or what we cannot read, cannot be rearranged.
        if not allowed or policy.handoff.when == "never" or turn.continues or turn.partial:
            return await self._in_session(turn, plain, Note())
        ledger, window = plain.account.ledger, profile.window(policy) or 10**9
        is_due = policy.handoff.when == "always" or policy.upstream.tools is True
        # Most of an agent's requests: a tool loop keeps the history that it began with.
        is_unchanged = not (is_due or ledger.checkpoint or ledger.notes)
        if turn.latest.role == "tool" and is_unchanged and plain.bill.original < window * 3 // 4:
            return plain
        place = await notebook.locate(history)
        note = await self._memory(turn, plain, place, wants_decision)
        if (note.memory or wants_decision) and not await is_ordinary_chat():
            note, wants_decision = Note(), False
        if profile.is_agent(policy, turn.model):
            return await self._in_session(turn, plain, note, wants_decision)
        may_cut = plain.bill.original > min(LEAST_CHAT_CUT, window // 2)
        if not (may_cut or is_due or wants_decision or note.memory or ledger.notes):
            return plain
        inputs = Inputs(
            turn=turn,
            history=history,
            policy=policy,
            profile=profile,
            account=plain.account,
            counter=self._models.tokens,
            place=place,
            memory=note,
            wants_decision=wants_decision,
        )
        only_a_note = not (may_cut or is_due or wants_decision)
        choice = await self._choose(inputs, only_a_note)
        return replace(
            plain,
            layout=None if choice.layout.is_original else choice.layout,
            ledger=choice.ledger,
            bill=choice.bill,
            asks_decision=choice.asks_decision,
        )

    async def _choose(self, inputs: Inputs, is_quick: bool) -> planner.Choice:
        course = (
            planner.course(None, inputs) if is_quick else await self._aside(planner.course, inputs)
        )
        if not course.room:
            return planner.booked(inputs, course)
        words, time = inputs.turn.words, inputs.history.time
        asks = not inputs.in_tool_loop and asking_sentences(words[:2000])
        query = await self._notebook.query(words, time) if asks else Query(words, time)
        return await self._aside(
            partial(planner.with_retrieved, chosen=course, query=query), inputs
        )

    async def _aside(self, work: Callable[[Connection | None, Inputs], T], inputs: Inputs) -> T:
        """In a thread, with the store if it knows this owner."""
        if inputs.place.owner_id is None:
            return await asyncio.to_thread(work, None, inputs)
        return await self._notebook.store.read(work, inputs)

    async def _in_session(
        self, turn: Turn, plain: Handoff, note: Note, wants_decision: bool = False
    ) -> Handoff:
        """Unchanged, unless the upstream is an agent with sessions."""
        is_agent = self.profile(plain.policy, turn.model).is_agent(plain.policy, turn.model)
        if not is_agent or turn.inbound.format != "chat" or turn.latest.role != "user":
            return plain
        own = note.memory | (document.DECISION_REQUEST if wants_decision else {})
        layout, place = (
            Layout(turn, self._models.tokens),
            await self._notebook.locate(plain.history),
        )
        return self._sessions.continued(layout, plain, place, note, own)

    def settle(self, turn: Turn, handoff: Handoff, reply: Reply | None, shadow: bool) -> None:
        """Keep the ledger of a request that was answered, and learn from what it really cost."""
        if session := handoff.headers and handoff.ledger.session:
            self._sessions.sent(session, handoff.ledger.session_holds)
        if reply is None:
            return
        self.ledgers.keep(handoff.history, shadow, handoff.ledger)
        if session:
            # Two conversations that open alike differ from the first reply on.
            self.ledgers.keep(
                handoff.history.followed_by(reply.as_message()), shadow, handoff.ledger
            )
            return  # an agent's usage is of all its inner calls, and teaches nothing
        usage = reply.usage
        bill, last = handoff.bill, handoff.account.ledger.time
        sent = (bill.original, bill.original_cached) if shadow else (bill.sent, bill.sent_cached)
        if usage and sent[0] and handoff.calls == 1:
            idle_s = last and handoff.history.time - last
            self.profile(handoff.policy, turn.model).learn_from_usage(usage, *sent, idle_s)

    async def run_tool(self, handoff: Handoff, call: ToolCall) -> str:
        try:
            arguments = parse_object(call.arguments)
        except Unreadable:
            arguments = {}
        name = "fact" if call.name == tools.REMEMBER else "query"
        text = arguments.get(name)
        if not isinstance(text, str) or not text.strip() or len(text) > statements.LONGEST_FACT:
            return f"Error: `{name}` must be text of 1 to {statements.LONGEST_FACT} characters."
        text = well_formed(text)
        try:
            if call.name == tools.SEARCH:
                return await self._search(handoff, text)
            if self._notebook.problem:
                raise Unavailable
        except Unavailable:
            return "Error: the notebook is unavailable."
        kind = arguments.get("kind")
        handoff.saved_facts.append(statements.taught(text, kind if kind in KINDS else None))
        return "Saved."

    async def _search(self, handoff: Handoff, text: str) -> str:
        notebook, history, layout = self._notebook, handoff.history, handoff.layout
        assert layout is not None
        place, query = await notebook.locate(history), await notebook.query(text, history.time)
        own = await notebook.store.read(
            lambda db: Slicer(db, place, history, layout.counter).retrieved(
                layout, query, Need.SEARCH, SEARCH_RESULT_TOKENS
            )
        )
        budget = handoff.policy.notebook.memory_tokens - handoff.bill.memory
        memory = Memory(notebook, place, history, layout.counter, "".join(layout.documents), budget)
        note = await memory.recollect(text, Depth.PAST)
        fields = document.merged(note.memory, own)
        handoff.bill = replace(handoff.bill, memory=handoff.bill.memory + note.memory_tokens)
        return document.render(fields) if fields else "Nothing found."

    async def _memory(self, turn: Turn, plain: Handoff, place: Place, is_advice: bool) -> Note:
        notes, policy = plain.account.ledger.notes, plain.policy
        is_new_question = turn.latest.role == "user" and len(turn.spoken) - 1 not in notes
        if not is_new_question or turn.demand or not turn.words:
            return Note()
        has_tools = bool(turn.tool_names)
        budget = min(policy.notebook.memory_tokens, policy.handoff.max_tokens // 4)
        budget -= sum(note.memory_tokens for note in notes.values())
        sent = str([note.memory for note in notes.values()])
        memory = Memory(self._notebook, place, plain.history, self._models.tokens, sent, budget)
        try:
            depth = depth_of(turn.words, has_tools, is_advice)
            return await memory.recollect(turn.words, depth, has_tools)
        except Unavailable:
            return Note()
