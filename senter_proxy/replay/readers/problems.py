"""Naming what cannot be read, so that the rest of a file still is."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from senter_proxy.failure import Quotable
from senter_proxy.language.text import well_formed
from senter_proxy.wire.coding import Unreadable

_OTHER_SHAPE = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)


@dataclass(frozen=True)
class Problems:
    """Those of one file, or of one place in it."""

    found: list[str]
    where: str

    def at(self, place: object) -> "Problems":
        return Problems(self.found, f"{self.where}:{place}")

    def add(self, cause: object) -> None:
        self.found.append(well_formed(f"{self.where}: {cause}"))

    @contextlib.contextmanager
    def caught(self, otherwise: str) -> Iterator[None]:
        """`otherwise` is the cause where the JSON has another shape than its reader expects."""
        try:
            yield
        except Quotable as error:
            self.add(error)
        except (*_OTHER_SHAPE, Unreadable):
            self.add(otherwise)
