"""What a conversation's last request looked like, in digests and counts, and finding it again."""

from typing import NamedTuple

from cachetools import LRUCache
from pydantic import BaseModel, ConfigDict, ValidationError

from senter_proxy.handoff.cost.ledger import Ledger
from senter_proxy.handoff.cost.ledgers import previous_request
from senter_proxy.notebook.content.history import History
from senter_proxy.turn import Json

REMEMBERED = 4096


class Outline(BaseModel):
    """It is stored in the ledger, so a new field needs a default."""

    model_config = ConfigDict(frozen=True)

    time: float
    depth: int  # spoken messages
    upstream: str
    model: str
    # Digests of the client's prompt: up to the end of its tools, its instructions, and all of it.
    tools: str
    instructions: str
    history: str
    sent: str  # the same of the whole prompt as it was sent
    is_gated: bool  # a gate hid tools or lowered the effort, which no digest shows
    tokens: int
    is_reported: bool  # by the provider, in its own tokens
    unmarked: int  # of them, after the last mark that the cache needed
    lifetime_s: float
    assured_s: float
    has_hit: bool  # at some time in this conversation


class Earlier(NamedTuple):
    outlines: Json  # by the name of a bill
    replied_at: int  # where this request's history goes on from them, in spoken messages
    depth: int  # the same in their own history

    def outline(self, bill: str) -> Outline | None:
        try:
            return Outline.model_validate(self.outlines[bill])
        except (KeyError, ValidationError):
            return None


class Outlines:
    """A ledger is found by a history's start. One that was edited there is known by its end."""

    def __init__(self) -> None:
        self._recent: LRUCache[tuple[bool, str, str], tuple[Json, int]] = LRUCache(REMEMBERED)

    def find(
        self, history: History, shadow: bool, ledger: Ledger, instructions: str
    ) -> Earlier | None:
        reply, end = previous_request(history), len(history.messages)
        own = Earlier(ledger.outline, ledger.depth, ledger.depth) if reply else None
        if own and ledger.depth >= reply:
            return own
        whose = shadow, history.owner_key
        if reply and (found := self._recent.get((*whose, history.pair_at(reply)))):
            return Earlier(found[0], reply, found[1])
        # A summary may have replaced every message. Sub-agents have other instructions.
        found = self._recent.get((*whose, history.root + instructions))
        return Earlier(found[0], end, found[1]) if found and found[1] > end else own

    def keep(self, answered: History, shadow: bool, ledger: Ledger, instructions: str) -> None:
        """`answered` ends with the reply."""
        whose, kept = (shadow, answered.owner_key), (ledger.outline, ledger.depth)
        self._recent[*whose, answered.pair_at(len(answered.messages) - 1)] = kept
        if answered.has_id:
            self._recent[*whose, answered.root + instructions] = kept
