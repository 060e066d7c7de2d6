"""A client resends its whole history with each request. Only what is new in it is read."""

import marshal
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from cachetools import LRUCache

from senter_proxy.policy.rulebook import Clients
from senter_proxy.turn import Message

OPENING = 8  # entries by which a conversation is known; a shorter one is as quickly read again
MOST_CONVERSATIONS = 64
MOST_BYTES = 8 * 2**20  # of their requests together

ReadEntry = Callable[[Any, Clients], Message]
ReadAll = Callable[[list[Any], ReadEntry], Sequence[Message]]


class _Conversation(NamedTuple):
    fingerprints: Sequence[int] = ()
    messages: tuple[Message, ...] = ()
    size: int = 0


class Rereading:
    def __init__(self) -> None:
        self._lock = threading.Lock()  # a large request is read in a thread
        self._recent: LRUCache[Hashable, _Conversation] = LRUCache(
            MOST_BYTES, getsizeof=lambda each: max(each.size, MOST_BYTES // MOST_CONVERSATIONS)
        )

    def reader(self, credential: str, clients: Clients, size: int) -> ReadAll:
        """For one request of that many bytes."""

        def read_all(entries: list[Any], read: ReadEntry) -> Sequence[Message]:
            if len(entries) < OPENING or size > MOST_BYTES:
                return [read(entry, clients) for entry in entries]
            fingerprints = [_fingerprint(entry) for entry in entries]
            key = (credential, read, clients, *fingerprints[:OPENING])
            with self._lock:
                last = self._recent.pop(key, _Conversation())
            same = _common_length(fingerprints, last.fingerprints)
            messages = (*last.messages[:same], *(read(entry, clients) for entry in entries[same:]))
            with self._lock:
                self._recent[key] = _Conversation(fingerprints, messages, size)
            return messages

        return read_all


def _fingerprint(entry: Any) -> int:
    """Unlike `==`, it tells 1 from 1.0 and true."""
    # Quicker than JSON. From version 3 on, the bytes depend on which objects are shared.
    return hash(marshal.dumps(entry, 2))


def _common_length(one: Sequence[int], other: Sequence[int]) -> int:
    differing = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
