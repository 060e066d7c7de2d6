"""Where a request is meant to go, and which upstreams may take it in the end."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from senter_proxy.dispatch.budgets import Standing
from senter_proxy.dispatch.trail import Trail
from senter_proxy.failure import HttpError
from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.rules import REFUSE
from senter_proxy.policy.wiring.upstream import MAIN

# Reasons that are no rule's name.
BY_MODEL_NAME, TOOL_LOOP, HOLDS_HISTORY = "model-name", "tool-loop", "holds-the-history"
UNJUDGED = "may-be-private"


@dataclass(frozen=True)
class Course:
    asked: str = MAIN  # where the client's model name leads, and so where it goes with no proxy
    model: str = ""  # the name without its `@upstream`
    to: str = MAIN
    because: str | None = None
    meant: str | None = None  # where `to` stands in for another until a tool loop ends
    subject: str | None = None  # the rule that the conversation stays with
    is_bound: bool = False  # no rule moves it
    is_alone: bool = False  # nor does a failure or a budget
    is_private: bool = False
    owner: str = ""
    trail: Trail = field(default_factory=Trail)
    standings: tuple[Standing, ...] = ()
    free: frozenset[str] = frozenset()  # upstreams that only a budget which names them stops
    fault: HttpError | None = None  # it may go nowhere

    def by_rule(self, name: str, to: str, stays: bool) -> Self:
        return replace(self, to=to, because=name, subject=name if stays else self.subject)

    def confined(self, to: str, because: str, is_private: bool = True) -> Self:
        moved = replace(self, to=to, because=because)
        return replace(moved, is_bound=True, is_alone=True, is_private=is_private)

    def upstreams(self, policy: Policy) -> list[str]:
        """In the order to try them. None where the request is refused."""
        if self.fault:
            return []
        if self.is_alone:
            return [] if self.used_up(self.to) else [self.to]
        seen: set[str] = set()
        first = list(self._from(self.to, policy, seen))
        # An ordinary rule must not break a request that would have worked without it.
        others = (
            each for name in (self.meant, self.asked) for each in self._from(name, policy, seen)
        )
        return [*first, *others] if first else []

    def used_up(self, upstream: str) -> Standing | None:
        """Of several, one that refuses."""
        closed = [s for s in self.standings if s.is_used_up and s.budget.covers(upstream)]
        closed = [s for s in closed if s.budget.upstreams or upstream not in self.free]
        return min(closed, key=lambda each: each.budget.then != REFUSE, default=None)

    def refusal(self) -> HttpError:
        standing = self.used_up(self.to)
        error = self.fault or (standing and standing.refusal())
        assert error
        return error

    def reason_for(self, upstream: str | None) -> str | None:
        if upstream == self.to or self.fault:
            return self.because
        standing = self.used_up(self.to)
        return f"budget:{standing.budget.name}" if standing else "failover"

    def is_new_to(self, upstream: str) -> bool:
        """Whether the client, or an earlier reply, had another upstream's ways in mind."""
        return any(each != upstream for each in (self.asked, *self.trail.authors))

    def foreign_to(self, upstream: str) -> frozenset[int]:
        return self.trail.foreign_to(upstream, presumed=self.asked)

    def _from(self, name: str | None, policy: Policy, seen: set[str]) -> Iterator[str]:
        if name is None or name in seen or name == REFUSE:
            return
        seen.add(name)
        if standing := self.used_up(name):
            yield from self._from(standing.budget.then, policy, seen)
            return
        yield name
        for fallback in policy.fallbacks_of(name):
            yield from self._from(fallback, policy, seen)
