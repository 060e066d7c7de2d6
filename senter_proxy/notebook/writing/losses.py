"""The count of what never reached the store, for /health and the log."""

import asyncio
from collections import Counter

import structlog

log = structlog.get_logger()

QUIET_S = 5.0  # between lines in the log; what is dropped meanwhile is summed


class Losses:
    def __init__(self) -> None:
        self.by_kind: Counter[str] = Counter()  # since the start
        self._unlogged: Counter[tuple[str, str]] = Counter()
        self._quiet: asyncio.TimerHandle | None = None

    def count(self, kind: str, cause: str, count: int = 1) -> None:
        self.by_kind[kind] += count
        self._unlogged[kind, cause] += count
        if self._quiet is None:
            self.report()

    def report(self) -> None:
        if self._quiet:
            self._quiet.cancel()
        loop = asyncio.get_running_loop()
        self._quiet = loop.call_later(QUIET_S, self.report) if self._unlogged else None
        for (kind, cause), count in self._unlogged.items():
            log.error("the notebook dropped writes", count=count, kind=kind, cause=cause)
        self._unlogged.clear()
