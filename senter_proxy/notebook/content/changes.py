"""Whether a reported change may bear on an earlier statement. It only ever raises a doubt."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from senter_proxy.language.text import stems
from senter_proxy.models.vectors import Vector, unpacked
from senter_proxy.notebook.content.items import Said

NEAR = 0.3  # cosine
TERSE = 4  # words of a change that names nothing: "make that Friday"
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


def _is_linked(change: Said, earlier: Said) -> bool:
    follows = change.session_id == earlier.session_id and earlier.session_id is not None
    return (
        (change.topic == earlier.topic and change.topic in WHOLE_TOPICS)
        or bool(change.stems & earlier.stems - _NO_SUBJECT)
        or (follows and (len(change.stems) <= TERSE or change.moment_id == earlier.moment_id))
    )
