"""All that is known when one escalation is planned, and the layouts that it could be sent in."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from propcache import cached_property

from senter_proxy.handoff import document
from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.cost.ledger import Checkpoint, Ledger, Note
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.shortening.need import IN_DOUBT, Odds
from senter_proxy.handoff.unseen import unseen
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.policy.schema import Policy
from senter_proxy.turn import Json, Turn
from senter_proxy.upstreams.target import Target

ROOM_FOR_REPLY = 1024


def prompt_limit(turn: Turn, target: Target) -> int | None:
    window = target.window
    return window and window - min(turn.max_tokens or ROOM_FOR_REPLY, window // 4)


@dataclass(frozen=True)
class Inputs:
    as_sent: Layout
    history: History
    policy: Policy
    target: Target
    account: Account
    place: Place
    memory: Json  # recalled for this turn, whether or not the upstream has seen it
    request: Json  # for a decision
    may_cut: bool  # to save money; a history that does not fit is cut regardless
    tools: Callable[[bool], tuple[Json, ...]]  # ours, by whether the history is shortened
    odds: Odds = IN_DOUBT

    @property
    def turn(self) -> Turn:
        return self.as_sent.turn

    @property
    def counter(self) -> TokenCounter:
        return self.as_sent.counter

    @property
    def ledger(self) -> Ledger:
        return self.account.ledger

    @cached_property
    def question(self) -> int:
        """The person's last message, among the spoken ones; -1 if there is none."""
        spoken = self.turn.spoken
        return next((i for i in reversed(range(len(spoken))) if spoken[i].role == "user"), -1)

    @property
    def in_tool_loop(self) -> bool:
        return self.turn.latest.role != "user"

    @property
    def client_has_tools(self) -> bool:
        return bool(self.turn.tool_names)

    @property
    def always(self) -> bool:
        return self.policy.handoff.when == "always" and self.may_cut

    @cached_property
    def window(self) -> int | None:
        return prompt_limit(self.turn, self.target)

    def fits(self, layout: Layout) -> bool:
        return self.window is None or layout.prompt.tokens <= self.window

    def tokens_between(self, start: int, end: int | None = None) -> int:
        return sum(map(self.counter.of_message, self.turn.spoken[start:end]))

    @cached_property
    def whole(self) -> Layout:
        layout = self.layout(None)
        return self.as_sent if layout.is_original and not self.ledger.has_edits else layout

    def with_odds(self, odds: Odds) -> "Inputs":
        judged = replace(self, odds=odds)
        vars(judged)["whole"] = self.whole  # which they do not change, and is slow to measure
        return judged

    def layout(self, checkpoint: Checkpoint | None, retrieved: Json | None = None) -> Layout:
        """The stored edits, and a note for a new question."""
        # Tools open the prompt, so a checkpoint that went without them goes on so.
        went_without = checkpoint == self.ledger.sent_checkpoint and not self.ledger.has_tools
        tools = self.tools(bool(checkpoint) and not went_without)
        stored = self.as_sent.with_edits(self.ledger, checkpoint, tools)
        if self.in_tool_loop or self.question in stored.notes:
            return stored
        earlier = [*stored.shown_notes.values(), checkpoint.fields if checkpoint else {}]
        # After a request for a decision, the upstream must be told to go back to prose.
        latest = stored.notes[max(stored.shown_notes)] if stored.shown_notes else None
        brief = latest is not None and not (latest.asks_decision or self.request)
        note = self.note(unseen(self.memory, earlier), self.request, retrieved or {}, brief)
        is_empty = not (note.memory or note.request or note.retrieved or note.is_due)
        return stored if is_empty else replace(stored, notes={**stored.notes, self.question: note})

    def note(self, memory: Json, request: Json, retrieved: Json, brief: bool = False) -> Note:
        def size(fields: Json) -> int:
            asked = document.render(fields | {"question": "?"}, self.turn.spoken, brief=brief)
            return self.counter.count(asked) if fields else 0

        memory_tokens = size(memory)
        return Note(
            memory=memory,
            memory_tokens=memory_tokens,
            retrieved=retrieved,
            request=request,
            request_tokens=size(document.merged(memory, request)) - memory_tokens if request else 0,
            is_due=self.always and not self.client_has_tools,
            is_brief=brief,
            is_apart=bool(self.turn.demand),
        )
