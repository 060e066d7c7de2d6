"""Finding the session that a history belongs to, with or without a conversation id.

Moments form a tree: a regenerated reply or an edited message starts a branch, which is a new
session in the same family. A request sees its own branch, never its family's others, and the
owner's other families unless one of the two is kept apart.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from sqlalchemy import Connection, bindparam, select

from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.owners import find_owner
from senter_proxy.notebook.store.database import brief
from senter_proxy.notebook.store.prepared import Prepared, Record, among
from senter_proxy.notebook.store.tables import links, moments, sessions

LOOKUP_BATCH = 200
SMALL_TALK_WORDS = 3
DISTINCTIVE = 40  # characters from which two equal exchanges are taken to be the same one

_LINKS = Prepared(
    select(links.c.id, links.c.digest, links.c.moment_id).where(
        links.c.owner_id == bindparam("owner"), among(links.c.digest, "digests")
    )
)
_SESSIONS = select(
    *sessions.c[
        "id", "family_id", "forked_at", "head_id", "head_depth", "last_touched", "off_record"
    ]
)
_ENDING_IN = Prepared(
    _SESSIONS.where(
        sessions.c.owner_id == bindparam("owner"), sessions.c.head_pair == bindparam("pair")
    ).limit(2)
)
_LATEST_OF = Prepared(
    _SESSIONS.where(sessions.c.family_id == bindparam("family"), sessions.c.head_id.is_not(None))
    .order_by(sessions.c.last_touched.desc())
    .limit(1)
)
_HOLDING = Prepared(
    _SESSIONS.where(sessions.c.id == moments.c.session_id, moments.c.id == bindparam("moment"))
)


@dataclass(frozen=True)
class Place:
    owner_id: int | None
    apart: bool
    known: int = 0  # how many of the history's messages lead up to the anchor
    anchor: int | None = None  # the last stored moment of the history
    session: Record | None = None  # the anchor's
    compacted: bool = False  # found by its last exchange, since the client rewrote the rest
    family_id: int | None = None
    branch: Mapping[int, int] = field(default_factory=dict)  # session: its last moment on the way
    sees_all: bool = False  # the owner, at the command line
    speaker: str | None = None

    @property
    def is_off_record(self) -> bool:
        return bool(self.session and self.session.off_record)

    def hears(self, speaker: str | None) -> bool:
        """What was said under no name may be anyone's, as a client may begin to send one."""
        return self.sees_all or speaker in (None, self.speaker)

    def on_branch(self, session_id: int | None, moment_id: int) -> bool:
        return session_id is not None and moment_id <= self.branch.get(session_id, 0)

    def sees(self, row: Any) -> bool:
        """For a row with `moment_id`, `session_id`, and its session's `family_id` and `apart`."""
        session_id = row.session_id
        if self.sees_all or (
            session_id in self.branch and self.on_branch(session_id, row.moment_id)
        ):
            return True
        if session_id is None:
            return not self.apart
        return not (self.apart or row.apart or row.family_id == self.family_id)


def everything_of(owner_id: int) -> Place:
    return Place(owner_id, apart=False, sees_all=True)


@brief
def locate(db: Connection, history: History, opens_anew: bool = True) -> Place:
    """`opens_anew`: a lone message begins a conversation, even if another began with it too."""
    place = _located(db, history, opens_anew)
    return replace(place, speaker=speaker) if (speaker := history.speaker) else place


def place_of(db: Connection, moment: Record) -> Place:
    """For a row with `owner_id`, `moment_id`, `apart` and `speaker`. It sees all of its branch."""
    session = _session_of(db, moment.moment_id)
    branch, family_id = _branch(db, session, session.head_id or moment.moment_id), session.family_id
    where = Place(moment.owner_id, bool(moment.apart), session=session, family_id=family_id)
    return replace(where, branch=branch, speaker=moment.speaker)


