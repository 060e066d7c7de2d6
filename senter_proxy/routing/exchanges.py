"""Whether an earlier exchange set up something lasting, such as a game or a way to count.

Single sentences often do not show it, but the reply tells how the upstream took them.
"""

from collections.abc import Sequence

from senter_proxy.decision import Route
from senter_proxy.language.text import edges
from senter_proxy.models.roster import Models
from senter_proxy.turn import Message

BINDING = 0.1  # probability; wrongly forbidding costs one upstream call
BINDING_THE_NOTEBOOK = 0.9  # whose answers do not depend on another clock, unit or mood
ASKED_EDGE, OPENING = 75, 70  # characters of a message's two ends, and of its reply
SHORTEST = 10  # characters; "hi" or "yes" sets nothing up
BRIEF_REPLY = 200  # characters; agreeing to something takes few
LATEST, LATEST_BRIEF = 3, 4  # exchanges that are judged besides the first


async def any_exchange_binds(history: Sequence[Message], route: Route, models: Models) -> bool:
    least = BINDING_THE_NOTEBOOK if route is Route.RECALL else BINDING
    exchanges = [each for each in _exchanges_in(history) if len(each[0]) >= SHORTEST]
    brief = [each for each in exchanges if len(each[1]) <= BRIEF_REPLY]
    for asked, reply in dict.fromkeys(exchanges[:1] + exchanges[-LATEST:] + brief[-LATEST_BRIEF:]):
        if (await models.judge(as_one_text(asked, reply))).exchange["binding"] >= least:
            return True
    return False


def as_one_text(asked: str, reply: str) -> str:
    """The reply is first, since the judge may not read to the end."""
    text = f"{reply[:OPENING]} | {edges(asked, ASKED_EDGE)}"
    return " ".join(text.replace("*", "").replace("#", "").split())


def _exchanges_in(history: Sequence[Message]) -> list[tuple[str, str]]:
    found, asked = [], ""
    for message in history:
        if message.role == "user":
            asked = message.words
        elif asked and message.role == "assistant" and message.words and not message.tool_calls:
            found.append((asked, message.words))
            asked = ""
    return found
