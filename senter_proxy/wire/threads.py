"""The history behind a `previous_response_id`, as far as this process has seen it go by."""

from dataclasses import dataclass, replace

from cachetools import LRUCache

from senter_proxy.policy.loading import Settings
from senter_proxy.turn import Inbound, Message, Reply, Turn, once_per_message
from senter_proxy.wire.formats import format_of, read_turn
from senter_proxy.wire.large.aside import aside, is_large
from senter_proxy.wire.rereading import Rereading

MOST_BYTES = 30_000_000
PER_PLACE = 60  # in a thread; its messages are mostly shared with earlier threads


@dataclass(frozen=True)
class _Thread:
    messages: tuple[Message, ...]
    partial: bool
    added: int  # characters that its last response brought


class Threads:
    def __init__(self) -> None:
        self._threads: LRUCache[tuple[str, str], _Thread] = LRUCache(MOST_BYTES, _size)
        self._rereading = Rereading()

    async def read(self, inbound: Inbound, settings: Settings) -> Turn:
        """The turn with its whole history."""
        turn = await aside(inbound, read_turn, inbound, settings, self._rereading)
        if is_large(inbound) and format_of(inbound).is_stored(turn.body):
            await aside(inbound, list, map(_without_payload, turn.messages))  # ahead of `keep`
        return self._whole(turn)

    def read_at_once(self, inbound: Inbound, settings: Settings) -> Turn:
        """For a request that is not large."""
        return self._whole(read_turn(inbound, settings, self._rereading))

    def _whole(self, turn: Turn) -> Turn:
        if not turn.continues:
            return turn
        thread = self._threads.get((turn.owner_key, turn.continues))
        if thread is None:
            return replace(turn, partial=True)
        instructions, *own = turn.messages
        messages = (instructions, *thread.messages, *own)
        return replace(turn, messages=messages, partial=turn.partial or thread.partial)

    async def read_or_none(self, inbound: Inbound, settings: Settings) -> Turn | None:
        try:
            return await self.read(inbound, settings)
        except Exception:  # a fault of ours must not get in the way of the user's wiring either
            return None

    def keep(self, turn: Turn, reply: Reply) -> None:
        """For a reply of the upstream's. Our own ids hold their history themselves."""
        if not (reply.id and format_of(turn.inbound).is_stored(turn.body)):
            return
        said = (*turn.messages[1:], reply.as_message())
        thread = _Thread(
            tuple(map(_without_payload, said)),
            turn.partial,
            added=sum(len(each.text) for each in said if each.items) + len(reply.text),
        )
        if _size(thread) <= MOST_BYTES:
            self._threads[turn.owner_key, reply.id] = thread


def _size(thread: _Thread) -> int:
    return thread.added + PER_PLACE * len(thread.messages)


def _without_payload(message: Message) -> Message:
    return _bare(message) if message.items else message


@once_per_message
def _bare(message: Message) -> Message:
    kinds = (replace(each, part=each.part and {"type": each.kind}) for each in message.attachments)
    return replace(message, items=(), attachments=tuple(kinds))
