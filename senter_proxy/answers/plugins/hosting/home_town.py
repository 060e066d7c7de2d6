"""Where the owner lives: from the notebook's facts, or else from the policy."""

import re

from senter_proxy.answers.answer import Question
from senter_proxy.notebook.content.visible_facts import current_facts

_NAME = r"(?-i:[A-Z])[\w'.-]*(?: (?-i:[A-Z])[\w'.-]*)*"
_LIVES_IN = re.compile(
    r"(?:(?:i|we)(?: now| still)? live in|i(?: am|'?m) (?:now )?(?:based|living) in"
    r"|(?:i|we)(?: have|'ve)?(?: just| recently)? (?:moved|relocated) to|my home ?town is(?: now)?)"
    rf" ({_NAME}(?:, {_NAME})?)",
    re.I,
)


async def home_town(question: Question) -> str | None:
    """What a person has said comes first, as one policy may serve several people."""
    notebook, told = question.notebook, []
    if not await notebook.written():
        return None  # a move may be among what is still to be stored
    place = await notebook.locate(question.history)
    if place.owner_id is not None:
        facts = await notebook.store.read(current_facts, place)
        told = [m[1] for fact in facts if (m := _LIVES_IN.match(fact.text.replace("’", "'")))]
    return told[-1].rstrip(".") if told else question.settings.policy.locale.home
