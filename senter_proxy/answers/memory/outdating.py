"""Whether something said later may have made a statement out of date. A model judges each pair."""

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

MOST_JUDGED = 8
# The judge's odds that raise a doubt.
LINKED, LIKELY, UNLIKELY = 0.05, 0.5, 0.9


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
        elif least := _least(each, said, cosine, is_linked):
            suspects.append((least, cosine, each.text))
    judged = sorted(suspects, key=lambda s: s[0] / 2 - s[1])[:MOST_JUDGED]
    odds = await models.outdating(said.text, [text for *_, text in judged]) if judged else []
    return any(found >= least for found, (least, *_) in zip(odds, judged, strict=True))


def _least(later: Said, said: Said, cosine: float, is_linked: bool) -> float | None:
    """A long account touches on everything, and any new answer in it is a rival's business."""
    if len(later.stems) > FEW_WORDS:
        return LIKELY if later.is_change and cosine >= NEAR else None
    if later.is_change:
        return LINKED if is_linked else LIKELY
    if len(said.stems) > FEW_WORDS:
        return None
    return LIKELY if shares_its_topic(later, said) else UNLIKELY if cosine >= NEAR else None


def _only_points(change: Said, said: Said) -> bool:
    """ "Just kidding" and "now the 3rd" tell the judge nothing."""
    is_next = said.moment_id in (change.follows, change.moment_id)
    is_figure = holds_a_figure(change.text) and holds_a_figure(said.text)
    return names_nothing(change, said) and (is_next or is_figure)


def _is_the_same(other: Said, said: Said) -> bool:
    """A fact and the sentence that it is from count as one."""
    its, own = normalise(other.text), normalise(said.text)
    return its == own or ((its in own or own in its) and other.moment_id == said.moment_id)
