"""Preparing an escalation: which memory it gains, and how much of its history is sent."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from senter_proxy.failure import Unavailable
from senter_proxy.handoff import document, marking, masking
from senter_proxy.handoff.cost.ledger import Note
from senter_proxy.handoff.escalation import Escalation
from senter_proxy.handoff.hermes_session import HermesSessions
from senter_proxy.handoff.memory.depth import Depth, Wish, depth_of
from senter_proxy.handoff.memory.retrieval import Memory
from senter_proxy.handoff.memory.sharing import memory_budget, withheld_from
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.handoff.shortening import need, planner
from senter_proxy.handoff.shortening.cut_rules import LEAST_CHAT_CUT
from senter_proxy.handoff.shortening.inputs import Inputs, prompt_limit
from senter_proxy.handoff.shortening.need import Need
from senter_proxy.handoff.unseen import says_the_same, unseen
from senter_proxy.models.roster import Models
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.wire.large.aside import aside_to_decide, in_line_to_decide

# Of the cap on memory, however much earlier notes have used.
ASSURED_SHARE, ASSURED_IF_ASKED = 0.25, 0.5

T = TypeVar("T")


class Preparer:
    def __init__(self, notebook: Notebook, models: Models) -> None:
        self.sessions = HermesSessions()
        self._notebook, self._models = notebook, models

    async def prepare(
        self,
        escalation: Escalation,
        may_rewrite: bool,
        wants_decision: bool,
        is_ordinary_chat: Callable[[], Awaitable[bool]],
        wish: Wish,
    ) -> Outgoing:
        turn, policy, target = escalation.turn, escalation.policy, escalation.target
        # What the upstream holds, or what we cannot read, cannot be rearranged.
        is_fixed = turn.continues or turn.partial or not may_rewrite
        if policy.handoff.when == "never" or (is_fixed and target.is_hermes_agent):
            return await self._in_session(escalation, Note(), wants_decision=False)
        if is_fixed:
            return await aside_to_decide(turn, repeated, escalation)
        if _may_add(escalation) and not target.is_hermes_agent:
            escalation = await self._with_results_edited(escalation)
            escalation = await aside_to_decide(turn, marking.planned, escalation)
        outgoing = await self._laid_out(escalation, wants_decision, is_ordinary_chat, wish)
        return await aside_to_decide(turn, marking.applied, escalation, outgoing)

    async def _with_results_edited(self, escalation: Escalation) -> Escalation:
        turn = escalation.turn
        if not turn.tool_names:
            return escalation
        masked = await aside_to_decide(turn, masking.with_stubs, escalation)
        # A fetch's round is stored with the model's words, which none off the record may be.
        if masked and not (await self._notebook.locate(escalation.history)).is_off_record:
            escalation = masked
        return await aside_to_decide(turn, masking.with_pointers, escalation)

    async def _laid_out(
        self,
        escalation: Escalation,
        wants_decision: bool,
        is_ordinary_chat: Callable[[], Awaitable[bool]],
        wish: Wish,
    ) -> Outgoing:
        turn, policy, target = escalation.turn, escalation.policy, escalation.target
        ledger, may_add = escalation.ledger, _may_add(escalation)
        if turn.latest.role == "tool" and may_add and (same := await _as_before(escalation)):
            return same  # most of an agent's requests
        if turn.latest.role == "user" and escalation.account.original.tokens > LEAST_CHAT_CUT:
            need.expect(turn.words, self._models)
        place = await self._notebook.locate(escalation.history)
        wants_decision &= may_add
        note = await self._memory(escalation, place, wants_decision, wish) if may_add else Note()
        if (note.memory or wants_decision) and not await is_ordinary_chat():
            note, wants_decision = Note(), False
        escalation = escalation.with_ledger(sources=ledger.having_told(note.sources).sources)
        if target.is_hermes_agent:
            return await self._in_session(escalation, note, wants_decision)
        if ledger.has_sent and len(turn.spoken) == ledger.depth and turn.latest.role == "user":
            is_same = _is_same_note(escalation, note, wants_decision) or _went_bare(escalation)
            if is_same and (same := await _as_before(escalation)):
                return same
            escalation = _taken_back(escalation)
        inputs = Inputs(
            as_sent=escalation.as_sent,
            history=escalation.history,
            policy=policy,
            target=target,
            account=escalation.account,
            place=place,
            memory=note.memory,
            request=document.DECISION_REQUEST if wants_decision else {},
            # The notebook could not stand in for either.
            may_cut=may_add and not (place.is_off_record or turn.holds_rules),
            tools=escalation.tools if may_add or ledger.has_tools else lambda _: (),
        )
        course = await self._choose(inputs)
        last_need = inputs.question if course.need >= Need.SEARCH else ledger.last_need
        sent = partial(escalation.sent_as, course.layout, last_need=last_need)
        return await aside_to_decide(turn, sent)

    async def _choose(self, inputs: Inputs) -> planner.Course:
        whole = await aside_to_decide(inputs.turn, lambda: inputs.whole.prompt)
        is_short = whole.tokens <= LEAST_CHAT_CUT and inputs.fits(inputs.whole)
        if is_short and not (inputs.always or inputs.request or inputs.ledger.checkpoint):
            return planner.Course(inputs.whole)
        query = Query(inputs.turn.words, inputs.history.time)
        if not inputs.in_tool_loop:
            if inputs.ledger.sent_checkpoint:  # in doubt it would go whole, and miss the cache
                await self._models.encoder_loaded()
            odds, vector = await need.odds_for(query.text, self._models)
            inputs, query = inputs.with_odds(odds), replace(query, vector=vector)
        course = await self._aside(planner.course, inputs)
        if not course.room:
            return course
        retrieving = partial(planner.with_retrieved, chosen=course, query=query)
        return await self._aside(retrieving, inputs)

    async def _aside(self, work: Callable[[Connection | None, Inputs], T], inputs: Inputs) -> T:
        """In a thread, with the store if it knows this owner."""
        if inputs.place.owner_id is None:
            return await in_line_to_decide(
                inputs.turn, lambda: asyncio.to_thread(work, None, inputs)
            )
        return await in_line_to_decide(inputs.turn, lambda: self._notebook.store.read(work, inputs))

    async def _in_session(
        self, escalation: Escalation, note: Note, wants_decision: bool
    ) -> Outgoing:
        """Unchanged, unless the upstream is Hermes Agent."""
        target, is_question = escalation.target, escalation.turn.latest.role == "user"
        if not (target.is_hermes_agent and target.format.has_sessions and is_question):
            return escalation.untouched()
        last = len(escalation.turn.spoken) - 1
        told = (each.memory for at, each in escalation.ledger.notes.items() if at < last)
        new = unseen(note.memory, told)
        note = Note(
            memory=new,
            memory_tokens=note.memory_tokens if new else 0,
            request=document.DECISION_REQUEST if wants_decision else {},
        )
        place = await self._notebook.locate(escalation.history)
        return self.sessions.continued(escalation, place, note)

    async def _memory(
        self, escalation: Escalation, place: Place, is_advice: bool, wish: Wish
    ) -> Note:
        turn, counter = escalation.turn, escalation.as_sent.counter
        if turn.latest.role != "user" or turn.demand or not turn.words:
            return Note()
        if not escalation.target.settings.memory:
            return Note()
        has_tools = bool(turn.tool_names)
        depth = depth_of(turn.words, has_tools, is_advice, wish.looks_up)
        room = _room_for_memory(escalation, is_asked_for=depth is Depth.PAST)
        notes, last = escalation.ledger.notes, len(turn.spoken) - 1
        told = {fact for at in notes if at < last for fact in notes[at].memory.get("facts", ())}
        withheld = withheld_from(escalation.target.name, escalation.policy)
        memory = Memory(
            self._notebook,
            place,
            escalation.history,
            counter,
            room,
            told,
            withheld,
            wish.may_tell,
            escalation.policy.notebook.profile_tokens,
        )
        try:
            return await memory.recollect(turn.words, depth, has_tools)
        except Unavailable:
            return Note()


def _room_for_memory(escalation: Escalation, is_asked_for: bool) -> int:
    """Earlier notes are sent again, and count against the cap by what that costs."""
    policy, ledger, account = escalation.policy, escalation.ledger, escalation.account
    cut, last = (
        ledger.sent_checkpoint.cut if ledger.sent_checkpoint else 0,
        len(escalation.turn.spoken) - 1,
    )
    carried = sum(note.memory_tokens for at, note in ledger.notes.items() if cut <= at < last)
    is_cached = carried and account.price.input and account.cache.is_used_by(account.original)
    discount = account.price.cached_input / account.price.input if is_cached else 1.0
    budget = memory_budget(policy)
    assured = budget * (ASSURED_IF_ASKED if is_asked_for else ASSURED_SHARE)
    return int(max(budget - carried * discount, assured))


def repeated(escalation: Escalation) -> Outgoing:
    """The whole history with the notes that it was sent with, and nothing new."""
    if escalation.turn.continues or not escalation.ledger.has_edits:
        return escalation.untouched()
    return escalation.sent_as(escalation.as_last_seen(None))


def _may_add(escalation: Escalation) -> bool:
    ledger = escalation.ledger
    is_stopped = ledger.is_stopped and not escalation.target.profile.has_no_cache
    return not is_stopped and ledger.refused_until <= escalation.account.now


async def _as_before(escalation: Escalation) -> Outgoing | None:
    return await aside_to_decide(escalation.turn, _with_last_edits, escalation)


def _with_last_edits(escalation: Escalation) -> Outgoing | None:
    """With the last request's edits. None if that will not do."""
    ledger, limit = escalation.ledger, prompt_limit(escalation.turn, escalation.target)
    is_due = escalation.target.settings.tools is True and not ledger.has_tools
    if is_due or escalation.policy.handoff.when == "always":
        return None
    if not ledger.has_edits or escalation.target.is_hermes_agent:
        fits = limit is None or escalation.as_sent.prompt.tokens <= limit
        return escalation.untouched() if fits else None
    layout = escalation.as_last_seen(ledger.sent_checkpoint)
    return escalation.sent_as(layout) if limit is None or layout.prompt.tokens <= limit else None


