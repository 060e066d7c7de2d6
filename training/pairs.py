"""Reads the labelled pairs, which are model-written and model-labelled.

recall/*.txt: a statement, then questions that it answers (+) and does not (-).
changes/*.txt: a statement, then later ones that make it out of date (+) and do not (-).
"""

import zlib
from typing import NamedTuple

from tagged import CHECKING, HERE, Example

from senter_proxy.language.tags import Role


class Pair(NamedTuple):
    other: str
    statement: str
    fits: bool

    @property
    def is_for_checking(self):
        return zlib.crc32(self.statement.encode()) % CHECKING == 0


def pairs(folder):
    paths = sorted((HERE / folder).glob("*.txt"))
    lines = (line for path in paths for line in path.read_text("utf-8").splitlines())
    return [
        Pair(other[1:].strip(), statement, {"+": True, "-": False}[other[0]])
        for statement, *others in (line.split(" | ") for line in lines)
        for other in others
    ]


def look_ups():
    """The questions that ask for one thing, as examples for the tagger."""
    asked = (each.other for each in pairs("recall"))
    return [
        Example("", ((Role.LOOK_UP, None, question),), "en")
        for question in dict.fromkeys(asked)
        if question.lower().startswith(("what", "when", "where", "who", "which", "how m", "how l"))
    ]
