"""Adding the messages that are new to their session, or to a branch of it."""

import time
from dataclasses import replace

from sqlalchemy import Connection, bindparam, select, update

from senter_proxy.language import gist
from senter_proxy.language.secrets import masked
from senter_proxy.notebook.content.cuts import Forgotten, note_cut
from senter_proxy.notebook.content.erasures import latest_erasure
from senter_proxy.notebook.content.for_writer import note_for_writer
from senter_proxy.notebook.content.history import History, content_hash
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.passages import add_passages, remove_passages
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.sources import any_forgotten
from senter_proxy.notebook.content.statements import Occasion, note_unread
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import links, moments, sessions
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.turn import Message

LONGEST_MOMENT = 200_000  # characters
LONGEST_TOOL_RESULT = 20_000
SUMMARY_LENGTH = 1000
READ_AHEAD = 200  # messages, in which to look for what has been forgotten

_THE_SESSION = sessions.c.id == bindparam("session")
_ADD_SESSION = Prepared.insert(sessions, "summarised_to", "head_id")
_FOUND_FAMILY = Prepared(update(sessions).where(_THE_SESSION).values(family_id=sessions.c.id))
_SESSION = Prepared(select(*sessions.c["task", "summary", "summarised_to"]).where(_THE_SESSION))
_UPDATED = sessions.c[
    "last_touched",
    "head_id",
    "head_depth",
    "head_pair",
    "task",
    "task_status",
    "pending",
    "summary",
]
_UPDATE_SESSION = Prepared(
    update(sessions)
    .where(_THE_SESSION)
    .values({c: bindparam(c.name, type_=c.type) for c in _UPDATED})
)
_MOMENT = Prepared(
    select(*moments.c["id", "parent_id", "role"]).where(moments.c.id == bindparam("moment"))
)
_ADD_MOMENT = Prepared.insert(moments, "folded_into")
_ADD_LINK = Prepared.insert(links)


def longest_stored(message: Message) -> int:
    return LONGEST_TOOL_RESULT if message.role == "tool" else LONGEST_MOMENT


