"""What has been forgotten of a history that a client still holds, and sends again.

The store knows such a message by its hash. The forgotten words themselves come from the client's
copy, so they need not be kept, and no other conversation is searched for them.
"""

from collections import Counter
from dataclasses import replace
from functools import cached_property

from sqlalchemy import Connection, bindparam, exists, select

from senter_proxy.language.secrets import masked
from senter_proxy.notebook.content.echoes import Echoes
from senter_proxy.notebook.content.history import History, content_hash
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.marks import Marks
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.content.wording import GONE, missing_from, quoted_in
from senter_proxy.notebook.store.prepared import Prepared, Record, among
from senter_proxy.notebook.store.tables import cuts, forgotten, moments, sessions
from senter_proxy.turn import Message

MOST_ECHOED = 500  # of the newest forgotten messages, whose echoes are looked for
READ = 20_000  # characters of each

_parents = moments.alias("parents")
_CUTS = select(
    cuts.c.content_hash,
    *moments.c["id", "text", "origin"],
    _parents.c.content_hash.label("follows"),
).select_from(
    cuts.join(moments, moments.c.id == cuts.c.moment_id).outerjoin(
        _parents, _parents.c.id == moments.c.parent_id
    )
)
_OWNED = cuts.c.owner_id == bindparam("owner")
_IN_SESSIONS = Prepared(
    _CUTS.add_columns(cuts.c.session_id).where(among(cuts.c.session_id, "sessions"))
)
_OF_MESSAGES = Prepared(
    _CUTS.add_columns(*sessions.c["apart", "family_id"])
    .join(sessions, sessions.c.id == cuts.c.session_id)
    .where(_OWNED, among(cuts.c.content_hash, "hashes"))
)
_EVER = Prepared(
    select(exists().where(_OWNED) | exists().where(forgotten.c.owner_id == bindparam("owner")))
)
_LATEST_IN = Prepared(
    select(cuts.c.id)
    .where(among(cuts.c.session_id, "sessions"), cuts.c.erasure > bindparam("since"))
    .limit(1)
)
_ADD = Prepared.insert(cuts)


def note_cut(
    db: Connection,
    owner_id: int,
    session_id: int | None,
    moment_id: int,
    own_hash: str,
    erasure: int = 0,
) -> None:
    """With no `erasure`, it only repeats an earlier one."""
    where = {"owner_id": owner_id, "session_id": session_id, "moment_id": moment_id}
    _ADD.run(db, **where, content_hash=own_hash, erasure=erasure)


def any_cut(db: Connection, place: Place, since: int = -1) -> bool:
    return _LATEST_IN.scalar(db, sessions=list(place.branch), since=since) is not None


