"""The profile and the facts that bear on a turn, as dated lines that fit a budget."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from operator import is_

from senter_proxy.language.tags import TOPICS
from senter_proxy.notebook.content.changes import changes_to
from senter_proxy.notebook.content.items import Fact, Pin

PER_LINE = 3  # tokens of YAML
MOST_CHANGES = 3  # that one fact brings along
MOST_TRIED = 60  # facts of a profile, which has room for far fewer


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


@dataclass
class FactLines:
    """`told` are the lines of earlier notes, which cost nothing more."""

    known: Sequence[Fact]
    told: Collection[str]
    count: Callable[[str], int]
    may_tell: Callable[[Fact], bool]

    def __post_init__(self) -> None:
        self.chosen: dict[str, list[Fact]] = {}
        self.spent = 0
        self._changes = [fact for fact in self.known if fact.is_change]
        self._by_moment: dict[int | None, list[Fact]] = {}
        for fact in self.known:
            self._by_moment.setdefault(fact.moment_id, []).append(fact)
        self._allowed: dict[int, bool] = {}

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
        if len(among) != len(self._changes) or not all(map(is_, among, self._changes)):
            found = changes_to(fact, self._changes)
            fact.derived[changes_to] = self._changes, found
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
        same = (f for f in self._by_moment[fact.moment_id] if f.topic == fact.topic)
        return [f for f in same if f.pin != Pin.UNPINNED and self._is_allowed(f)]
