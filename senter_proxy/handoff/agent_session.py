"""One session of Hermes Agent's API server for each conversation.

Told a session, it reads only the last message and the system prompt, and keeps the history itself.
So nothing is cut, and what it has not seen, such as our own answers, goes in with the last message.
"""

import secrets
from collections import OrderedDict
from dataclasses import replace

from senter_proxy.handoff.cost.ledger import Note
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.outgoing import Handoff
from senter_proxy.language import gist
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.turn import Json, Message

HEADER = "X-Hermes-Session-Id"
LONGEST_MESSAGE = 60_000  # characters; it cuts a message at 65,536
SHORT_REPLY = 40
REMEMBERED = 10_000


class AgentSessions:
    def __init__(self) -> None:
        self._sizes: OrderedDict[str, int] = OrderedDict()  # how many messages each holds

    def continued(
        self, layout: Layout, plain: Handoff, place: Place, note: Note, own: Json
    ) -> Handoff:
        """`own` is what the turn's note would hold with any upstream."""
        turn, ledger, last = layout.turn, plain.account.ledger, len(layout.turn.spoken) - 1
        session, holds = ledger.session, ledger.session_holds
        if session is None or holds > last or self._has_gone_further(session, holds, place, last):
            session, holds = f"senter-{secrets.token_hex(12)}", 0
        if chosen := turn.inbound.headers.get(HEADER.lower()):
            session, holds = chosen, ledger.session_holds if ledger.session == chosen else last
        unseen = list(range(min(holds, last), last))
        if all(_is_small_talk(turn.spoken[index]) for index in unseen):
            unseen = []
        if sum(len(turn.spoken[index].text) for index in (*unseen, last)) > LONGEST_MESSAGE:
            return plain  # with no session, it reads the history from the request
        fields = own | (
            {"recent_moments": [{"index": index} for index in unseen]} if unseen else {}
        )
        layout = replace(layout, notes={last: fields} if fields else {})
        account = plain.account
        changes = {
            "session": session,
            "session_holds": last + 2,
            "notes": ledger.notes | ({last: note} if note.memory else {}),
        }
        # It reads each earlier message once, from its session or from the note.
        prompt = layout.prompt if own else account.original
        bought = account.price.of_prompt(note.memory_tokens, 0)
        return replace(
            plain,
            layout=layout if fields else None,
            ledger=account.after(prompt, bought).model_copy(update=changes),
            bill=account.bill(prompt, note.memory_tokens),
            asks_decision="expected_response" in own,
            headers={HEADER: session},
        )

    def _has_gone_further(self, session: str, holds: int, place: Place, last: int) -> bool:
        """After an edit or a retry, the session holds a turn that this history does not."""
        if session in self._sizes:
            return self._sizes[session] != holds
        return bool(place.session and place.known >= last and place.session.head_depth > last)

    def sent(self, session: str, holds: int) -> None:
        """Also where the turn failed or was stopped, since the agent has read it all the same."""
        self._sizes[session] = holds
        self._sizes.move_to_end(session)
        if len(self._sizes) > REMEMBERED:
            self._sizes.popitem(last=False)


def _is_small_talk(message: Message) -> bool:
    is_brief = len(message.words) <= SHORT_REPLY
    return gist.is_pleasantry(message.words) if message.role == "user" else is_brief