class Forgotten:
    """At first of the messages that are stored. `read_on` adds those that are not."""

    def __init__(self, db: Connection | None, place: Place, history: History) -> None:
        self._place, self._messages, self._read_to = place, history.messages, place.known
        self._left: dict[int, tuple[str, bool]] = {}  # by index: the text, and whether it is ours
        self._marks, self._facts, self._is_out_of_sight = Marks({}), list[str](), False
        self._has_cuts = False
        if db is not None and _EVER.scalar(db, owner=place.owner_id):
            self._has_cuts = True
            self._marks = Marks({}) if place.apart else Marks.of(db, place.owner_id)
            self._find_stored(db, place)
            self._facts = self._facts_if_needed(db)

    @classmethod
    def before_the_latest(
        cls, db: Connection | None, place: Place, history: History
    ) -> "Forgotten":
        found = cls(db, place, history)
        if db is not None:
            found.read_on(db, len(history.messages) - 1)
        return found

    def read_on(self, db: Connection, end: int) -> None:
        """Up to that index. It must not include what is being said afresh."""
        unseen, found = range(self._read_to, end), len(self._left)
        if not (self._has_cuts and unseen):
            return
        self._read_to = end
        self._find_unseen(db, unseen)
        for index in unseen if self._marks.by_words else ():
            if self._messages[index].role == "user" and index not in self._left:
                text = masked(self._messages[index].as_record)
                if (left := self._marks.cut_statements(text)) != text:
                    self._left[index] = left, False
        if len(self._left) > found:
            self._facts = self._facts or self._facts_if_needed(db)
            for stale in ("_pieces", "_echoes"):
                vars(self).pop(stale, None)

    def __bool__(self) -> bool:
        return bool(self._left) or self._is_out_of_sight

    def left_of(self, index: int) -> str | None:
        """None where nothing of that message was forgotten."""
        return self._left[index][0] if index in self._left else None

    def messages(self) -> tuple[Message, ...]:
        """The history, in the words that are left of it."""
        return tuple(
            replace(each, words=self._left[index][0]) if index in self._left else each
            for index, each in enumerate(self._messages)
        )

    def cut_echoes(self, text: str, suspect: bool = False) -> str:
        """`suspect`: it was made from something else that has been forgotten, such as a note."""
        text = self._echoes.cut_from(text) if self._left else text
        return self._marks.cut_mentions(text) if suspect or self._is_out_of_sight else text

    def cut_statements(self, text: str) -> str:
        return self._marks.cut_statements(text)

    def cut_quotations(self, text: str) -> str:
        """For a text that was put together from the history's own messages."""
        for piece in (each for pieces in self._pieces.values() for each in pieces):
            for line in filter(_is_distinct, map(str.strip, piece.splitlines())):
                text = text.replace(line, GONE)
        return self.cut_echoes(text)

    def _find_stored(self, db: Connection, place: Place) -> None:
        rows = _IN_SESSIONS.all(db, sessions=list(place.branch))
        own = {row.id: row for row in rows if place.on_branch(row.session_id, row.id)}
        by_hash = {row.content_hash: row for row in own.values()}
        # The same words may have been said once more since.
        due = Counter(row.content_hash for row in own.values())
        for index, message in enumerate(self._messages[: place.known] if own else ()):
            if due[key := content_hash(message)] > 0:
                due[key] -= 1
                self._take(index, by_hash[key])
        self._is_out_of_sight = due.total() > 0  # the client has compacted it, or reworded it

    def _facts_if_needed(self, db: Connection) -> list[str]:
        return [fact.text for fact in current_facts(db, self._place)] if self._left else []

    def _find_unseen(self, db: Connection, unseen: range) -> None:
        hashes = {at: content_hash(self._messages[at]) for at in unseen}
        rows = _OF_MESSAGES.all(db, owner=self._place.owner_id, hashes=list(set(hashes.values())))
        place = self._place
        rows = [r for r in rows if r.family_id == place.family_id or not (r.apart or place.apart)]
        by_pair = {(row.follows, row.content_hash): row for row in rows}
        # A stock reply is the same message only after the same question.
        stock = [
            row for row in rows if row.origin in (Origin.UPSTREAM, Origin.TOOL) and not row.text
        ]
        by_hash = {row.content_hash: row for row in set(rows).difference(stock)}
        for index, key in hashes.items():
            follows = content_hash(self._messages[index - 1]) if index else None
            if row := by_pair.get((follows, key)) or by_hash.get(key):
                self._take(index, row)

    def _take(self, index: int, row: Record) -> None:
        self._left[index] = row.text, row.origin == Origin.LOCAL

    @cached_property
    def _pieces(self) -> dict[int, list[str]]:
        pieces = {}
        for index in sorted(self._left)[-MOST_ECHOED:]:
            (left, is_ours), said = (
                self._left[index],
                masked(self._messages[index].as_record[:READ]),
            )
            missing = missing_from(left, said) if GONE in left or not left else []
            pieces[index] = quoted_in("\n".join(missing)) if is_ours else missing
        return pieces

    @cached_property
    def _echoes(self) -> Echoes:
        def is_echoed(index: int) -> bool:
            """A reply that was forgotten whole may hold stock sentences, which others may use."""
            left, is_ours = self._left[index]
            return bool(left) or is_ours or self._messages[index].role == "user"

        gone = (each for at, pieces in self._pieces.items() if is_echoed(at) for each in pieces)
        said = (each.words[:READ] for each in self.messages() if each.role == "user")
        return Echoes(gone, [*self._facts, *said])


def _is_distinct(line: str) -> bool:
    return len(line.split()) > 2
