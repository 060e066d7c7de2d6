"""An exported conversation, read and judged as if a client had sent it."""

import time
from dataclasses import replace
from itertools import accumulate

from senter_proxy.cli.importing.owners import Recipient
from senter_proxy.dispatch import privacy
from senter_proxy.dispatch.conditions import Request
from senter_proxy.dispatch.course import Course
from senter_proxy.failure import Quotable
from senter_proxy.models.roster import Models
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.maintenance.transcripts import Transcript
from senter_proxy.policy.loading import Settings
from senter_proxy.replay.readers.conversation import Conversation
from senter_proxy.routing.objections import is_ordinary_chat
from senter_proxy.turn import Inbound
from senter_proxy.wire.coding import Unreadable, serialise
from senter_proxy.wire.formats import read_turn


async def transcript_of(
    chat: Conversation, owner: Recipient, settings: Settings, models: Models
) -> Transcript:
    """Raises the reason for which it is not to be stored."""
    body = serialise({"model": "default"} | chat.fields | {"messages": chat.messages})
    name = chat.id or f"{chat.title} {next(filter(None, chat.times), '')}"
    headers = {"x-senter-session": name, "x-senter-user": owner.user}
    inbound = Inbound(body, headers, time.time())
    try:
        turn = read_turn(inbound, settings)
    except Unreadable:
        raise Quotable("past the policy's `limits`") from None
    if (await privacy.applied(Course(), Request(inbound, settings, turn), models)).is_private:
        raise Quotable("a private rule applies")
    shared = settings.policy.notebook.model_copy(update={"scope": "owner"})
    times = zip(turn.messages, _times(chat, inbound.received_at), strict=True)
    return Transcript(
        replace(History.of(turn, shared), owner_key=owner.key),
        [at for message, at in times if message.is_spoken],
        firsthand=await is_ordinary_chat(turn, settings.rules, models),
    )


def _times(chat: Conversation, now: float) -> list[float]:
    """They never run backwards or into the future. One that is missing is its neighbour's."""
    first = next(filter(None, chat.times), now)
    return [round(min(at, now), 3) for at in accumulate((at or first for at in chat.times), max)]
