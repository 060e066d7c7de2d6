"""The profile and the facts that bear on a turn, as dated lines that fit a budget."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from operator import is_
from typing import Any, NamedTuple, Self

from cachetools import LRUCache
from propcache import cached_property

from senter_proxy.language.tags import TOPICS
from senter_proxy.notebook.content.changes import changes_to
from senter_proxy.notebook.content.items import Fact, Pin

PER_LINE = 3  # tokens of YAML
MOST_CHANGES = 3  # that one fact brings along
MOST_TRIED = 60  # facts of a profile, which has room for far fewer
KEPT_PROFILES = 8  # for one set of facts; they differ by budget, and by what has been told


def line_of(facts: Sequence[Fact]) -> str:
    """Of one message. "Tomorrow" means nothing without its day."""
    first = facts[0]
    whose = f", {first.speaker}" if first.speaker else ""
    asked = f", asked “{first.asked}”" if first.asked else ""
    said = (fact.text + "." * (fact.text[-1:] not in ".!?…。！？") for fact in facts)
    return f"{date.fromtimestamp(first.time)}{whose}{asked}: {' '.join(said)}"


def _own_line(fact: Fact) -> str:
    return line_of([fact])


def profile_of(facts: Iterable[Fact]) -> list[Fact]:
    """The pinned ones, and then one of each topic in turn, the newest first."""
    own = sorted((f for f in facts if f.is_in_profile), key=_topic_and_age)
    turns = (
        (fact.pin != Pin.PINNED, turn, fact)
        for _, same in groupby(own, lambda fact: fact.topic)
        for turn, fact in enumerate(same)
    )
    # Leaving out an allergy can do harm, so those take two turns for one.
    ranked = sorted(turns, key=lambda t: (t[0], t[1] // (2 if t[2].topic in TOPICS[1:3] else 1)))
    return [fact for _, _, fact in ranked[:MOST_TRIED]]


def _topic_and_age(fact: Fact) -> tuple[int, float, int]:
    return TOPICS.index(fact.topic or TOPICS[-1]), -fact.time, -fact.id


class _Profile(NamedTuple):
    allowed: dict[int, bool]  # each answer of `may_tell` that it was made with
    chosen: dict[str, list[Fact]]
    spent: int


class Known:
    """What follows from a set of facts alone, and so is kept until they change."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self.facts = facts
        self.by_id = {fact.id: fact for fact in facts}
        self.changes = [fact for fact in facts if fact.is_change]
        self.by_moment: dict[int | None, list[Fact]] = {}
        for fact in facts:
            self.by_moment.setdefault(fact.moment_id, []).append(fact)
        self.profiles: LRUCache[Hashable, _Profile] = LRUCache(KEPT_PROFILES)
        self.derived: dict[object, Any] = {}

    @classmethod
    def of(cls, facts: Sequence[Fact]) -> Self:
        """The notebook gives the same objects for as long as they stand. The first holds this."""
        if not facts:
            return cls(facts)
        kept: Self | None = facts[0].derived.get(cls)
        if kept is None or not _are_same(kept.facts, facts):
            kept = facts[0].derived[cls] = cls(facts)
        return kept

    @cached_property
    def profile(self) -> list[Fact]:
        return profile_of(self.facts)


def _are_same(these: Sequence[Fact], those: Sequence[Fact]) -> bool:
    return len(these) == len(those) and all(map(is_, these, those))


@dataclass
class FactLines:
    """`told` are the lines of earlier notes, which cost nothing more."""

    known: Known
    told: Collection[str]
    count: Callable[[str], int]
    may_tell: Callable[[Fact], bool]

    def __post_init__(self) -> None:
        self.chosen: dict[str, list[Fact]] = {}
        self.spent = 0
        self._allowed: dict[int, bool] = {}

    def begin_with_profile(self, budget: int, is_count_exact: bool) -> None:
        known, key = self.known, (budget, frozenset(self.told), self.count, is_count_exact)
        kept = known.profiles.get(key)
        if kept and all(self.may_tell(known.by_id[at]) == was for at, was in kept.allowed.items()):
            self._allowed, self.chosen = dict(kept.allowed), dict(kept.chosen)
            self.spent = kept.spent
        else:
            self.add(known.profile, budget, told_too=True)
            known.profiles[key] = _Profile(dict(self._allowed), dict(self.chosen), self.spent)

    def add(self, facts: Iterable[Fact], budget: int, told_too: bool = False) -> None:
        """Each with the later changes that may bear on it, or not at all.

        With `told_too`, earlier notes count, so that a profile does not grow with every turn.
        """
        told = 0
        for fact in filter(self._is_allowed, facts):
            line, _ = self._line_with(fact)
            is_free = line in self.chosen or (line in self.told and not told_too)
            if not is_free and self.spent + told * told_too + self.count(line) > budget:
                continue  # as most of a long profile do, whatever they would bring along
            later = filter(self._is_allowed, self._changes_to(fact)[-MOST_CHANGES:])
            groups = dict(map(self._line_with, (fact, *later)))
            new = {line: group for line, group in groups.items() if line not in self.chosen}
            costs = {line: self.count(line) + PER_LINE for line in new}
            again = sum(cost for line, cost in costs.items() if line in self.told)
            cost = sum(costs.values()) - again
            if self.spent + cost + (told + again) * told_too <= budget:
                self.chosen |= new
                self.spent, told = self.spent + cost, told + again

    @property
    def lines(self) -> list[str]:
        """In the order in which they were said."""
        return sorted(self.chosen, key=lambda line: (self.chosen[line][0].order, line))

    def _is_allowed(self, fact: Fact) -> bool:
        if fact.id not in self._allowed:
            self._allowed[fact.id] = self.may_tell(fact)
        return self._allowed[fact.id]

    def _changes_to(self, fact: Fact) -> list[Fact]:
        """Kept with the fact, since every new conversation's profile asks again."""
        among, found = fact.derived.get(changes_to, ([], []))
        if not _are_same(among, changes := self.known.changes):
            found = changes_to(fact, changes)
            fact.derived[changes_to] = changes, found
        return list(found)

    def _line_with(self, fact: Fact) -> tuple[str, list[Fact]]:
        group = self._beside(fact)
        return fact.once(_own_line) if len(group) == 1 else line_of(group), group

    def _beside(self, fact: Fact) -> list[Fact]:
        """With what its message says on the same topic, such as the reason for it.

        An unpinned one stands alone, or its neighbour would bring it back into the profile.
        """
        if fact.moment_id is None or fact.pin == Pin.UNPINNED:
            return [fact]
        same = (f for f in self.known.by_moment[fact.moment_id] if f.topic == fact.topic)
        return [f for f in same if f.pin != Pin.UNPINNED and self._is_allowed(f)]
