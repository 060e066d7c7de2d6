"""Whether something said later may have made a statement out of date."""

import math
from collections.abc import Iterable

from senter_proxy.language.statements import holds_a_figure
from senter_proxy.language.text import normalise
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.notebook.content.changes import (
    FEW_WORDS,
    NEAR,
    changes_to,
    cosines,
    names_nothing,
    shares_its_topic,
)
from senter_proxy.notebook.content.items import Said

MOST_JUDGED = 6
# The judge's logits that raise a doubt. The first two fall as the cosine rises.
LINKED, LIKELY, SPELT_OUT = -4.0, -3.0, 2.0
ONE_AT_A_TIME = ("name", "place")
USUAL_COSINE, PER_COSINE = 0.2, 10
DEEP = 200  # characters into a message
NEXT_SENTENCE = 40  # characters between two statements


async def may_be_outdated(models: Understanding, said: Said, others: Iterable[Said]) -> bool:
    after = {normalise(each.text): each for each in others if each.order > said.order}
    later = [each for each in after.values() if not _is_the_same(each, said)]
    linked = set(map(id, changes_to(said, later)))
    suspects: list[tuple[float, float, str]] = []
    for each, cosine in zip(later, cosines(later, said.vector), strict=True):
        is_linked = id(each) in linked
        if _is_plainly_so(each, said):
            return True
        if models.is_foreign(each.text):  # the judge reads only English
            if is_linked or cosine >= NEAR or shares_its_topic(each, said):
                return True
        elif (least := _least(each, said, cosine, is_linked)) is not None:
            suspects.append((least, -cosine, each.text))
    judged = sorted(suspects)[:MOST_JUDGED]
    odds = await models.outdating(said.text, [text for *_, text in judged]) if judged else []
    needed = (1 / (1 + math.exp(-least)) for least, *_ in judged)
    return any(found >= least for found, least in zip(odds, needed, strict=True))


def _is_plainly_so(later: Said, said: Said) -> bool:
    """ "Just kidding" and "now the 3rd" tell the judge nothing, and it knows few places."""
    if _is_in_an_account(later, said):
        return False
    if shares_its_topic(later, said) and later.topic in ONE_AT_A_TIME:
        return len(said.stems) <= FEW_WORDS or later.is_change
    is_next = said.moment_id in (later.follows, later.moment_id)
    is_figure = holds_a_figure(later.text) and holds_a_figure(said.text)
    return later.is_change and (is_next or (is_figure and names_nothing(later, said)))


def _is_in_an_account(later: Said, said: Said) -> bool:
    """A long account touches on everything, and any new answer in it is a rival's business."""
    end = said.start + len(said.text) if later.moment_id == said.moment_id else 0
    return len(later.stems) > FEW_WORDS or later.start > max(DEEP, end + NEXT_SENTENCE)


def _least(later: Said, said: Said, cosine: float, is_linked: bool) -> float | None:
    if _is_in_an_account(later, said):
        return SPELT_OUT if later.is_change and cosine >= NEAR else None
    if not later.is_change and len(said.stems) > FEW_WORDS:
        return None
    if later.is_change or shares_its_topic(later, said):
        return (LINKED if is_linked else LIKELY) - PER_COSINE * (cosine - USUAL_COSINE)
    return SPELT_OUT if cosine >= NEAR else None


def _is_the_same(other: Said, said: Said) -> bool:
    """A fact and the sentence that it is from count as one."""
    its, own = normalise(other.text), normalise(said.text)
    return its == own or ((its in own or own in its) and other.moment_id == said.moment_id)
