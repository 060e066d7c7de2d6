"""Whether something said later may have made a statement out of date. A model judges each pair."""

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
LINKED, LIKELY, SPELT_OUT = -3.5, -2.0, 2.0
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
        if is_linked and _only_points(each, said):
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


def _least(later: Said, said: Said, cosine: float, is_linked: bool) -> float | None:
    """A long account touches on everything, and any new answer in it is a rival's business."""
    if len(later.stems) > FEW_WORDS or later.start > DEEP:
        return SPELT_OUT if later.is_change and cosine >= NEAR else None
    nearer = PER_COSINE * (cosine - USUAL_COSINE)
    if later.is_change:
        return (LINKED if is_linked else LIKELY) - nearer
    if len(said.stems) > FEW_WORDS:
        return None
    if shares_its_topic(later, said):
        return LIKELY - nearer
    return SPELT_OUT if cosine >= NEAR else None


def _only_points(change: Said, said: Said) -> bool:
    """ "Just kidding" and "now the 3rd" tell the judge nothing."""
    end = said.start + len(said.text) if change.moment_id == said.moment_id else 0
    if change.start > max(DEEP, end + NEXT_SENTENCE):
        return False
    is_next = said.moment_id in (change.follows, change.moment_id)
    is_figure = holds_a_figure(change.text) and holds_a_figure(said.text)
    return names_nothing(change, said) and (is_next or is_figure)


def _is_the_same(other: Said, said: Said) -> bool:
    """A fact and the sentence that it is from count as one."""
    its, own = normalise(other.text), normalise(said.text)
    return its == own or ((its in own or own in its) and other.moment_id == said.moment_id)
