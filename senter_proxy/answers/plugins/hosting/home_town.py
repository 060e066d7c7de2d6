"""Where the owner lives: from the notebook's facts, or else from the policy."""

import re

from senter_proxy.answers.answer import Question
from senter_proxy.language import lexicon
from senter_proxy.notebook.content.visible_facts import current_facts

_NAME = r"(?-i:[A-Z])[\w'.-]*(?: (?-i:[A-Z])[\w'.-]*)*"
_LIVES_IN = re.compile(
    r"(?:(?:i|we)(?: now| still)? live in|i(?: am|'?m) (?:now )?(?:based|living) in"
    r"|(?:i|we)(?: have|'ve)?(?: just| recently)? (?:moved|relocated) to|my home ?town is(?: now)?)"
    rf" (?:({_NAME}(?:, {_NAME})?)|(\w+)$)",
    re.I,
)


async def home_town(question: Question) -> str | None:
    """What a person has said comes first, as one policy may serve several people."""
    notebook, places = question.notebook, []
    if not await notebook.written():
        return None  # a move may be among what is still to be stored
    place = await notebook.locate(question.history)
    if place.owner_id is not None:
        await notebook.understood(question.history)
        facts = await notebook.store.read(current_facts, place)
        places = [f for f in facts if f.topic == "place" or (not f.topic and _town_in(f.text))]
    return _town_in(places[-1].text) if places else question.settings.policy.locale.home


def _town_in(fact: str) -> str | None:
    """None for a wording that it cannot read, which an earlier town must not stand in for."""
    found = _LIVES_IN.match(lexicon.BEFORE_A_STATEMENT.sub("", fact.replace("’", "'"), count=1))
    return (found[1] or found[2]).rstrip(".") if found else None
