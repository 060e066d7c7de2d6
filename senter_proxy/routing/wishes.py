"""Whether a turn asks something of the notebook, in any wording."""

import contextlib

from senter_proxy.failure import Unavailable
from senter_proxy.language.secrets import masked
from senter_proxy.language.tags import Role, Tagged
from senter_proxy.models.roster import Models
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.turn import Turn

LONGEST = 400  # characters; a longer turn is read when it is stored
SURE = 0.7
OFF_RECORD = "off-record"
# The first that a turn has is its intent.
_INTENTS = {
    OFF_RECORD: (Role.OFF_RECORD, Role.ALL_OFF_RECORD),
    "forget": (Role.FORGET,),
    "remember": (Role.REMEMBER,),
    "recall": (Role.LOOK_UP, Role.LIST_FACTS),
}


async def tagged_if_needed(turn: Turn, models: Models) -> Tagged | None:
    if turn.latest.role != "user" or not 0 < len(turn.words) <= LONGEST:
        return None
    if (hints := hints_for(turn.words)).may_wish or hints.may_look_up:
        previous = turn.history[-1] if turn.history else None
        reply = previous.words if previous and previous.role == "assistant" else ""
        with contextlib.suppress(Unavailable):
            return await models.understanding.tag(masked(turn.words), reply)
    return None


def intent_of(tagged: Tagged | None) -> tuple[str, float] | None:
    """With its odds."""
    for intent, roles in _INTENTS.items():
        if tagged and (parts := tagged.having(*roles, least=SURE)):
            return intent, min(1.0, max(part.is_among(*roles) for part in parts))
    return None
