"""Whether something said later may have made a statement out of date. A model judges each pair."""

from collections.abc import Iterable

from senter_proxy.language.text import normalise
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.notebook.content.changes import (
    NEAR,
    changes_to,
    cosines,
    names_nothing,
    shares_its_topic,
)
from senter_proxy.notebook.content.items import Said

MOST_JUDGED = 10
# The odds that raise a doubt: for a linked change, for any change or the same topic, and the rest.
LINKED, LIKELY, PLAIN = 0.04, 0.5, 0.9


async def may_be_outdated(models: Understanding, said: Said, others: Iterable[Said]) -> bool:
    own = normalise(said.text)
    after = {normalise(each.text): each for each in others if each.order > said.order}
    later = [each for words, each in after.items() if not _is_the_same(each, words, said, own)]
    linked = {id(each) for each in changes_to(said, later)}
    suspects: list[tuple[float, float, Said]] = []
    for each, cosine in zip(later, cosines(later, said.vector), strict=True):
        is_near, is_linked = cosine >= NEAR or shares_its_topic(each, said), id(each) in linked
        if is_linked and names_nothing(each, said):
            return True
        if models.is_foreign(each.text):  # the judge reads only English
            if is_linked or is_near:
                return True
        elif is_near or each.is_change:
            is_likely = each.is_change or shares_its_topic(each, said)
            least = LINKED if is_linked else LIKELY if is_likely else PLAIN
            suspects.append((least, cosine + shares_its_topic(each, said) * NEAR, each))
    if len(linked) > MOST_JUDGED:
        return True
    judged = sorted(suspects, key=lambda s: (s[0] != LINKED, s[0] / 2 - s[1]))[:MOST_JUDGED]
    odds = await models.outdating(said.text, [each.text for *_, each in judged]) if judged else []
    return any(found >= least for found, (least, *_) in zip(odds, judged, strict=True))


def _is_the_same(other: Said, its_words: str, said: Said, words: str) -> bool:
    """A fact and the sentence that it is from count as one."""
    is_nested = its_words in words or words in its_words
    return its_words == words or (is_nested and other.moment_id == said.moment_id)
