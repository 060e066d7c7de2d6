"""All that is known when one escalation is planned, and the layouts that it could be sent in."""

from dataclasses import dataclass, replace
from functools import cached_property

from senter_proxy.handoff import document, tools
from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.cost.ledger import Checkpoint, Note
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.shortening.slicing import outline
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.policy.schema import Policy
from senter_proxy.turn import Json, Turn
from senter_proxy.upstreams.profiles import Profile

ROOM_FOR_REPLY = 1024


@dataclass(frozen=True)
class Inputs:
    turn: Turn
    history: History
    policy: Policy
    profile: Profile
    account: Account
    counter: TokenCounter
    place: Place
    memory: Note
    wants_decision: bool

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
        """The most that a prompt may take."""
        window = self.profile.window(self.policy)
        return window and window - min(self.turn.max_tokens or ROOM_FOR_REPLY, window // 4)

    def fits(self, layout: Layout) -> bool:
        return self.window is None or layout.prompt.tokens <= self.window

    def tokens_between(self, start: int, end: int | None = None) -> int:
        return sum(map(self.counter.of_message, self.turn.spoken[start:end]))

    @cached_property
    def whole(self) -> Layout:
        layout = self.layout(None)
        return replace(layout, known_prompt=self.account.original) if layout.is_original else layout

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
        return Layout(self.turn, self.counter, checkpoint, notes, self.tools(bool(checkpoint)))

    def own_fields(self) -> Json:
        """What this turn gets however much of its history is sent."""
        return self.memory.memory | (document.DECISION_REQUEST if self.wants_decision else {})

    def tools(self, shortened: bool) -> tuple[Json, ...]:
        setting = not self.profile.refuses_tools and self.policy.upstream.tools
        return tools.offered(self.turn, setting, shortened)
