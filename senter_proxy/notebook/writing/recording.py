"""Writing one request and its reply into the notebook. Each message is stored once."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection, bindparam, func, select, update

from senter_proxy.language import gist
from senter_proxy.language.secrets import masked
from senter_proxy.language.statements import Statement
from senter_proxy.language.text import excerpt
from senter_proxy.notebook.content.facts import add_fact, learn_from
from senter_proxy.notebook.content.forgetting import Scrubber, forgotten_by
from senter_proxy.notebook.content.history import History, content_hash
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.owners import ensure_owner, find_owner
from senter_proxy.notebook.content.passages import add_passages, remove_passages
from senter_proxy.notebook.content.requests import keep_handoff, note_request
from senter_proxy.notebook.content.sessions import SMALL_TALK_WORDS, Place, locate, moment_ids
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import decisions, escalations, links, moments, sessions
from senter_proxy.turn import Message

LONGEST_MOMENT = 200_000  # characters
LONGEST_TOOL_RESULT = 20_000
SUMMARY_LENGTH = 1000
RESPONSE_SUMMARY_LENGTH = 500
SHORT_WORK_MESSAGES = 32
SHORT_WORK_CHARACTERS = 64_000

_THE_SESSION = sessions.c.id == bindparam("session")
_NEWEST_SESSION = Prepared(
    select(func.max(sessions.c.id)).where(sessions.c.owner_id == bindparam("owner"))
)
_ADD_SESSION = Prepared.insert(sessions, "summarised_to", "head_id")
_FOUND_FAMILY = Prepared(update(sessions).where(_THE_SESSION).values(family_id=sessions.c.id))
_SESSION = Prepared(select(*sessions.c["task", "summary", "summarised_to"]).where(_THE_SESSION))
_MOVING = sessions.c[
    "last_touched",
    "head_id",
    "head_depth",
    "head_pair",
    "task",
    "task_status",
    "pending",
    "summary",
]
_MOVE_SESSION = Prepared(
    update(sessions)
    .where(_THE_SESSION)
    .values({c: bindparam(c.name, type_=c.type) for c in _MOVING})
)
_MOMENT = Prepared(
    select(*moments.c["id", "parent_id", "role"]).where(moments.c.id == bindparam("moment"))
)
_ADD_MOMENT = Prepared.insert(moments, "folded_into")
_ADD_LINK = Prepared.insert(links)
_ADD_ESCALATION = Prepared.insert(escalations)
_ADD_DECISION = Prepared.insert(decisions)


@dataclass(frozen=True)
class Escalation:
    to: str
    reason: str
    handoff_bytes: int
    decision: str | None = None
    importance: float | None = None


@dataclass(frozen=True)
class Exchange:
    history: History
    reply: Message | None  # None unless it arrived whole
    intent: str
    answered_locally: bool = False
    by_plugin: bool = False
    firsthand: bool = True  # the user's messages are the person speaking for themselves
    escalation: Escalation | None = None
    facts: tuple[tuple[Statement, str], ...] = ()  # with their origins
    request_id: str = ""  # as in the decision log
    handoff: str = ""  # the documents that were sent


@dataclass(frozen=True)
class Recorded:
    session_id: int
    new_moments: dict[int, Message]


def is_short_work(db: Connection, exchange: Exchange) -> bool:
    """Whether `record` will take a few milliseconds at most."""
    history = exchange.history
    new = history.messages[-SHORT_WORK_MESSAGES:]
    if len(new) == len(history.messages) and _length(exchange, new) <= SHORT_WORK_CHARACTERS:
        return True
    owner_id = find_owner(db, history.owner_key)
    for count in (4, len(new)):
        if owner_id and moment_ids(db, owner_id, history.digests[1:][-count - 1 :]):
            return _length(exchange, new[-count:]) <= SHORT_WORK_CHARACTERS
    return False


def _length(exchange: Exchange, new: tuple[Message, ...]) -> int:
    said = (*new, exchange.reply) if exchange.reply else new
    return sum(min(len(message.as_record), _longest(message)) for message in said)


def _longest(message: Message) -> int:
    return LONGEST_TOOL_RESULT if message.role == "tool" else LONGEST_MOMENT


def record(db: Connection, exchange: Exchange, overtaken: bool = False) -> Recorded:
    """`overtaken`: the owner has had something forgotten since this was said."""
    asked = exchange.history
    ensure_owner(db, asked.owner_key, asked.user, asked.time)
    history = asked.followed_by(exchange.reply) if exchange.reply else asked
    place = locate(db, history, opens_anew=False)
    if place.compacted and place.known > len(asked.messages):
        # The same question and answer as elsewhere prove nothing.
        place = locate(db, asked, opens_anew=False)
    if _is_said_again(db, asked, place):
        place = Place(place.owner_id, place.apart)
    writer = _Writer(db, exchange, history, place, overtaken)
    if place.known < len(history.messages):
        writer.append_new_messages()
    for statement, origin in exchange.facts:
        if not overtaken or writer.scrub(statement.text) == statement.text:
            add_fact(db, writer.place, statement, origin, writer.last_moment, history.time)
    if exchange.request_id:
        row_id = note_request(db, writer.place, asked, history, exchange.request_id)
        if exchange.handoff and not overtaken:
            keep_handoff(db, writer.place, row_id, exchange.handoff, writer.scrub)
    return Recorded(writer.session_id, writer.new_moments)


def _is_said_again(db: Connection, asked: History, place: Place) -> bool:
    """An opening that is known, but is no retry: its conversation has gone on, or others have."""
    opening = asked.messages[0].words
    if (
        len(asked.messages) > 1
        or asked.has_id
        or not place.session
        or len(opening.split()) <= SMALL_TALK_WORDS
    ):
        return False
    newest = _NEWEST_SESSION.scalar(db, owner=place.owner_id)
    return bool(place.session.head_depth > 2 or place.session.id != newest)


class _Writer:
    def __init__(
        self, db: Connection, exchange: Exchange, history: History, place: Place, overtaken: bool
    ) -> None:
        assert place.owner_id is not None
        self.overtaken = overtaken
        self.db, self.exchange, self.history, self.place = db, exchange, history, place
        self.owner_id = place.owner_id
        self.session_id: int = place.session.id if place.session else 0
        self.last_moment = place.anchor
        self.new_moments: dict[int, Message] = {}
        self.scrub: Scrubber = forgotten_by(db, place.owner_id)

    def append_new_messages(self) -> None:
        place, history = self.place, self.history
        if place.compacted:
            self._link(history.digests[place.known])
        elif not self._continues_session():
            self._open_session()
        for index in range(place.known, len(history.messages)):
            self._append(index)
        self._update_session()
        if self.exchange.escalation and self.exchange.reply:
            self._note_escalation(self.exchange.escalation, self.exchange.reply)

    def _continues_session(self) -> bool:
        session, anchor = self.place.session, self.place.anchor
        if session is None or session.head_id == anchor:
            return session is not None
        # Clients trim or reformat a reply before they send it back. That is not a branch.
        head = _MOMENT.one(self.db, moment=session.head_id)
        resent = self.exchange.history.messages[self.place.known :]
        altered = head.parent_id == anchor and len(resent) > 1 and resent[0].role == head.role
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
        )
        if self.place.family_id is None:
            _FOUND_FAMILY.run(self.db, session=self.session_id)
            self.place = replace(self.place, family_id=self.session_id)

    def _append(self, index: int) -> None:
        history, message = self.history, self.history.messages[index]
        origin, text = self._origin(index), self._stored_text(index)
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
            multimodal_summary="; ".join(map(str, message.attachments)),
            concepts=gist.concepts(text),
            importance=by_rule if stated is None else stated,
        )
        self.new_moments[moment_id] = replace(message, words=text)
        self.place = replace(self.place, branch={**self.place.branch, self.session_id: moment_id})
        self._link(history.digest_at(index))
        if index == 0 and history.has_id:
            self._link(history.root)
        add_passages(self.db, self.owner_id, self.session_id, moment_id, origin, text)
        is_command = self._is_latest(index) and self.exchange.answered_locally
        if origin is Origin.PERSON and not is_command:
            learn_from(self.db, self.place, text, moment_id, history.time)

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

    def _stored_text(self, index: int) -> str:
        message = self.history.messages[index]
        text = masked(message.as_record[: _longest(message)])
        if self._is_latest(index) and message.role == "user":
            # Said just now, it is told afresh, unless this is the request to forget it.
            if self.exchange.intent != "forget" and not self.overtaken:
                return text
            if self.exchange.intent == "forget" and self.exchange.answered_locally:
                return ""
        return self.scrub(text)

    def _link(self, digest: str) -> None:
        _ADD_LINK.run(self.db, owner_id=self.owner_id, digest=digest, moment_id=self.last_moment)

    def _update_session(self) -> None:
        history = self.history
        old = _SESSION.one(self.db, session=self.session_id)
        new = list(self.new_moments.values())
        shared = history.messages[: min(self.place.known, 6)] if not old.task else ()
        lines = [line.partition(": ")[::2] for line in old.summary.splitlines()]
        asked = [(m.role, m.words) for m in new if m.role == "user"]
        _MOVE_SESSION.run(
            self.db,
            session=self.session_id,
            last_touched=history.time,
            head_id=self.last_moment,
            head_depth=len(history.messages),
            head_pair=history.pair_at(len(history.messages) - 1),
            task=old.task
            or gist.task_of(
                [
                    *(replace(m, words=self.scrub(masked(m.words[: gist.READ]))) for m in shared),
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

    def _note_escalation(self, escalation: Escalation, reply: Message) -> None:
        said = (message for message in reversed(self.history.messages) if message.role == "user")
        asked = next(said, None)
        question = self.scrub(masked(asked.words[: gist.READ])) if asked else ""
        answer = self.scrub(masked(reply.words[:LONGEST_MOMENT]))
        shared = {"owner_id": self.owner_id, "moment_id": self.last_moment}
        _ADD_ESCALATION.run(
            self.db,
            **shared,
            when=self.history.time,
            to=escalation.to,
            reason=escalation.reason,
            topics=gist.concepts(question),
            notebook_at_handoff_kb=round(escalation.handoff_bytes / 1024, 2),
            response_summary=excerpt(answer, RESPONSE_SUMMARY_LENGTH),
        )
        if escalation.decision:
            _ADD_DECISION.run(
                self.db,
                **shared,
                turn=sum(message.role == "user" for message in self.history.messages),
                what=excerpt(question, 300),
                result=self.scrub(masked(escalation.decision)),
            )
