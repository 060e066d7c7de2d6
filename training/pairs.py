"""Reads recall/*.txt, which is model-written and model-labelled.

Each line has a statement, then questions that it answers (+) and does not (-).
"""

import zlib
from typing import NamedTuple

from tagged import CHECKING, HERE, Example

from senter_proxy.language.tags import Role


class Pair(NamedTuple):
    question: str
    statement: str
    fits: bool

    @property
    def is_for_checking(self):
        return zlib.crc32(self.statement.encode()) % CHECKING == 0


def pairs():
    paths = sorted((HERE / "recall").glob("*.txt"))
    lines = (line for path in paths for line in path.read_text("utf-8").splitlines())
    return [
        Pair(question[1:].strip(), statement, {"+": True, "-": False}[question[0]])
        for statement, *questions in (line.split(" | ") for line in lines)
        for question in questions
    ]


def look_ups():
    """The questions that ask for one thing, as examples for the tagger."""
    return [
        Example("", ((Role.LOOK_UP, None, question),), "en")
        for question in dict.fromkeys(each.question for each in pairs())
        if question.lower().startswith(("what", "when", "where", "who", "which", "how m", "how l"))
    ]
