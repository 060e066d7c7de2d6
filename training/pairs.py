"""Reads recall/*.txt: a statement, then questions that it answers (+) and does not (-).

They are model-written and model-labelled.
"""

import zlib
from typing import NamedTuple

from tagged import CHECKING, HERE, Example

from senter_proxy.language.tags import Role


class Pair(NamedTuple):
    question: str
    statement: str
    answers: bool

    @property
    def is_for_checking(self):
        return zlib.crc32(self.statement.encode()) % CHECKING == 0


def pairs():
    paths = sorted((HERE / "recall").glob("*.txt"))
    lines = (line for path in paths for line in path.read_text("utf-8").splitlines())
    return [
        Pair(question[1:].strip(), statement, question[0] == "+")
        for statement, *questions in (line.split(" | ") for line in lines)
        for question in questions
    ]


def look_ups():
    """The questions that ask for one thing, as examples for the tagger."""
    asked = (each.question for each in pairs())
    return [
        Example("", ((Role.LOOK_UP, None, question),), "en")
        for question in dict.fromkeys(asked)
        if question.lower().startswith(("what", "when", "where", "who", "which", "how m", "how l"))
    ]
