"""Requests as bytes. A session's requests share their messages, so each is written out once."""

from cachetools import LRUCache

from senter_proxy.turn import Json
from senter_proxy.wire.coding import serialise

MOST_BYTES = 32 * 2**20


class Bodies:
    def __init__(self) -> None:
        # By identity. The message is held too, so that no other can be given its id.
        self._written: LRUCache[int, tuple[object, bytes]] = LRUCache(
            MOST_BYTES, getsizeof=lambda each: min(MOST_BYTES, len(each[1]))
        )

    def bytes_of(self, body: Json, items_key: str) -> bytes:
        """The body has other keys too, and no message may have changed since an earlier call."""
        rest = serialise({key: each for key, each in body.items() if key != items_key})
        items = b", ".join(map(self._bytes_of, body[items_key]))
        return b'{"%b": [%b], %b' % (items_key.encode(), items, rest[1:])

    def _bytes_of(self, item: object) -> bytes:
        known = self._written.get(id(item))
        if known is None:
            known = self._written[id(item)] = item, serialise(item)
        return known[1]
