"""What is wrong with the notebook now. It is logged once, however often the work is tried."""

import contextlib
from collections.abc import Iterator

import structlog

from senter_proxy.failure import describe
from senter_proxy.notebook.store.database import Busy

log = structlog.get_logger()


class Problems:
    def __init__(self) -> None:
        self._by_work: dict[str, str] = {}

    @property
    def first(self) -> str | None:
        return next(iter(self._by_work.values()), None)

    def failed(self, work: str, error: Exception) -> None:
        if not self._by_work:
            log.error("the notebook is failing; requests go on without it", cause=describe(error))
        self._by_work[work] = describe(error)

    def succeeded(self, work: str) -> None:
        self._by_work.pop(work, None)

    @contextlib.contextmanager
    def caught(self, work: str) -> Iterator[None]:
        try:
            yield
        except Busy:
            pass  # slow is not failing, and the work comes round again
        except Exception as error:
            self.failed(work, error)
        else:
            self.succeeded(work)
