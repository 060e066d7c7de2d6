"""Upstreams that have just failed. They are tried last, until their rest is over."""

import contextlib
import math
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from cachetools import LRUCache

from senter_proxy.upstreams.target import Target

FIRST_REST_S, LONGEST_REST_S = 5.0, 120.0
LONGEST_ASKED_S = 86_400.0
MOST_RESTS = 10_000


class _Whom(NamedTuple):
    """Empty fields mean all."""

    upstream: str
    url: str
    model: str = ""
    owner: str = ""


class _Rest(NamedTuple):
    until: float
    seconds: float
    cause: str


class Rests:
    """A request can provoke an error, so one owner's rests nobody else's unless the server asks."""

    def __init__(self) -> None:
        self._rests: LRUCache[_Whom, _Rest] = LRUCache(MOST_RESTS)

    def unreachable(self, target: Target, now: float) -> None:
        self._rest(_Whom(target.name, target.url), "no connection", now)

    def failed(
        self, target: Target, owner: str, cause: str, headers: Mapping[str, str], now: float
    ) -> None:
        asked_s = _retry_after(headers, now)
        is_for_all = asked_s is not None and target.key is not None
        whom = _Whom(target.name, target.url, target.model, "" if is_for_all else owner)
        self._rest(whom, cause, now, asked_s)

    def answered(self, target: Target, owner: str) -> None:
        for whom in _concerned(target, owner) if self._rests else ():
            self._rests.pop(whom, None)

    def includes(self, target: Target, owner: str, now: float) -> bool:
        rests = map(self._rests.get, _concerned(target, owner))
        return any(rest and rest.until > now for rest in rests)

    def causes(self, now: float) -> dict[str, str]:
        """By upstream, for those that are resting."""
        resting = self._rests.items()
        return {whom.upstream: rest.cause for whom, rest in resting if rest.until > now}

    def _rest(self, whom: _Whom, cause: str, now: float, asked_s: float | None = None) -> None:
        before = self._rests.get(whom)
        if before and before.until > now and asked_s is None:
            return  # requests that were under way together are one failure
        is_again = before is not None and now - before.until < LONGEST_REST_S
        doubled = before.seconds * 2 if before and is_again else 0.0
        seconds = min(max(FIRST_REST_S, doubled), LONGEST_REST_S) if asked_s is None else asked_s
        self._rests[whom] = _Rest(now + seconds, seconds, cause)


def _concerned(target: Target, owner: str) -> tuple[_Whom, ...]:
    whom = _Whom(target.name, target.url)
    return whom, whom._replace(model=target.model), whom._replace(model=target.model, owner=owner)


def _retry_after(headers: Mapping[str, str], now: float) -> float | None:
    said = headers.get("Retry-After", "")
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers.get("Retry-After-Ms", "")) / 1000,
        lambda: float(said),
        lambda: parsedate_to_datetime(said).timestamp() - now,
    )
    for reading in readings:
        with contextlib.suppress(ValueError, OverflowError):
            if math.isfinite(seconds := reading()):
                return min(max(0.0, seconds), LONGEST_ASKED_S)
    return None
