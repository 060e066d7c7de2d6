"""Short hashes of the words of forgotten statements, for where no moment leads to them.

That is a history which was never stored, or an exchange that was still waiting to be.
"""

import re
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection, bindparam, delete, insert, select

from senter_proxy.language import lexicon
from senter_proxy.language.text import stems
from senter_proxy.notebook.content.history import digest
from senter_proxy.notebook.content.wording import FRAMING, cut_sentences
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import forgotten

SELF, DENIED = "self", "not"
_DENIES = re.compile(r"\b(no|not|never)\b|n['’]t\b(?! forget)", re.I)
_MARKS = Prepared(
    select(*forgotten.c["id", "word_hashes"]).where(forgotten.c.owner_id == bindparam("owner"))
)


def _hashed(words: frozenset[str]) -> frozenset[str]:
    # Short on purpose: enough to know the words again, too little to prove what they were.
    return frozenset(digest(word)[:6] for word in words)


# The first release left the last three out of its marks.
_IGNORED = _hashed(FRAMING | stems("number called named"))


def mark_of(text: str) -> frozenset[str]:
    traits = {SELF: lexicon.NAMES_THE_PERSON.search(text), DENIED: _DENIES.search(text)}
    return (_hashed(stems(text)) - _IGNORED).union(filter(traits.get, traits))


@dataclass(frozen=True)
class Marks:
    by_words: dict[frozenset[str], frozenset[str]]

    @classmethod
    def of(cls, db: Connection, owner_id: int | None) -> Self:
        marks = (frozenset(row.word_hashes) - _IGNORED for row in _MARKS.all(db, owner=owner_id))
        return cls({words: mark for mark in marks if (words := mark - {SELF})})

    def cut_statements(self, text: str) -> str:
        """The sentences that say just what was forgotten."""

        def is_marked(sentence: str) -> bool:
            own = mark_of(sentence)
            return own - {SELF} in self.by_words and self.by_words[own - {SELF}] <= own

        return cut_sentences(text, is_marked) if self.by_words else text

    def cut_mentions(self, text: str) -> str:
        """Also those that say more. For a text that was made from something forgotten."""

        def holds_one(sentence: str) -> bool:
            return any(map(mark_of(sentence).issuperset, self.by_words.values()))

        return cut_sentences(text, holds_one) if self.by_words else text


def add_mark(db: Connection, owner_id: int, statement: str) -> None:
    if (mark := mark_of(statement)) - {SELF, DENIED}:
        db.execute(insert(forgotten).values(owner_id=owner_id, word_hashes=sorted(mark)))


def lift_mark(db: Connection, owner_id: int | None, told_again: str) -> None:
    for row in _MARKS.all(db, owner=owner_id):
        if frozenset(row.word_hashes) - _IGNORED - {SELF} == mark_of(told_again) - {SELF}:
            db.execute(delete(forgotten).where(forgotten.c.id == row.id))
