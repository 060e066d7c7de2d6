"""Counting what is spent at each upstream, and finding the budgets that are used up."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import structlog
from cachetools import LRUCache
from sqlalchemy import Connection, bindparam, func, select

from senter_proxy.dispatch.store import DispatchStore
from senter_proxy.dispatch.tables import DAY, spending
from senter_proxy.failure import HttpError, Unavailable
from senter_proxy.notebook.store.database import brief
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.policy.wiring.rules import Budget
from senter_proxy.supervision import reported

log = structlog.get_logger()

WARN_AT = 0.8
EVERYONE = ""
MOST_WARNED = 10_000

_SINCE = spending.c.day >= bindparam("day")
_SUMS = select(spending.c.owner, spending.c.upstream, func.sum(spending.c.amount).label("amount"))
_BY = (spending.c.owner, spending.c.upstream)
_OF_ONE = Prepared(_SUMS.where(spending.c.owner == bindparam("owner"), _SINCE).group_by(*_BY))
_OF_EACH = Prepared(_SUMS.where(spending.c.owner != EVERYONE, _SINCE).group_by(*_BY))


@dataclass(frozen=True)
class Standing:
    budget: Budget
    spent: float | None  # None: the store cannot be read, which closes the budget

    @property
    def share(self) -> float:
        return self.spent / self.budget.limit if self.spent is not None and self.budget.limit else 1

    @property
    def is_used_up(self) -> bool:
        return self.share >= 1

    @property
    def warning(self) -> str | None:
        is_due = self.spent is not None and self.share >= WARN_AT
        return f"{self.budget.name}: {int(self.share * 100)} percent used" if is_due else None

    def refusal(self) -> HttpError:
        budget = self.budget
        if self.spent is None:
            cause = "cannot be checked, as its store is failing. See /health."
        else:
            renewal = "at midnight" if budget.per == "day" else "on the first of the month"
            cause = (
                f"is used up: {self.spent:.4g} of {budget.limit:g}. It renews {renewal}, UTC. "
                "To go on sooner, raise its limit in policies.yaml."
            )
        message = f"senter-proxy's budget `{budget.name}` {cause}"
        return HttpError(429, "budget_exceeded", message, {"X-Should-Retry": "false"})


class Budgets:
    def __init__(self, store: DispatchStore) -> None:
        self._store = store
        self._warned: LRUCache[tuple[object, ...], bool] = LRUCache(MOST_WARNED)
        self._checking: set[asyncio.Task[None]] = set()

    def charge(self, owner: str, upstream: str, amount: float, now: float) -> None:
        for whose in (owner, EVERYONE) if amount > 0 else ():
            self._store.charge(whose, int(now // DAY), upstream, amount)

    async def standings(
        self, budgets: tuple[Budget, ...], owner: str | None, now: float
    ) -> tuple[Standing, ...]:
        """With no `owner`, a budget for each owner stands as it does for whoever has spent most."""
        if not budgets:
            return ()
        try:
            work = _most_spent if owner is None else _spent
            spent = await self._store.read(work, budgets, now, owner, fresh=True)
        except Unavailable:
            return tuple(Standing(each, None) for each in budgets)
        return tuple(map(Standing, budgets, spent or [0.0] * len(budgets)))

    def warn_soon(self, budgets: tuple[Budget, ...], owner: str, now: float) -> None:
        self._checking.add(checking := reported("budget warning", self._warn(budgets, owner, now)))
        checking.add_done_callback(self._checking.discard)

    async def settled(self) -> None:
        await asyncio.gather(*self._checking)

    async def _warn(self, budgets: tuple[Budget, ...], owner: str, now: float) -> None:
        """Once in a period as it nears its limit, and once as it reaches it."""
        for each in await self.standings(budgets, owner, now):
            budget, whose = each.budget, _whose(each.budget, owner)
            occasion = (budget, whose, _first_day(budget, now), each.is_used_up)
            if each.warning and occasion not in self._warned:
                self._warned[occasion] = True
                log.warning(
                    "a budget is used up" if each.is_used_up else "a budget is nearly used up",
                    budget=budget.name,
                    spent=round(each.spent or 0, 6),
                    limit=budget.limit,
                    **({"owner": whose[:8]} if whose else {}),
                )


def _whose(budget: Budget, owner: str | None) -> str | None:
    return owner if budget.each == "owner" else EVERYONE


def _first_day(budget: Budget, now: float) -> int:
    today = int(now // DAY)
    return today if budget.per == "day" else today - datetime.fromtimestamp(now, UTC).day + 1


def renewal_of(budget: Budget, now: float) -> float:
    first = datetime.fromtimestamp(_first_day(budget, now) * DAY, UTC)
    if budget.per == "day":
        return first.timestamp() + DAY
    return (first + timedelta(days=31)).replace(day=1).timestamp()


def spent_by_owner(
    db: Connection, budget: Budget, now: float, owner: str | None = None
) -> dict[str, float]:
    """In this period. A budget for all has one sum, under `EVERYONE`."""
    whose, day = _whose(budget, owner), _first_day(budget, now)
    rows = _OF_EACH.all(db, day=day) if whose is None else _OF_ONE.all(db, owner=whose, day=day)
    sums: dict[str, float] = defaultdict(float)
    for row in rows:
        if budget.covers(row.upstream):
            sums[row.owner] += row.amount
    # Sums of floats fall just short of a limit that they have reached.
    return {key: round(spent, 9) for key, spent in sums.items()}


def _most_spent(
    db: Connection, budgets: tuple[Budget, ...], now: float, owner: str | None
) -> list[float]:
    return [max(spent_by_owner(db, each, now, owner).values(), default=0.0) for each in budgets]


@brief
def _spent(db: Connection, budgets: tuple[Budget, ...], now: float, owner: str) -> list[float]:
    return _most_spent(db, budgets, now, owner)
