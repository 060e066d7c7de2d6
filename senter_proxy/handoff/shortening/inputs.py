"""All that is known when one escalation is planned, and the layouts that it could be sent in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from senter_proxy.handoff import document
from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.cost.ledger import Checkpoint, Note
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.shortening.slicing import outline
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
    memory: Note
    wants_decision: bool
    tools: Callable[[bool], tuple[Json, ...]]  # ours, by whether the history is shortened

    @property
    def turn(self) -> Turn:
        return self.as_sent.turn

    @property
    def counter(self) -> TokenCounter:
        return self.as_sent.counter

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
        return self.policy.handoff.when == "always"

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
        return self.as_sent if layout.is_original else layout

    def layout(self, checkpoint: Checkpoint | None, retrieved: Json | None = None) -> Layout:
        notes = {
            index: fields
            for index, note in self.account.ledger.notes.items()
            if index >= (checkpoint.cut if checkpoint else 0)
            and (fields := document.merged(note.memory, note.retrieved if checkpoint else {}))
        }
        subject = outline(self.history) if self.wants_decision and not checkpoint else {}
        own = document.merged(self.own_fields(), subject, retrieved or {})
        if self.question >= 0 and (own or (self.always and not self.client_has_tools)):
            notes[self.question] = document.merged(notes.get(self.question, {}), own)
        tools = self.tools(bool(checkpoint))
        return replace(self.as_sent, checkpoint=checkpoint, notes=notes, tools=tools)

    def own_fields(self) -> Json:
        """What this turn gets however much of its history is sent."""
        return self.memory.memory | (document.DECISION_REQUEST if self.wants_decision else {})