class Appender:
    def __init__(
        self, db: Connection, exchange: Exchange, history: History, place: Place, overtaken: bool
    ) -> None:
        assert place.owner_id is not None
        self.overtaken = overtaken
        self.db, self.exchange, self.history, self.place = db, exchange, history, place
        self.owner_id = place.owner_id
        self.session_id: int = place.session.id if place.session else 0
        self.last_moment = place.anchor
        self.depth = place.known  # how many of the history's messages are stored
        self.new_moments: dict[int, Message] = {}
        self.forgotten = Forgotten(db, place, history)
        # Something that the reply was made from has been forgotten while it was on its way.
        self.is_undermined = (
            bool(exchange.sources)
            and latest_erasure(db, history.owner_key) > exchange.erasure
            and any_forgotten(db, exchange.sources, exchange.erasure)
        )

    def append(self, until: float) -> None:
        """Stops once `until` has passed, but never parts the latest message from its reply."""
        place, history = self.place, self.history
        if place.compacted:
            self._link(history.digests[place.known])
        elif not self._continues_session():
            self._open_session()
        for index in range(place.known, len(history.messages)):
            if (index - place.known) % READ_AHEAD == 0:
                self.forgotten.read_on(self.db, min(index + READ_AHEAD, self._fresh_from))
            self._append(index)
            self.depth = index + 1
            if self.depth < len(self.exchange.history.messages) and time.monotonic() > until:
                break
        self._update_session()

    def _continues_session(self) -> bool:
        session, anchor = self.place.session, self.place.anchor
        if session is None or session.head_id == anchor:
            return session is not None
        # Clients trim or reformat a reply before they send it back. That is not a branch.
        head = _MOMENT.one(self.db, moment=session.head_id)
        added = self.exchange.history.messages[self.place.known :]
        altered = head.parent_id == anchor and len(added) > 1 and added[0].role == head.role
        if altered and head.role == "assistant" and self.place.family_id is not None:
            remove_passages(self.db, head.id)
            return True
        return False

    def _open_session(self) -> None:
        now = self.history.time
        self.session_id = _ADD_SESSION.new_id(
            self.db,
            family_id=self.place.family_id,
            owner_id=self.owner_id,
            forked_at=self.place.anchor,
            apart=self.history.apart,
            created_at=now,
            last_touched=now,
            task="",
            task_status="pending",
            pending=[],
            summary="",
            head_depth=0,
            head_pair="",
            passage_count=0,
            off_record=self.place.is_off_record or None,
        )
        if self.place.family_id is None:
            _FOUND_FAMILY.run(self.db, session=self.session_id)
            self.place = replace(self.place, family_id=self.session_id)

    def _append(self, index: int) -> None:
        history, message = self.history, self.history.messages[index]
        origin, said = self._origin(index), masked(message.as_record[: longest_stored(message)])
        text = self._left_of(index, said, origin)
        is_blank = self.place.is_off_record or self.forgotten.left_of(index) == ""
        attachments = () if is_blank else message.attachments
        is_reply = index == len(self.exchange.history.messages)
        stated = (
            self.exchange.escalation.importance if is_reply and self.exchange.escalation else None
        )
        by_rule = 0.1 if origin is Origin.LOCAL else gist.importance(message.role, text)
        self.last_moment = moment_id = _ADD_MOMENT.new_id(
            self.db,
            owner_id=self.owner_id,
            session_id=self.session_id,
            parent_id=self.last_moment,
            time=history.time,
            role=message.role,
            origin=origin,
            text=text,
            content_hash=content_hash(message),
            multimodal_summary="; ".join(map(str, attachments)),
            concepts=gist.concepts(text),
            importance=by_rule if stated is None else stated,
            speaker=message.speaker,
        )
        if text != said:
            # Its own ledger was made before the erasure that overtook it.
            erasure = latest_erasure(self.db, history.owner_key) if self.overtaken else 0
            where = (self.owner_id, self.session_id, moment_id)
            note_cut(self.db, *where, content_hash(message), erasure)
        self.new_moments[moment_id] = replace(message, words=text)
        self.place = replace(self.place, branch={**self.place.branch, self.session_id: moment_id})
        self._link(history.digest_at(index))
        if index == 0 and history.has_id:
            self._link(history.root)
        add_passages(self.db, self.owner_id, self.session_id, moment_id, origin, text)
        is_command = self._is_latest(index) and self.exchange.is_command
        if origin is Origin.PERSON and text and not is_command:
            occasion = Occasion.LATEST if self._is_latest(index) else Occasion.HISTORY
            note_unread(self.db, self.owner_id, moment_id, occasion)
            if self.exchange.caller:
                note_for_writer(self.db, self.owner_id, moment_id, self.exchange.caller)

    @property
    def _fresh_from(self) -> int:
        """The latest message is said afresh, unless something was forgotten after it was said."""
        return len(self.exchange.history.messages) - (not self.overtaken)

    def _is_latest(self, index: int) -> bool:
        return index == len(self.exchange.history.messages) - 1

    def _origin(self, index: int) -> Origin:
        role = self.history.messages[index].role
        if role == "user":
            return Origin.PERSON if self.exchange.firsthand else Origin.MATERIAL
        if role == "tool":
            return Origin.TOOL
        is_ours = self.exchange.answered_locally and index == len(self.exchange.history.messages)
        ours = Origin.PLUGIN if self.exchange.by_plugin else Origin.LOCAL
        return ours if is_ours else Origin.UPSTREAM

    def _left_of(self, index: int, said: str, origin: Origin) -> str:
        """Without whatever has been forgotten."""
        if self.place.is_off_record:
            return ""
        if (left := self.forgotten.left_of(index)) is not None:
            return left
        exchange, is_reply = self.exchange, index == len(self.exchange.history.messages)
        if origin is Origin.LOCAL:
            is_quoting = exchange.is_withdrawal or self.is_undermined
            return "" if is_quoting else self.forgotten.cut_echoes(said) if self.overtaken else said
        if self.history.messages[index].role == "user":
            return "" if exchange.is_withdrawal and self._is_latest(index) else said
        return self.cut_echoes(said) if is_reply else self.forgotten.cut_echoes(said)

    def cut_echoes(self, reply: str) -> str:
        suspect = self.is_undermined or self.exchange.is_withdrawal
        return self.forgotten.cut_echoes(reply, suspect)

    def _link(self, digest: str) -> None:
        _ADD_LINK.run(self.db, owner_id=self.owner_id, digest=digest, moment_id=self.last_moment)

    def _update_session(self) -> None:
        history = self.history
        old = _SESSION.one(self.db, session=self.session_id)
        new = list(self.new_moments.values())
        shared = self.forgotten.messages()[: min(self.place.known, 6)] if not old.task else ()
        lines = [line.partition(": ")[::2] for line in old.summary.splitlines()]
        asked = [(m.role, m.words) for m in new if m.role == "user"]
        _UPDATE_SESSION.run(
            self.db,
            session=self.session_id,
            last_touched=history.time,
            head_id=self.last_moment,
            head_depth=self.depth,
            head_pair=history.pair_at(self.depth - 1),
            task=old.task
            or gist.task_of(
                [
                    *(replace(m, words=masked(m.words[: gist.READ])) for m in shared),
                    *new,
                ]
            ),
            task_status=gist.status_of(
                history.messages, self.exchange.intent in ("thanks", "goodbye")
            ),
            pending=[] if self.exchange.answered_locally else gist.open_threads(tuple(new)),
            summary=old.summary
            if old.summarised_to
            else gist.summary_of(lines + asked, SUMMARY_LENGTH),
        )
