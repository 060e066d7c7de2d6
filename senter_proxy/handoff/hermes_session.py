"""One session of Hermes Agent's API server for each conversation.

Told a session, it reads only the last message and the system prompt, and keeps the history itself.
So nothing is cut, and what it has not seen, such as our own answers, goes in with the last message.
"""

import secrets
from dataclasses import replace

from cachetools import LRUCache

from senter_proxy.handoff.cost.ledger import Note
from senter_proxy.handoff.escalation import Escalation
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.language import gist
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.turn import Message
from senter_proxy.upstreams.transport import SESSION_HEADER

LONGEST_MESSAGE = 60_000  # characters; it cuts a message at 65,536
SHORT_REPLY = 40
REMEMBERED = 10_000


class HermesSessions:
    def __init__(self) -> None:
        self._sizes: LRUCache[str, int] = LRUCache(REMEMBERED)  # how many messages each holds

    def continued(self, escalation: Escalation, place: Place, note: Note) -> Outgoing:
        """`note` is what the turn would be given with any upstream."""
        turn, account = escalation.turn, escalation.account
        ledger, last = account.ledger, len(turn.spoken) - 1
        session, holds = ledger.session, ledger.session_holds
        if session is None or holds > last or self._has_gone_further(session, holds, place, last):
            session, holds = f"senter-{secrets.token_hex(12)}", 0
        if chosen := turn.inbound.headers.get(SESSION_HEADER.lower()):
            session, holds = chosen, ledger.session_holds if ledger.session == chosen else last
        unseen = list(range(min(holds, last), last))
        if all(_is_small_talk(turn.spoken[index]) for index in unseen):
            unseen = []
        if sum(len(turn.spoken[index].text) for index in (*unseen, last)) > LONGEST_MESSAGE:
            return escalation.untouched()  # with no session, it reads the history from the request
        missed = {"recent_moments": [{"index": index} for index in unseen]} if unseen else {}
        sent = note.model_copy(update={"request": note.request | missed})
        layout = replace(escalation.as_sent, notes={last: sent})
        # It reads each earlier message once, from its session or from the note.
        prompt = layout.prompt if note.memory or note.request else escalation.as_sent.prompt
        bought = account.price.of_prompt(note.memory_tokens, 0)
        told = {at: each for at, each in ledger.notes.items() if holds and at < last}
        forecast = account.forecast(prompt, note.memory_tokens, bought).with_ledger(
            session=session,
            session_holds=last + 2,
            notes=told | ({last: note} if note.memory else {}),
        )
        outgoing = Outgoing(escalation.target, session=session)
        return outgoing.laid_out(layout, forecast, note.asks_decision)

    def _has_gone_further(self, session: str, holds: int, place: Place, last: int) -> bool:
        """After an edit or a retry, the session holds a turn that this history does not."""
        if session in self._sizes:
            return self._sizes[session] != holds
        return bool(place.session and place.known >= last and place.session.head_depth > last)

    def sent(self, session: str, holds: int) -> None:
        """Also where the turn failed or was stopped, since the agent has read it all the same."""
        self._sizes[session] = holds


def _is_small_talk(message: Message) -> bool:
    is_brief = len(message.words) <= SHORT_REPLY
    return gist.is_pleasantry(message.words) if message.role == "user" else is_brief
