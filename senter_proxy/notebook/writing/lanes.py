"""The exchanges that wait to be written: one line for each owner, served in rotation."""

from collections import Counter, OrderedDict, deque
from collections.abc import Awaitable, Callable, Container
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from senter_proxy.notebook.writing.exchange import Exchange

# A waiting request is held as bytes, as JSON and as messages, beside its plan.
COPIES, OVERHEAD = 4, 16_000


@dataclass(eq=False)
class Pending:
    owner_key: str
    make: Callable[[], Awaitable[Exchange]]
    ledger: str | None
    size: int  # of the request, in bytes
    erasure: int  # the latest that was known when it ended
    exchange: Exchange | None = None
    number: int = 0  # in the order of arrival
    alone: bool = False  # it is long, or spoils a transaction that it shares
    stopped_at: int = 0  # how many of its messages earlier slices have stored

    @property
    def weight(self) -> int:
        return self.size * COPIES + len(self.ledger or "") + OVERHEAD


class Lanes:
    def __init__(self) -> None:
        self.added = self.count = self.weight = 0
        self._lanes: OrderedDict[str, deque[Pending]] = OrderedDict()
        self._weights: Counter[str] = Counter()

    @property
    def owners(self) -> list[str]:
        return list(self._lanes)

    def add(self, pending: Pending) -> None:
        pending.number = self.added = self.added + 1
        self._lanes.setdefault(pending.owner_key, deque()).append(pending)
        self._weights[pending.owner_key] += pending.weight
        self.count, self.weight = self.count + 1, self.weight + pending.weight

    def remove(self, pending: Pending) -> None:
        key = pending.owner_key
        self._lanes[key].remove(pending)
        self._weights[key] -= pending.weight
        self.count, self.weight = self.count - 1, self.weight - pending.weight
        if not self._lanes[key]:
            del self._lanes[key], self._weights[key]

    def served(self, owner_key: str) -> None:
        self._lanes.move_to_end(owner_key)

    def holds(self, owner_key: str, up_to: int) -> bool:
        return owner_key in self._lanes and self._lanes[owner_key][0].number <= up_to

    def queued_behind(self, owner_key: str) -> int:
        """The weight of all but that owner's first, so that one long history is no backlog."""
        lane = self._lanes.get(owner_key)
        return self._weights[owner_key] - lane[0].weight if lane else 0

    def has_full_share(self, owner_key: str) -> bool:
        return self._weights[owner_key] * len(self._lanes) >= self.weight

    def next_together(self, most: int) -> list[Pending]:
        """Every owner's first before anyone's second."""
        lanes = islice((lane for lane in self._lanes.values() if not lane[0].alone), most)
        return list(islice(filter(None, chain.from_iterable(zip_longest(*lanes))), most))

    def next_alone(self) -> Pending | None:
        return next((lane[0] for lane in self._lanes.values() if lane[0].alone), None)

    def most_dispensable(self, spared: Container[Pending]) -> Pending | None:
        """The oldest of the owner who holds most. A later request usually repeats its history."""
        heaviest = max(self._weights, key=self._weights.__getitem__)
        return next((each for each in self._lanes[heaviest] if each not in spared), None)
