"""Preparing an escalation: which memory it gains, and how much of its history is sent."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from senter_proxy.failure import Unavailable
from senter_proxy.handoff import document, tools
from senter_proxy.handoff.cost.ledger import Note
from senter_proxy.handoff.escalation import Escalation
from senter_proxy.handoff.hermes_session import HermesSessions
from senter_proxy.handoff.memory.depth import depth_of
from senter_proxy.handoff.memory.retrieval import Memory
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.handoff.shortening import planner
from senter_proxy.handoff.shortening.cut_rules import LEAST_CHAT_CUT
from senter_proxy.handoff.shortening.inputs import Inputs
from senter_proxy.handoff.shortening.need import asking_sentences
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.notebook.search.ranking import Query

T = TypeVar("T")


class Preparer:
    def __init__(self, notebook: Notebook) -> None:
        self.sessions = HermesSessions()
        self._notebook = notebook

    async def prepare(
        self,
        escalation: Escalation,
        may_rewrite: bool,
        wants_decision: bool,
        is_ordinary_chat: Callable[[], Awaitable[bool]],
    ) -> Outgoing:
        turn, policy, target = escalation.turn, escalation.policy, escalation.target
        # What the upstream holds, or what we cannot read, cannot be rearranged.
        is_fixed = turn.continues or turn.partial or policy.handoff.when == "never"
        if is_fixed or not may_rewrite:
            return await self._in_session(escalation, Note(), wants_decision=False)
        ledger, size = escalation.account.ledger, escalation.account.original.tokens
        window = target.window or 10**9
        is_due = policy.handoff.when == "always" or target.settings.tools is True
        # Most of an agent's requests: a tool loop keeps the history that it began with.
        is_unchanged = not (is_due or ledger.checkpoint or ledger.notes)
        if turn.latest.role == "tool" and is_unchanged and size < window * 3 // 4:
            return escalation.untouched()
        place = await self._notebook.locate(escalation.history)
        note = await self._memory(escalation, place, is_advice=wants_decision)
        if (note.memory or wants_decision) and not await is_ordinary_chat():
            note, wants_decision = Note(), False
        if target.is_hermes_agent:
            return await self._in_session(escalation, note, wants_decision)
        needs_planning = size > min(LEAST_CHAT_CUT, window // 2) or is_due or wants_decision
        if not (needs_planning or note.memory or ledger.notes):
            return escalation.untouched()
        inputs = Inputs(
            as_sent=escalation.as_sent,
            history=escalation.history,
            policy=policy,
            target=target,
            account=escalation.account,
            place=place,
            memory=note,
            wants_decision=wants_decision,
            tools=partial(tools.offered, turn, target),
        )
        choice = await self._choose(inputs, is_quick=not needs_planning)
        return Outgoing(target).laid_out(choice.layout, choice.forecast, choice.asks_decision)

    async def _choose(self, inputs: Inputs, is_quick: bool) -> planner.Choice:
        course = (
            planner.course(None, inputs) if is_quick else await self._aside(planner.course, inputs)
        )
        if not course.room:
            return planner.booked(inputs, course)
        words, time = inputs.turn.words, inputs.history.time
        asks = not inputs.in_tool_loop and asking_sentences(words[:2000])
        query = await self._notebook.query(words, time) if asks else Query(words, time)
        retrieving = partial(planner.with_retrieved, chosen=course, query=query)
        return await self._aside(retrieving, inputs)

    async def _aside(self, work: Callable[[Connection | None, Inputs], T], inputs: Inputs) -> T:
        """In a thread, with the store if it knows this owner."""
        if inputs.place.owner_id is None:
            return await asyncio.to_thread(work, None, inputs)
        return await self._notebook.store.read(work, inputs)

    async def _in_session(
        self, escalation: Escalation, note: Note, wants_decision: bool
    ) -> Outgoing:
        """Unchanged, unless the upstream is Hermes Agent."""
        target, is_question = escalation.target, escalation.turn.latest.role == "user"
        if not (target.is_hermes_agent and target.format.has_sessions and is_question):
            return escalation.untouched()
        own = note.memory | (document.DECISION_REQUEST if wants_decision else {})
        place = await self._notebook.locate(escalation.history)
        return self.sessions.continued(escalation, place, note, own)

    async def _memory(self, escalation: Escalation, place: Place, is_advice: bool) -> Note:
        turn, notes, policy = escalation.turn, escalation.account.ledger.notes, escalation.policy
        is_new_question = turn.latest.role == "user" and len(turn.spoken) - 1 not in notes
        if not is_new_question or turn.demand or not turn.words:
            return Note()
        has_tools, counter = bool(turn.tool_names), escalation.as_sent.counter
        budget = min(policy.notebook.memory_tokens, policy.handoff.max_tokens // 4)
        budget -= sum(note.memory_tokens for note in notes.values())
        sent = str([note.memory for note in notes.values()])
        memory = Memory(self._notebook, place, escalation.history, counter, sent, budget)
        try:
            depth = depth_of(turn.words, has_tools, is_advice)
            return await memory.recollect(turn.words, depth, has_tools)
        except Unavailable:
            return Note()
