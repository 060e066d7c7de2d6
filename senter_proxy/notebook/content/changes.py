"""Whether a reported change may bear on an earlier statement. It only ever raises a doubt."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from senter_proxy.language.text import stems
from senter_proxy.models.vectors import Vector, unpacked
from senter_proxy.notebook.content.items import Said

NEAR = 0.35  # cosine
TERSE, BARE = 5, 2  # words of a change that may name nothing: "make that Friday"
FEW_WORDS = 12  # two longer sentences share some word by chance
# A change in one of these may share no word with what it ends.
WHOLE_TOPICS = ("name", "place", "work", "diet", "health", "style")
_NO_SUBJECT = stems("new got get actually use like need want go going last one day year week time")

S = TypeVar("S", bound=Said)


def cosines(said: Sequence[Said], vector: Vector | bytes | None) -> list[float]:
    """0 for one that has no vector yet."""
    if vector is None or not said:
        return [0.0] * len(said)
    other = unpacked([vector])[0] if isinstance(vector, bytes) else vector
    own = unpacked([each.vector or bytes(2 * len(other)) for each in said])
    found: list[float] = np.einsum("sd,d->s", own, other).tolist()
    return found


def changes_to(earlier: Said, among: Iterable[S]) -> list[S]:
    later = [each for each in among if each.is_change and each.order > earlier.order]
    return [
        change
        for change, cosine in zip(later, cosines(later, earlier.vector), strict=True)
        if cosine >= NEAR or _is_linked(change, earlier)
    ]


def shares_its_topic(later: Said, earlier: Said) -> bool:
    return later.topic == earlier.topic and later.topic in WHOLE_TOPICS


def _is_linked(change: Said, earlier: Said) -> bool:
    if shares_its_topic(change, earlier):
        return True
    shared, shorter = (
        change.stems & earlier.stems - _NO_SUBJECT,
        min(len(change.stems), len(earlier.stems)),
    )
    if len(shared) > (len(change.stems) > FEW_WORDS and shorter > TERSE):
        return True
    return names_nothing(change, earlier, TERSE)


def names_nothing(change: Said, earlier: Said, terse: int = BARE + 1) -> bool:
    """It has only its place in the conversation to show what it is about."""
    if change.session_id != earlier.session_id or earlier.session_id is None:
        return False
    is_next = earlier.moment_id in (change.follows, change.moment_id)
    return len(change.stems) <= (terse if is_next else BARE)
