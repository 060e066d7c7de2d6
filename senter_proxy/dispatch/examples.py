"""Whether a text means what a rule's examples do, by the sentence encoder."""

from collections.abc import Iterable
from textwrap import wrap

import numpy as np

from senter_proxy.language.text import sentences
from senter_proxy.models.roster import Models
from senter_proxy.models.vectors import unit
from senter_proxy.policy.wiring.rules import DispatchRule

SIMILARITY = 0.35
PIECE = 600  # characters; the encoder reads little more


def request_in(words: str) -> list[str]:
    """The message, and for a longer one the sentences at its ends, where people say what for."""
    said = sentences(words[: PIECE * 2])[:1] + sentences(words[-PIECE * 2 :])[-1:]
    return list(dict.fromkeys(each[:PIECE] for each in (words, *said) if each))


def all_of(words: str) -> list[str]:
    """As `request_in`, and every part of it besides."""
    return [*request_in(words), *(wrap(words, PIECE // 2) if len(words) > PIECE // 2 else ())]


async def resemble(rule: DispatchRule, pieces: Iterable[str], models: Models) -> bool:
    known = np.stack([await models.embed(each) for each in rule.examples])
    known = np.vstack([known, unit(known.mean(axis=0))])
    for piece in pieces:
        if (known @ await models.embed(piece)).max() >= (rule.similarity or SIMILARITY):
            return True
    return False
