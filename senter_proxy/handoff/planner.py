"""Choosing how an escalation is sent: whole, on its checkpoint, or on a new one."""

from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy import Connection

from senter_proxy.handoff import checkpoint, document, served_tools
from senter_proxy.handoff.account import Account, Bill
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.ledger import Checkpoint, Ledger, Note
from senter_proxy.handoff.need import Need, assess
from senter_proxy.handoff.slicing import Slicer
from senter_proxy.handoff.upstreams import SMALLEST_CACHED, Profile
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.notebook.history import History
from senter_proxy.notebook.search import Query
from senter_proxy.notebook.sessions import Place
from senter_proxy.policy.schema import Policy
from senter_proxy.turn import Json, Turn

# Tokens, for a chat and for an agent. An agent's next step can hang on any earlier tool result
# without naming it, so it keeps more and is cut later.
KEPT_TAIL = {False: 150, True: 4000}
LEAST_CUT = {False: 2000, True: 12_000}
RETRIEVED = {Need.NOTHING: 0, Need.GLANCE: 400, Need.SEARCH: 8000, Need.EVERYTHING: 10**9}
HORIZON = 8  # turns over which a new checkpoint has to pay for itself
NEEDS_RECUR = 30  # messages
ROOM_FOR_REPLY = 1024
SMALLEST_CHECKPOINT = 250


@dataclass(frozen=True)
class Choice:
    layout: Layout
    ledger: Ledger
    bill: Bill
    asks_decision: bool = False


