"""What a translation refuses, and what it leaves out."""

import re
from collections.abc import Collection

from senter_proxy.failure import Quotable
from senter_proxy.turn import Json

MOST_NAMES = 20
_NAME = re.compile(r"[\w.:-]{1,64}", re.ASCII)


class Untranslatable(Quotable):
    """Its message names something without which the request would mean another thing."""


def named(name: object) -> str:
    """A client chooses its own field and type names, and these reach the log."""
    return name if isinstance(name, str) and _NAME.fullmatch(name) else "unnamed"


class LeftOut(list[str]):
    def add(self, name: object) -> None:
        if named(name) not in self and len(self) < MOST_NAMES:
            self.append(named(name))

    def all_but(self, carried: Collection[str], fields: Json, prefix: str = "") -> None:
        for key, value in fields.items():
            if key not in carried and value not in (None, "", [], {}):
                self.add(prefix + key)