def _located(db: Connection, history: History, opens_anew: bool) -> Place:
    owner_id = find_owner(db, history.owner_key)
    if owner_id is None:
        return Place(None, history.apart)
    if opens_anew and len(history.messages) == 1 and not history.has_id:
        return Place(owner_id, history.apart)
    known, anchor = _deepest_link(db, owner_id, history)
    relative = None
    if resumed := _by_last_exchange(db, owner_id, history, known):
        depth, relative = resumed
        if depth < relative.head_depth:
            branch = _branch(db, relative, relative.head_id)
            head, family = relative.head_id, relative.family_id
            return Place(owner_id, history.apart, depth, head, relative, True, family, branch)
    if anchor is None:
        # With an id, or with the same ending, an edited first message is still that conversation.
        relative = relative or (_first_session(db, owner_id, history) if history.has_id else None)
        if relative and history.has_id and history.follows_summary:
            last = _LATEST_OF.one(db, family=relative.family_id)
            head, branch = last.head_id, _branch(db, last, last.head_id)
            return Place(owner_id, history.apart, 0, head, last, True, last.family_id, branch)
        return Place(owner_id, history.apart, family_id=relative.family_id if relative else None)
    session = _session_of(db, anchor)
    related = history.has_id or relative or not _is_small_talk(history, known)
    family_id = session.family_id if related or session.head_id == anchor else None
    branch = _branch(db, session, anchor)
    return Place(owner_id, history.apart, known, anchor, session, False, family_id, branch)


def written_summary(db: Connection, place: Place) -> str:
    """The local LLM's, unless it covers turns that this branch does not have."""
    if place.session is None:
        return ""
    query = select(*sessions.c["summary", "summarised_to"]).where(sessions.c.id == place.session.id)
    summary, last = db.execute(query).one()
    return str(summary) if last and place.on_branch(place.session.id, last) else ""


def moment_ids(db: Connection, owner_id: int, digests: tuple[str, ...]) -> dict[str, int]:
    rows = _LINKS.run(db, owner=owner_id, digests=list(digests)).fetchall()
    return {digest: moment_id for _, digest, moment_id in sorted(rows)}


def _deepest_link(db: Connection, owner_id: int, history: History) -> tuple[int, int | None]:
    """From the end, where nearly every request is found in one small query."""
    end, size = len(history.digests), 8
    while end > 1:
        start = max(1, end - size)
        found = moment_ids(db, owner_id, history.digests[start:end])
        for depth in reversed(range(start, end)):
            if history.digests[depth] in found:
                return depth, found[history.digests[depth]]
        end, size = start, LOOKUP_BATCH
    return 0, None


def _by_last_exchange(
    db: Connection, owner_id: int, history: History, known: int
) -> tuple[int, Record] | None:
    if history.apart and not history.has_id:
        return None  # two strangers' chats can end alike
    said = history.messages
    replies = (i for i in reversed(range(max(known, 1), len(said))) if said[i].role == "assistant")
    for index in islice(replies, 2):
        length = len(said[index - 1].words) + len(said[index].words)
        if history.has_id or said[index].tool_calls or length >= DISTINCTIVE:
            found = _ENDING_IN.all(db, owner=owner_id, pair=history.pair_at(index))
            if len(found) == 1:
                return index + 1, found[0]
    return None


def _first_session(db: Connection, owner_id: int, history: History) -> Record | None:
    first = moment_ids(db, owner_id, (history.root,)).get(history.root)
    return None if first is None else _session_of(db, first)


def _session_of(db: Connection, moment_id: int) -> Record:
    return _HOLDING.one(db, moment=moment_id)


def _branch(db: Connection, session: Record, last_moment: int) -> dict[int, int]:
    branch = {session.id: last_moment}
    while (fork := session.forked_at) is not None:
        session = _session_of(db, fork)
        if session.id in branch:
            break
        branch[session.id] = fork
    return branch


def _is_small_talk(history: History, count: int) -> bool:
    """Two chats that share only an opening "hi" are not branches of one conversation."""
    said = (message.words for message in history.messages[:count] if message.role == "user")
    return count <= 4 and all(len(words.split()) <= SMALL_TALK_WORDS for words in said)
