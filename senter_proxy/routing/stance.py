"""What the assistant's previous reply expects of the person."""

from enum import IntEnum

from senter_proxy.language.text import is_question, normalise
from senter_proxy.models.heads import load_heads
from senter_proxy.models.roster import Models
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.policy.patterns import any_found, any_whole
from senter_proxy.policy.rulebook import Context
from senter_proxy.routing.suspects import (
    MESSAGE_EDGE,
    MOST_JUDGED,
    most_suspect,
    sentences_at_edges,
    suspicion,
)

# Probabilities. Wrongly forbidding costs one upstream call.
PROMPTS = 0.3
WAITS, WAITS_FOR_THANKS = 0.7, 0.2  # only thanks and the like are readily taken for a yes
# By words alone. A statement that asks for something shows it in its words; the judge alone takes
# a terse answer, such as "Vermeer, in 1665.", for a riddle.
WORDED_AS_A_DEMAND = 0.15
CLEARLY_A_DEMAND = 0.85  # "Tell me when you have it" is then more than an invitation
EARLY_IN_A_REPLY = 0.8  # a reply that wants something nearly always says so at its end
# Among a long reply's many pieces of advice, one is sure to sound like a proposal to the judge.
WORDED_SO_IN_A_LONG_REPLY = 0.3
LONG_REPLY, AT_THE_END = 15, 2  # sentences
DOUBTFUL = 4


class Stance(IntEnum):
    """Each leaves room for fewer local answers than the one before."""

    FINISHED = 0
    OPEN = 1  # "Anything else?", "Let me know if you want more."
    OFFERS = 2  # "Would you like more detail?", "I can shorten it."
    WAITING = 3  # "Shall I send it?"
    NEEDS_A_DETAIL = 4  # "Which city?"
    PROMPTS = 5  # "What should I translate?", to which anything may be the answer


async def stance_of(reply: str, may_agree: bool, rules: Context, models: Models) -> Stance:
    """`may_agree`: the message that follows it could be meant as a yes."""
    said = sentences_at_edges(reply, MESSAGE_EDGE * 2)
    questions = [sentence for sentence in said if is_question(sentence)]
    if reply.count("```") % 2 or len(questions) > MOST_JUDGED:
        return Stance.PROMPTS
    last, head = said[-AT_THE_END:], load_heads().reply_words
    doubtful = [*last, *most_suspect(said, head, "expects", DOUBTFUL)]
    if len(said) > LONG_REPLY:
        least = WORDED_SO_IN_A_LONG_REPLY
        doubtful = [each for each in doubtful if suspicion(each, head, "expects") >= least]
    named = [sentence for sentence in said if any_found(rules.proposals, sentence)]
    waits = WAITS_FOR_THANKS if may_agree else WAITS
    stances = [
        await _of_sentence(sentence, sentence in last, waits, rules, models)
        for sentence in dict.fromkeys([*questions, *doubtful, *named[:DOUBTFUL]])
    ]
    # The judge knows only English, so it may miss a proposal in any other language.
    at_least = Stance.OFFERS if hints_for(reply).is_foreign else Stance.FINISHED
    return max([at_least, *stances])


async def _of_sentence(
    sentence: str, is_last: bool, waits: float, rules: Context, models: Models
) -> Stance:
    if any_whole(rules.open_invitations, normalise(sentence)):
        return Stance.OPEN
    odds, asks = (await models.judge(sentence)).reply, is_question(sentence)
    by_words = suspicion(sentence, load_heads().reply_words, "expects")
    if not asks and by_words < WORDED_AS_A_DEMAND:
        odds = odds | {"prompt": 0.0, "detail": 0.0}
    if odds["prompt"] >= (PROMPTS if is_last else EARLY_IN_A_REPLY):
        return Stance.PROMPTS
    least = waits if is_last or asks else EARLY_IN_A_REPLY
    if odds["prompt"] + odds["detail"] >= least or any_found(rules.proposals, sentence):
        return Stance.NEEDS_A_DETAIL
    if odds["prompt"] + odds["detail"] + odds["waiting"] >= least:
        return Stance.WAITING
    if odds["prompt"] + odds["detail"] + odds["waiting"] + odds["offer"] >= least:
        return Stance.OFFERS
    if odds["open"] > odds["finished"]:
        return Stance.OFFERS if by_words >= CLEARLY_A_DEMAND and not asks else Stance.OPEN
    return Stance.WAITING if asks and is_last else Stance.FINISHED
