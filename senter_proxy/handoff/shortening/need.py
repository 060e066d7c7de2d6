"""Whether a turn needs the history that a checkpoint leaves out.

A classifier reads the turn, and the history is searched for its words. The likelier the need, the
more is brought back.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from senter_proxy.failure import Unavailable
from senter_proxy.language.text import edges, is_foreign, is_question, sentences, stems
from senter_proxy.models.heads import load_heads
from senter_proxy.models.roster import Models
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.models.vectors import Vector
from senter_proxy.turn import Message, once_per_message

READ = 240  # characters at each end of a turn, as in the classifier's training
EDGE = 1000  # and for the search
RARE = 3  # messages, at most, that hold a word which points to them
# Odds that it leans on old history.
IF_IT_NAMES_SOME, MAY, MAY_WELL, DOES = 0.05, 0.1, 0.2, 0.5
NEEDS_ALL = 0.35


class Need(IntEnum):
    NOTHING = 0
    GLANCE = 1
    LOOK = 2
    SEARCH = 3
    EVERYTHING = 4


class Odds(NamedTuple):
    some: float
    all: float


IN_DOUBT = Odds(1.0, 1.0)


def expect(words: str, models: Models) -> None:
    """Ahead of `odds_for`, which then need not wait for the encoder."""
    if words and models.encoder:
        models.encoder.expect(words[:READ])


async def odds_for(words: str, models: Models) -> tuple[Odds, Vector | None]:
    """With the turn's vector, for searching. The classifier reads only English."""
    ends = dict.fromkeys((words[:READ], words[-READ:]))
    try:
        vector = await models.understanding.embed(edges(words, READ))
        if not words or hints_for(words).is_foreign or is_foreign(words):
            return IN_DOUBT, vector
        judged = [load_heads().need.probabilities(end, await models.embed(end)) for end in ends]
    except Unavailable:
        return IN_DOUBT, None
    return Odds(1 - min(e["free"] for e in judged), max(e["all"] for e in judged)), vector


def assess(odds: Odds, words: str, left_out: Sequence[Message], in_view: Sequence[Message]) -> Need:
    had_attachments = any(each.part for message in left_out for each in message.attachments)
    if odds.all >= NEEDS_ALL or (had_attachments and odds.some >= MAY_WELL):
        return Need.EVERYTHING  # a search cannot bring a picture back
    if odds.some >= DOES:
        return Need.SEARCH
    seen = "".join(map(_vocabulary, in_view))
    new = [f" {word} " for word in stems(edges(words, EDGE)) if f" {word} " not in seen]
    unseen = "".join(map(_vocabulary, left_out)) if new else ""
    names_some = any(0 < unseen.count(word) <= RARE for word in new)
    # A bare question may use other words than the history did: "food" for "catering".
    names_some |= bool(new) and is_question(words) and len(sentences(words)) == 1
    if odds.some >= MAY_WELL:
        return Need.LOOK if names_some or odds.some >= 1.5 * MAY_WELL else Need.GLANCE
    return Need.GLANCE if odds.some >= (IF_IT_NAMES_SOME if names_some else MAY) else Need.NOTHING


@once_per_message
def _vocabulary(message: Message) -> str:
    """As text, which takes a tenth of a set's memory."""
    return f" {' '.join(stems(message.as_record))} "