@dataclass(frozen=True)
class Planner:
    turn: Turn
    history: History
    policy: Policy
    profile: Profile
    account: Account
    counter: TokenCounter
    place: Place
    query: Query
    memory: Note
    wants_decision: bool

    def choose(self, db: Connection | None) -> Choice:
        slicer = Slicer(db, self.place, self.history, self.query, self.counter, self._question)
        whole = self._layout(None, Note())
        if self._is_brief(whole):
            return self._folded(slicer) or self._chosen(Layout(self.turn, self.counter))
        short = self._best_short(db, whole)
        if short is not None:
            need = self._need(short)
            room = min(RETRIEVED[need], self._room_beside(short))
            wanted = min(
                room, whole.prompt.tokens - short.prompt.tokens + short.cut * document.PER_LINE
            )
            if self._prefers(short, whole, need, wanted):
                retrieved = Note(retrieved=slicer.retrieved(short, need, room))
                return self._chosen(self._layout(short.checkpoint, retrieved), retrieved, need)
            return self._chosen(whole, need=need)
        return self._chosen(whole)

    @cached_property
    def _question(self) -> int:
        """The person's last message, among the spoken ones."""
        asked = [index for index, message in enumerate(self.turn.spoken) if message.role == "user"]
        return asked[-1] if asked else -1

    @property
    def _always(self) -> bool:
        return self.policy.handoff.when == "always"

    @property
    def _is_agent(self) -> bool:
        return bool(self.turn.tool_names)

    @cached_property
    def _window(self) -> int | None:
        window = self.profile.window(self.policy)
        reply = self.turn.max_tokens or ROOM_FOR_REPLY
        return window and window - min(reply, window // 4)

    def _fits(self, layout: Layout) -> bool:
        return self._window is None or layout.prompt.tokens <= self._window

    def _is_brief(self, whole: Layout) -> bool:
        """A handoff is due, and the history is too short for any cache to lose by it."""
        due = (self._always or self.wants_decision) and self._question >= 0
        said = sum(map(self.counter.of_message, self.turn.spoken[: self._question]))
        size = said if self._always else self.account.original.tokens
        return due and size < SMALLEST_CACHED and self._fits(whole)

    def _folded(self, slicer: Slicer) -> Choice | None:
        """One document that holds the whole conversation, and ends with the question."""
        cut = checkpoint.last_exchange_start(self.turn.spoken)
        fields = document.merged(
            self._own_fields(Note(), with_summary=False), slicer.everything(cut)
        )
        question = {"question": self.turn.words[:2000]}
        budget = self.policy.handoff.max_tokens
        fitted = checkpoint.shrunk_to(fields | question, budget, self.history, self.counter)
        if fitted is None:
            return None
        del fitted["question"]
        bare_cut = Checkpoint(cut=cut, fields={}) if cut else None
        layout = Layout(
            self.turn, self.counter, bare_cut, {self._question: fitted}, self._tools(False)
        )
        return self._chosen(layout)

    def _best_short(self, db: Connection | None, whole: Layout) -> Layout | None:
        """The conversation's checkpoint, or a new one if moving it pays or is forced."""
        spoken, stored = self.turn.spoken, self.account.ledger.checkpoint
        valid = stored and stored.cut < checkpoint.last_exchange_start(spoken)
        current = self._layout(stored, Note()) if valid else None
        carried = current or whole
        forced = not self._fits(carried) or (self._always and not self._has_room(current))
        if self._question != len(spoken) - 1 and not forced:
            return current  # a tool loop keeps the history that it began with
        tail = 0 if forced else max(KEPT_TAIL[self._is_agent], self._short_of_cacheable(carried))
        cut = checkpoint.cut_point(spoken, tail, self.counter)
        dropped = sum(map(self.counter.of_message, spoken[carried.cut : cut]))
        least = LEAST_CUT[self._is_agent] // (4 if current else 1)
        if cut <= carried.cut or not (forced or dropped >= least):
            return current
        if not forced and not self._could_pay(carried, dropped):
            return current
        fields = checkpoint.frozen_fields(db, self.place, self.history, cut, self.counter)
        budget = min(self.policy.handoff.max_tokens, self._window or 10**9)
        fitted = checkpoint.shrunk_to(fields, budget * 2 // 3, self.history, self.counter)
        if fitted is None or (fitted != fields and not forced):
            return current
        moved = self._layout(Checkpoint(cut=cut, fields=fitted), Note())
        pays = self.account.cost_over(moved.prompt, HORIZON) < self.account.cost_over(
            carried.prompt, HORIZON
        )
        affordable = (
            current is None or self._always or self.account.affords(moved.prompt, whole.prompt)
        )
        return moved if forced or (pays and affordable) else current

    def _short_of_cacheable(self, carried: Layout) -> int:
        """A prompt too short to be cached would be paid in full on every turn, so keep more."""
        price = self.account.price
        if price.cached_input > price.input / 2:
            return 0
        said = sum(map(self.counter.of_message, self.turn.spoken[carried.cut :]))
        guess = 0 if carried.checkpoint else SMALLEST_CHECKPOINT
        return SMALLEST_CACHED + KEPT_TAIL[False] - (carried.prompt.tokens - said + guess)

    def _could_pay(self, carried: Layout, dropped: int) -> bool:
        """A cheap test, so that most turns never build a checkpoint only to discard it."""
        said = sum(map(self.counter.of_message, self.turn.spoken[carried.cut :]))
        fresh = said - dropped + SMALLEST_CHECKPOINT
        tokens = carried.prompt.tokens - dropped
        price = self.account.price
        if carried.checkpoint is None:  # the first one must be paid for from the account
            return (
                price.of_prompt(fresh, 0)
                < self.account.cost(carried.prompt) + self.account.available
            )
        fresh += self.counter.count(carried.documents[0]) - SMALLEST_CHECKPOINT
        least = price.of_prompt(fresh, 0) + HORIZON * price.of_prompt(tokens, tokens)
        return least < self.account.cost_over(carried.prompt, HORIZON)

    def _has_room(self, current: Layout | None) -> bool:
        """With `always`, the turns since the checkpoint may take an eighth of the budget."""
        if current is None:
            return False
        since = self.turn.spoken[current.cut : checkpoint.last_exchange_start(self.turn.spoken) - 1]
        frozen = self.counter.count(current.documents[0])
        budget = self.policy.handoff.max_tokens
        return (
            sum(map(self.counter.of_message, since)) <= budget // 16 and frozen <= budget * 2 // 3
        )

    def _need(self, short: Layout) -> Need:
        spoken = self.turn.spoken
        if self._question != len(spoken) - 1:
            return Need.NOTHING
        need = assess(self.turn.words, spoken[: short.cut], spoken[short.cut : -1])
        return max(need, Need.SEARCH) if self.wants_decision else need

    def _room_beside(self, short: Layout) -> int:
        used = sum(map(self.counter.count, short.documents))
        if self._question not in short.notes:
            used += self.counter.count(document.render({"question": self.turn.words[:2000]}))
        room = self.policy.handoff.max_tokens - used
        return max(0, min(room, self._window - short.prompt.tokens) if self._window else room)

    def _prefers(self, short: Layout, whole: Layout, need: Need, retrieved: int) -> bool:
        account, ledger = self.account, self.account.ledger
        if self._always or not self._fits(whole):
            return True
        if self._question != len(self.turn.spoken) - 1:
            return account.cost(short.prompt) < account.cost(whole.prompt) and not ledger.went_whole
        if need is Need.EVERYTHING or (need is Need.SEARCH and retrieved < RETRIEVED[need]):
            return False
        if not account.affords(short.prompt, whole.prompt, retrieved):
            return False
        # Where older history keeps being needed, reading all of it from a warm cache is cheaper
        # than retrieving part of it afresh, and misses nothing.
        recurs = ledger.last_need is not None and self._question - ledger.last_need < NEEDS_RECUR
        if recurs and (need is Need.SEARCH or account.goes_cold(whole.prompt)):
            return False
        is_new = short.checkpoint != ledger.checkpoint and not retrieved
        return is_new or account.cost(short.prompt, retrieved) < account.cost(whole.prompt)

    def _tools(self, shortened: bool) -> tuple[Json, ...]:
        setting = not self.profile.refuses_tools and self.policy.upstream.tools
        return served_tools.offered(self.turn, setting, shortened)

    def _own_fields(self, retrieved: Note, with_summary: bool = True) -> Json:
        asked = document.DECISION_REQUEST if self.wants_decision else {}
        outline = Slicer.outline(self.history) if with_summary and self.wants_decision else {}
        return document.merged(self.memory.memory, outline, retrieved.retrieved, asked)

    def _layout(self, on: Checkpoint | None, retrieved: Note) -> Layout:
        notes = {
            index: fields
            for index, note in self.account.ledger.notes.items()
            if index >= (on.cut if on else 0)
            and (fields := document.merged(note.memory, note.retrieved if on else {}))
        }
        own = self._own_fields(retrieved, with_summary=on is None)
        if self._question >= 0 and (own or (self._always and not self._is_agent)):
            notes[self._question] = document.merged(notes.get(self._question, {}), own)
        return Layout(self.turn, self.counter, on, notes, self._tools(on is not None))

    def _chosen(
        self, layout: Layout, retrieved: Note | None = None, need: Need = Need.NOTHING
    ) -> Choice:
        account, before = self.account, self.account.ledger
        has_note = self._question in layout.notes
        note = self.memory.model_copy(
            update={"retrieved": retrieved.retrieved if retrieved else {}}
        )
        notes = {index: each for index, each in before.notes.items() if index >= layout.cut}
        carried = sum(each.memory_tokens for each in notes.values())
        fresh = note.memory_tokens * has_note
        if self._is_agent and has_note and (note.memory or note.retrieved):
            notes.setdefault(self._question, note)
        frozen = layout.checkpoint if layout.checkpoint and layout.checkpoint.fields else None
        changes = {
            "checkpoint": frozen or before.checkpoint,
            "went_whole": frozen is None,
            "notes": notes,
            "last_need": self._question if need >= Need.SEARCH else before.last_need,
        }
        ledger = account.after(layout.prompt, account.price.of_prompt(carried + fresh, carried))
        bill = replace(account.bill(layout.prompt), memory=carried + fresh)
        return Choice(
            layout, ledger.model_copy(update=changes), bill, self.wants_decision and has_note
        )
