"""Whether something said later may have made a statement out of date.

No small model can tell whether it has, so it is enough that it may be about the same thing. The
thresholds are cosines with the statement or the question, whichever is nearer.
"""

from collections.abc import Sequence

from senter_proxy.language.gist import is_pleasantry
from senter_proxy.language.statements import holds_a_figure, subject_of
from senter_proxy.language.text import is_question, normalise
from senter_proxy.models.vectors import Vector
from senter_proxy.notebook.content.changes import (
    FEW_WORDS,
    cosines,
    names_nothing,
    shares_its_topic,
)
from senter_proxy.notebook.content.items import Said

A_CHANGE, ANY_CHANGE, A_REMARK, A_FIGURE, AN_ACCOUNT = 0.1, 0.45, 0.3, 0.2, 0.6
LEAD = 0.1  # by which another statement must be nearer to a change, to be taken for its subject
ONE_AT_A_TIME = ("name", "place", "diet")
LONG, NEXT_SENTENCE = 600, 40  # characters of a message, and between two statements
TERSE = 35  # characters


def may_be_outdated(said: Said, asked: Vector | None, known: Sequence[Said]) -> bool:
    """`known` is what else the person has said, before and since."""
    others = [each for each in known if not _is_the_same(each, said)]
    later = [each for each in others if each.order > said.order]
    nearness = map(max, cosines(later, said.vector), cosines(later, asked))
    return any(
        _bears_on(each, said, cosine, others) for each, cosine in zip(later, nearness, strict=True)
    )


def may_take_it_back(message: str) -> bool:
    """For the very next one. "jk" and "try 100" are like no statement, and yet they change it."""
    if len(message) >= TERSE or is_question(message) or is_pleasantry(message):
        return False
    return not subject_of(message) or holds_a_figure(message)


def _bears_on(later: Said, said: Said, cosine: float, others: Sequence[Said]) -> bool:
    if _is_in_an_account(later, said):
        return later.is_change and cosine >= AN_ACCOUNT
    is_next = said.moment_id in (later.follows, later.moment_id)
    is_rival = shares_its_topic(later, said) and later.topic in ONE_AT_A_TIME
    is_figure = holds_a_figure(later.text) and holds_a_figure(said.text)
    if not later.is_change:
        if is_rival and later.topic != "diet" and len(said.stems) <= FEW_WORDS:
            return True
        # Within a conversation, people stay on a subject without changing what they have said.
        is_elsewhere = later.session_id != said.session_id or (is_next and is_figure)
        least = A_FIGURE if is_figure else A_REMARK
        return is_elsewhere and cosine >= least and cosine >= _nearest_before(later, others)
    if is_next or is_rival or cosine >= ANY_CHANGE or (is_figure and names_nothing(later, said)):
        return True
    return cosine >= A_CHANGE and cosine + LEAD >= _nearest_before(later, others)


def _nearest_before(later: Said, others: Sequence[Said]) -> float:
    before = [each for each in others if each.order[:2] < later.order[:2]]
    return max(cosines(before, later.vector), default=0.0)


def _is_in_an_account(later: Said, said: Said) -> bool:
    """A long account touches on everything, and any new answer in it is a rival's business."""
    gap = later.start - said.start - len(said.text)
    is_beside = later.moment_id == said.moment_id and gap <= NEXT_SENTENCE
    return later.message_length > LONG and not (is_beside and len(later.stems) <= FEW_WORDS)


def _is_the_same(other: Said, said: Said) -> bool:
    """A fact and the sentence that it is from count as one."""
    its, own = normalise(other.text), normalise(said.text)
    return its == own or ((its in own or own in its) and other.moment_id == said.moment_id)
