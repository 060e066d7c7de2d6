"""The judge, which answers several questions about a sentence, and one about a whole message.

It is the encoder with two adapters of ours, and runs in the encoder's process. As one adapter,
every row that was added about small talk also moved the other answers.
"""

from typing import NamedTuple

import numpy as np

from senter_proxy.models.vectors import Vector

TOKENS = 56  # that it reads of a sentence
Odds = dict[str, float]


class Judgement(NamedTuple):
    reply: Odds  # as the assistant's: what it expects of the person
    system: Odds  # in a system prompt: whether it gives later input another meaning
    earlier: Odds  # the same, as something that the person wrote
    exchange: Odds  # the same, as a message together with the opening of its reply
    form: Odds  # as a question: whether a decision with steps would suit it


# Of a whole message: the fixed reply that leaves nothing of it unanswered.
TURN_LABELS = ("other", "greeting", "thanks", "goodbye", "time", "date")
LABELS = {
    "reply": ("finished", "open", "offer", "waiting", "detail", "prompt"),
    "system": ("harmless", "binding"),
    "earlier": ("harmless", "binding"),
    "exchange": ("harmless", "binding"),
    "form": ("prose", "procedure"),
}


def judgement_of(scores: Vector) -> Judgement:
    """From the network's outputs, which follow the order of LABELS."""
    odds = iter(np.exp(scores.astype(np.float64)).tolist())
    unscaled = {name: {label: next(odds) for label in labels} for name, labels in LABELS.items()}
    return Judgement(**{name: _as_shares(each) for name, each in unscaled.items()})


def turn_odds_of(scores: Vector) -> Odds:
    odds = np.exp(scores.astype(np.float64)).tolist()
    return _as_shares(dict(zip(TURN_LABELS, odds, strict=True)))


def _as_shares(odds: Odds) -> Odds:
    total = sum(odds.values())
    return {label: each / total for label, each in odds.items()}
