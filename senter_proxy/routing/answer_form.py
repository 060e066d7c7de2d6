"""Whether a decision with steps would be a fitting form for the answer."""

from senter_proxy.failure import Unavailable
from senter_proxy.language.text import sentences
from senter_proxy.models.roster import Models
from senter_proxy.policy.patterns import any_found
from senter_proxy.policy.rulebook import Rulebook
from senter_proxy.policy.schema import EscalationRule
from senter_proxy.turn import Turn
from senter_proxy.wire.formats import format_of

LONGEST_ADVICE = 800  # characters; in a longer turn, "the best way" is likely in pasted text
ROOM_FOR_A_DECISION = 48  # tokens
CHOOSES_A_PROCEDURE = 0.6
JUDGED_RULE = "advice"  # the shipped rule. One that a user wrote says for itself what it is for.


async def wants_decision(
    turn: Turn, rule: EscalationRule | None, rules: Rulebook, models: Models
) -> bool:
    if not (rule and rule.reply == "decision" and _leaves_form_open(turn, rules)):
        return False
    if rule.name != JUDGED_RULE:
        return True
    said = sentences(turn.words)
    # The question, and the sentence before it, which often names the subject.
    places = (at for at, each in enumerate(said) if rule.match and rule.match.found_in(each))
    place = next(places, len(said) - 1)
    try:
        judgement = await models.judge(" ".join(said[max(0, place - 1) : place + 1]))
    except Unavailable:
        return False
    return judgement.form["procedure"] >= CHOOSES_A_PROCEDURE


def _leaves_form_open(turn: Turn, rules: Rulebook) -> bool:
    asked = [turn.instructions[:20_000], turn.words]
    plain = not (turn.tool_names or turn.demand or turn.latest.attachments)
    plain &= format_of(turn.inbound).has_room_for_our_reply(turn.body)
    brief = (
        len(turn.words) <= LONGEST_ADVICE
        and (turn.max_tokens or ROOM_FOR_A_DECISION) >= ROOM_FOR_A_DECISION
    )
    return (
        plain and brief and not any(any_found(rules.context.dictates_form, text) for text in asked)
    )
