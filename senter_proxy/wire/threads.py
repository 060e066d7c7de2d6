"""The history behind a `previous_response_id`, as far as this process has seen it go by."""

from collections import OrderedDict
from dataclasses import dataclass, replace

from senter_proxy.policy.loading import Settings
from senter_proxy.turn import Inbound, Message, Reply, Turn
from senter_proxy.wire.formats import read_turn
from senter_proxy.wire.rereading import Rereading

MOST_MESSAGES = 500_000  # places in all threads together; most are shared between threads
MOST_CHARACTERS = 30_000_000


@dataclass(frozen=True)
class _Thread:
    messages: tuple[Message, ...]
    partial: bool
    added: int  # characters that its last response brought


class Threads:
    def __init__(self) -> None:
        self._threads: OrderedDict[tuple[str, str], _Thread] = OrderedDict()
        self._messages = self._characters = 0
        self._rereading = Rereading()
        self._previewed: Turn | None = None

    def preview(self, inbound: Inbound, settings: Settings) -> Turn:
        """Kept until the next `read`, which as a rule is of the same request."""
        self._previewed = self.read(inbound, settings)
        return self._previewed

    def read(self, inbound: Inbound, settings: Settings) -> Turn:
        """The turn with its whole history."""
        previewed, self._previewed = self._previewed, None
        if previewed and previewed.inbound is inbound:
            return previewed
        turn = read_turn(inbound, settings, self._rereading)
        if not turn.continues:
            return turn
        thread = self._threads.get((turn.owner_key, turn.continues))
        if thread is None:
            return replace(turn, partial=True)
        instructions, *own = turn.messages
        messages = (instructions, *thread.messages, *own)
        return replace(turn, messages=messages, partial=turn.partial or thread.partial)

    def keep(self, turn: Turn, reply: Reply) -> None:
        """For a reply of the upstream's. Our own ids hold their history themselves."""
        if turn.inbound.format != "responses" or turn.body.get("store") is False or not reply.id:
            return
        said = (*turn.messages[1:], reply.as_message())
        thread = _Thread(
            tuple(map(_without_payload, said)),
            turn.partial,
            added=sum(len(each.text) for each in said if each.items) + len(reply.text),
        )
        self._forget((turn.owner_key, reply.id))
        self._threads[turn.owner_key, reply.id] = thread
        self._messages += len(said)
        self._characters += thread.added
        while self._messages > MOST_MESSAGES or self._characters > MOST_CHARACTERS:
            self._forget(next(iter(self._threads)))

    def _forget(self, key: tuple[str, str]) -> None:
        if thread := self._threads.pop(key, None):
            self._messages -= len(thread.messages)
            self._characters -= thread.added


def _without_payload(message: Message) -> Message:
    if not message.items:
        return message
    kinds = (replace(each, part=each.part and {"type": each.kind}) for each in message.attachments)
    return replace(message, items=(), attachments=tuple(kinds))
