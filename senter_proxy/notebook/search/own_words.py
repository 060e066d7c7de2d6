"""The person's own statements and facts that are nearest to a question."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection

from senter_proxy.language.text import normalise, stems
from senter_proxy.models.vectors import Vector
from senter_proxy.notebook.content.changes import cosines
from senter_proxy.notebook.content.items import Fact, Said
from senter_proxy.notebook.content.outcomes import was_edited_away
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.sources import Source, of_fact, of_moment
from senter_proxy.notebook.content.statements import newest_statements, statements_in
from senter_proxy.notebook.content.visible_facts import current_facts, withdrawn_facts

WORDS_WEIGHT = 0.35  # beside a cosine

# Each look-up goes through more statements than `normalise` remembers.
_wording = lru_cache(maxsize=2048)(normalise)


@dataclass(frozen=True)
class Near:
    said: Said
    cosine: float
    shared: float  # of the question's words

    @property
    def text(self) -> str:
        asked = self.said.asked if isinstance(self.said, Fact) else None
        return f"{asked} {self.said.text}" if asked else self.said.text

    @property
    def source(self) -> Source:
        said = self.said
        return of_fact(said.id) if isinstance(said, Fact) else of_moment(said.moment_id or 0)


def nearest(said: Iterable[Said], words: str, vector: Vector | None, most: int) -> list[Near]:
    """Of those with the same wording, the last stands for all."""
    distinct = list({_wording(each.text): each for each in said}.values())
    named = stems(words)
    found = [
        Near(each, cosine, len(named & each.stems) / max(1, len(named)))
        for each, cosine in zip(distinct, cosines(distinct, vector), strict=True)
    ]
    return sorted(found, key=lambda near: -near.cosine - WORDS_WEIGHT * near.shared)[:most]


def own_words(
    db: Connection, place: Place, words: str, vector: Vector | None, found: list[int], most: int
) -> list[Near]:
    """Among the facts, the newest statements, and those of the moments in `found`."""
    known = current_facts(db, place)
    facts = [
        near.said for near in nearest(_shortlist(known, words, vector), words, vector, 4 * most)
    ]
    said = sorted([*statements_in(db, place, found), *newest_statements(db, place)], key=_order)
    near = nearest([*said, *facts], words, vector, 3 * most)
    withdrawn = [normalise(fact.text) for fact in withdrawn_facts(db, place)]
    return [each for each in near if _stands(db, place, each.said, withdrawn)][:most]


def _shortlist(facts: list[Fact], words: str, vector: Vector | None) -> list[Fact]:
    named, near = stems(words), cosines(facts, vector)
    least = sorted(near)[-100:][0] if near else 0
    return [f for f, c in zip(facts, near, strict=True) if c >= least or named <= f.stems]


def _order(said: Said) -> tuple[float, int, int]:
    return said.order


def _stands(db: Connection, place: Place, said: Said, withdrawn: list[str]) -> bool:
    if not isinstance(said, Fact) and any(each in normalise(said.text) for each in withdrawn):
        return False
    if said.session_id is None or said.moment_id is None:
        return True
    on_branch = place.on_branch(said.session_id, said.moment_id)
    return on_branch or not was_edited_away(db, said.session_id, said.moment_id)
