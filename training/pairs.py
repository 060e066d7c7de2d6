"""Reads the labelled pairs, which are model-written and model-labelled.

recall/*.txt: a statement, then questions that it answers (+) and does not (-).
changes/*.txt: a statement, then later ones that make it out of date (+) and do not (-).
"""

import zlib
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from tagged import CHECKING, HERE, Example

from senter_proxy.language.tags import OWN, Role
from senter_proxy.language.text import sentences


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


def compatible(known, statements, embed):
    """Most of what a person says next changes nothing, however near it is in meaning."""
    found, passing = [], set()
    for each in known:
        own = [(role, text.strip()) for role, _, text in each.segments if role in OWN]
        passing |= {text for role, text in own if role is Role.PASSING}
        if Role.CHANGE not in each.roles:
            said = [piece for _, text in own for piece in sentences(text)]
            found += [Pair(later, earlier, False) for earlier, later in pairwise(said)]
    passing = sorted(passing)
    vectors = np.array(list(map(embed, passing)))
    for number, statement in enumerate(statements):
        # The very nearest may give the same thing another value.
        near = np.argsort(-(vectors @ embed(statement)))[2:4]
        found += [Pair(passing[at], statement, False) for at in near]
        found += [Pair(statement, statement, False)] * (number % 6 == 0)
    return found


def look_ups():
    """The questions that ask for one thing, as examples for the tagger."""
    asked = (each.other for each in pairs("recall"))
    return [
        Example("", ((Role.LOOK_UP, None, question),), "en")
        for question in dict.fromkeys(asked)
        if question.lower().startswith(("what", "when", "where", "who", "which", "how m", "how l"))
    ]