def _is_same_note(escalation: Escalation, fresh: Note, wants_decision: bool) -> bool:
    """A request that comes again is a regeneration, or a new conversation that opens alike."""
    last = len(escalation.turn.spoken) - 1
    layout = escalation.as_last_seen(escalation.ledger.sent_checkpoint)
    earlier = [fields for at, fields in layout.shown_notes.items() if at < last]
    earlier += [layout.checkpoint.fields] if layout.checkpoint else []
    stored = layout.notes.get(last, Note())
    is_same = says_the_same(stored.memory, unseen(fresh.memory, earlier))
    return is_same and stored.asks_decision == wants_decision


def _went_bare(escalation: Escalation) -> bool:
    """Its cache may end with this very message, so a note in it would lose the whole history."""
    ledger, account = escalation.ledger, escalation.account
    is_cached = account.cache.is_used_by(account.original)
    return is_cached and ledger.depth > 1 and ledger.depth - 1 not in ledger.notes


def _taken_back(escalation: Escalation) -> Escalation:
    """Without the last message's note, and without a fold that stood in it."""
    ledger, last = escalation.ledger, len(escalation.turn.spoken) - 1
    notes = {at: note for at, note in ledger.notes.items() if at != last}
    if (
        last in ledger.notes
        and not notes
        and ledger.went_whole
        and (ledger.folded or ledger.requests == 1)
    ):
        return escalation.with_ledger(notes={}, folded=0, unsigned=0, views={}, has_sent=False)
    return escalation.with_ledger(notes=notes)
