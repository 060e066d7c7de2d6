"""Writing one request and its reply into the notebook. Each message is stored once."""

import math
from dataclasses import replace

from sqlalchemy import Connection, bindparam, func, select

from senter_proxy.language import gist
from senter_proxy.language.secrets import masked
from senter_proxy.language.text import excerpt
from senter_proxy.notebook.content.cuts import any_cut
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.owners import ensure_owner, find_owner
from senter_proxy.notebook.content.requests import keep_handoff, note_request
from senter_proxy.notebook.content.sessions import SMALL_TALK_WORDS, Place, locate, moment_ids
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import decisions, escalations, sessions
from senter_proxy.notebook.writing.appending import Appender, longest_stored
from senter_proxy.notebook.writing.exchange import Escalation, Exchange, Recorded
from senter_proxy.notebook.writing.linking import add_facts, link_sources, question_in
from senter_proxy.turn import Message

RESPONSE_SUMMARY_LENGTH = 500
SHORT_WORK_MESSAGES = 16
SHORT_WORK_CHARACTERS = 8_000
SHORT_WORK_HANDOFF = 64_000  # characters, most of which are usually stored already

_NEWEST_SESSION = Prepared(
    select(func.max(sessions.c.id)).where(sessions.c.owner_id == bindparam("owner"))
)
_ADD_ESCALATION = Prepared.insert(escalations)
_ADD_DECISION = Prepared.insert(decisions)


def is_short_work(db: Connection, exchange: Exchange) -> bool:
    """Whether `record` will take a few milliseconds at most."""
    history = exchange.history
    if len(exchange.handoff) > SHORT_WORK_HANDOFF:
        return False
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
    return sum(min(len(message.as_record), longest_stored(message)) for message in said)


def record(
    db: Connection,
    exchange: Exchange,
    overtaken: bool = False,
    until: float = math.inf,
    stopped_at: int = 0,
) -> Recorded:
    """`overtaken`: the owner has had something forgotten since this was said.

    It stops at `until`, by the monotonic clock. Give `stopped_at` back to it to go on.
    """
    asked = exchange.history
    ensure_owner(db, asked.owner_key, asked.user, asked.time)
    history = asked.followed_by(exchange.reply) if exchange.reply else asked
    place = _resumed(db, history, stopped_at) or locate(db, history, opens_anew=False)
    if place.compacted and place.known > len(asked.messages):
        # The same question and answer as elsewhere prove nothing.
        place = locate(db, asked, opens_anew=False)
    if len(asked.messages) == 1 and place.known == 2:
        # An order stores its message first, and an older conversation may have had the same reply.
        opened = locate(db, asked, opens_anew=False)
        place = opened if opened.session and opened.session.head_depth == 1 else place
    if _is_said_again(db, asked, place):
        place = Place(place.owner_id, place.apart, speaker=place.speaker)
    if place.is_off_record:
        exchange = replace(exchange, escalation=None, facts=(), handoff="")
    appender = Appender(db, exchange, history, place, overtaken)
    if place.known < len(history.messages):
        appender.append(until)
        if appender.depth < len(history.messages):
            return Recorded(appender.session_id, appender.new_moments, appender.depth)
        if exchange.escalation and exchange.reply:
            _note_escalation(appender, exchange.escalation, exchange.reply)
    link_sources(appender, add_facts(appender))
    if exchange.request_id:
        row_id = note_request(db, appender.place, asked, history, exchange.request_id)
        # A handoff quotes the client's copy of the history, which still has what was forgotten.
        is_clean = not (appender.forgotten or appender.is_undermined or exchange.is_withdrawal)
        if exchange.handoff and is_clean:
            keep_handoff(db, appender.place, row_id, exchange.handoff)
    return Recorded(appender.session_id, appender.new_moments)


def _resumed(db: Connection, history: History, depth: int) -> Place | None:
    """Saves searching a long history from its end, unless another replica has gone on with it."""
    if not depth:
        return None
    stored = replace(
        history, messages=history.messages[:depth], digests=history.digests[: depth + 1]
    )
    place = locate(db, stored, opens_anew=False)
    return place if place.session and place.session.head_id == place.anchor else None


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
    return place.session.head_depth > 2 or place.session.id != newest or any_cut(db, place)


def _note_escalation(appender: Appender, escalation: Escalation, reply: Message) -> None:
    db, history, question = appender.db, appender.history, ""
    if (asked := question_in(history)) is not None and not appender.exchange.is_withdrawal:
        left = appender.forgotten.left_of(asked)
        question = masked(history.messages[asked].words[: gist.READ]) if left is None else left
    answer = appender.cut_echoes(masked(reply.words[: 2 * RESPONSE_SUMMARY_LENGTH + 1]))
    shared = {"owner_id": appender.owner_id, "moment_id": appender.last_moment}
    _ADD_ESCALATION.run(
        db,
        **shared,
        when=history.time,
        to=escalation.to,
        reason=escalation.reason,
        topics=gist.concepts(question),
        notebook_at_handoff_kb=round(escalation.handoff_bytes / 1024, 2),
        response_summary=excerpt(answer, RESPONSE_SUMMARY_LENGTH),
    )
    if escalation.decision:
        _ADD_DECISION.run(
            db,
            **shared,
            turn=sum(message.role == "user" for message in history.messages),
            what=excerpt(question, 300),
            result=appender.cut_echoes(masked(escalation.decision)),
        )
