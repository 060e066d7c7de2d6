"""A client resends its whole history with each request. Only what is new in it is read."""

import marshal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from senter_proxy.policy.rulebook import Clients
from senter_proxy.turn import Message

OPENING = 8  # entries by which a conversation is known; a shorter one is as quickly read again
MOST_CONVERSATIONS = 64
MOST_BYTES = 8 * 2**20  # of their requests together

ReadEntry = Callable[[Any, Clients], Message]
ReadAll = Callable[[list[Any], ReadEntry], Sequence[Message]]


@dataclass(frozen=True, eq=False)
class _Conversation:
    key: tuple[object, ...]
    entries: list[Any]
    messages: list[Message]
    # By place, for entries that hold a number or a flag: to `==`, 1, 1.0 and true are the same.
    exact: dict[int, int]
    size: int


class Rereading:
    def __init__(self) -> None:
        self._recent: list[_Conversation] = []

    def reader(self, credential: str, clients: Clients, size: int) -> ReadAll:
        """For one request of that many bytes."""

        def read_all(entries: list[Any], read: ReadEntry) -> Sequence[Message]:
            if len(entries) < OPENING or size > MOST_BYTES:
                return [read(entry, clients) for entry in entries]
            key = (credential, read, clients, entries[:OPENING])
            known, messages, exact = self._take(key, entries)
            new = entries[len(known) :]
            messages += [read(entry, clients) for entry in new]
            exact |= {
                place: _exactly(entry)
                for place, entry in enumerate(new, len(known))
                if _holds_a_number(entry)
            }
            self._keep(_Conversation(key, known + new, messages, exact, size))
            return tuple(messages)

        return read_all

    def _take(
        self, key: object, entries: list[Any]
    ) -> tuple[list[Any], list[Message], dict[int, int]]:
        """The entries that begin this history as they began the last, and what is kept of them."""
        last = next((each for each in reversed(self._recent) if each.key == key), None)
        if last is None:
            return [], [], {}
        self._recent.remove(last)
        same = min(len(entries), len(last.entries))
        if entries[:same] != last.entries[:same]:
            same = next(i for i in range(same) if entries[i] != last.entries[i])
        exact: dict[int, int] = {}
        for place, was in last.exact.items():
            if place >= same or _exactly(entries[place]) != was:
                same = min(same, place)
                break
            exact[place] = was
        return last.entries[:same], last.messages[:same], exact

    def _keep(self, conversation: _Conversation) -> None:
        recent = self._recent
        recent.append(conversation)
        while len(recent) > MOST_CONVERSATIONS or sum(each.size for each in recent) > MOST_BYTES:
            del recent[0]


def _holds_a_number(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_a_number, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float)


def _exactly(entry: Any) -> int:
    # Quicker than JSON. From version 3 on, the bytes depend on which objects are shared.
    return hash(marshal.dumps(entry, 2))
