"""Whether a turn asks something of the notebook, in any wording."""

import contextlib

from senter_proxy.failure import Unavailable
from senter_proxy.language.secrets import masked
from senter_proxy.language.tags import MAY_LOOK_UP, Role, Tagged
from senter_proxy.models.roster import Models
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.turn import Turn

LONGEST = 400  # characters; a longer turn is read when it is stored
SURE = 0.7
OFF_RECORD = "off-record"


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
    """The first of these that a turn has, with its odds."""
    if tagged is None:
        return None
    wishes = {
        OFF_RECORD: tagged.having(Role.OFF_RECORD, Role.ALL_OFF_RECORD, least=SURE),
        "forget": tagged.forgetting(SURE),
        "remember": tagged.having(Role.REMEMBER, least=SURE),
        "recall": tagged.having(Role.LOOK_UP, Role.LIST_FACTS, least=SURE),
    }
    for intent, parts in wishes.items():
        if parts:
            return intent, max(part.odds[part.role] for part in parts)
    return ("recall", odds) if (odds := tagged.looking_up()) >= MAY_LOOK_UP else None
