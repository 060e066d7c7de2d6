"""Reads recall/*.txt: a statement, then questions that it answers (+) and does not (-).

They are model-written and model-labelled.
"""

import zlib
from typing import NamedTuple

from tagged import CHECKING, HERE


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
