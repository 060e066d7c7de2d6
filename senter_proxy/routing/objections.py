"""What in a conversation forbids the local answer that its last message alone would get."""

import re
from dataclasses import dataclass
from datetime import datetime

from senter_proxy.decision import Decision, Source
from senter_proxy.failure import Unavailable
from senter_proxy.language.stated_clock import without_what_agrees
from senter_proxy.language.text import is_question, normalise, sentences
from senter_proxy.models.roster import Models
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.patterns import any_found
from senter_proxy.policy.rulebook import Intent, Rulebook
from senter_proxy.routing.classifier import CLOSINGS
from senter_proxy.routing.exchanges import any_exchange_binds
from senter_proxy.routing.instructions import instructions_bind
from senter_proxy.routing.other_clocks import may_mean_an_event, speaks_of_here
from senter_proxy.routing.stance import Stance, stance_of
from senter_proxy.routing.suspects import MESSAGE_EDGE
from senter_proxy.turn import Turn
from senter_proxy.wire.formats import format_of

RECENT_MESSAGES = 8
COMPUTED = ("calculate", "convert", "time", "date")  # "5 miles in km" is neither a yes nor a no

_INTERROGATIVE = re.compile(
    r"\b(wh?ats?|how|when|which|whos?|wheres?|(can|could|would) you"
    r"|wie|was|qu[eé]|cu[aá]nt\w+|cu[aá]l|quel\w*|combien|welche\w*)\b|几|多少"
)


@dataclass(frozen=True)
class Proposal:
    """A local answer that is ready to be given."""

    decision: Decision
    now: datetime
    last_reply: int | None  # the place of the upstream's; any assistant turn after it is ours
    is_fixed: bool  # a reply from the rules, which takes no detail from the question
    may_instruct: Turn  # without the exchanges that were only a sum, a time or the like


async def objection(
    turn: Turn, proposal: Proposal, settings: Settings, models: Models
) -> str | None:
    decision, last_reply = proposal.decision, proposal.last_reply
    rules, intent = settings.rules, decision.intent
    previous = turn.history[-1] if turn.history else None
    if previous and (previous.role != "assistant" or previous.tool_calls or not previous.words):
        return "unanswered-turn"
    if not format_of(turn.inbound).has_room_for_our_reply(turn.body):
        return "too-long-for-an-id"
    follows_upstream = last_reply == len(turn.history) - 1
    if intent == "ack" and (follows_upstream or not previous):
        return "ack-for-upstream"
    if any(
        any_found(rules.context.never_local, m.words[:MESSAGE_EDGE])
        for m in turn.spoken[-RECENT_MESSAGES:]
    ):
        return "sensitive"
    # "Thanks?" doubts. In mid-task, "hello?" and "how is it going" ask about the task.
    asks = any(map(is_question, sentences(turn.words)))
    nudges = intent == "greeting" and follows_upstream and (asks or decision.source is Source.MODEL)
    if nudges or (asks and intent in (*CLOSINGS, "ack")):
        return "not-accounted-for"
    tells_the_present = intent in ("time", "date") and proposal.is_fixed
    if tells_the_present and follows_upstream and may_mean_an_event(turn):
        return "depends-on-context"
    if reason := _intent_objection(turn, proposal, rules):
        return reason
    try:
        return await _context_objection(turn, proposal, rules, models)
    except Unavailable:
        return "model-unavailable"


async def _context_objection(
    turn: Turn, proposal: Proposal, rules: Rulebook, models: Models
) -> str | None:
    decision, last_reply, judged = proposal.decision, proposal.last_reply, proposal.may_instruct
    # A proposal is still pending after a sum or two that we answered.
    stance, allowed = Stance.FINISHED, _most_allowed(turn.words, decision)
    if last_reply is not None:
        reply = turn.history[last_reply].words
        stance = await stance_of(reply, allowed is Stance.OPEN, rules.context, models)
    if stance > allowed:
        return "pending-question"
    follows_ours = turn.history and last_reply != len(turn.history) - 1
    is_open = follows_ours or stance is not Stance.FINISHED
    if not is_open and any_found(rules.context.declines, normalise(turn.words)):
        return "declines-something"
    binds = await instructions_bind(judged, rules, models)
    binds = binds or await any_exchange_binds(judged.history, decision.route, models)
    return "instructed" if binds else None


def _most_allowed(words: str, decision: Decision) -> Stance:
    """The most that a reply can expect, and this message still be no answer to it."""
    if decision.intent in ("ack", "greeting", "thanks"):
        return Stance.OPEN  # to an offer, thanks may mean yes
    if decision.intent == "goodbye":
        return Stance.OFFERS
    # "Two weeks from Friday?" may well answer "When?". A conversion is no such detail.
    asks = is_question(words) and decision.intent != "date"
    if asks or decision.intent == "convert" or _INTERROGATIVE.search(normalise(words)):
        return Stance.NEEDS_A_DETAIL
    return Stance.WAITING if decision.intent in COMPUTED else Stance.OFFERS


def _intent_objection(turn: Turn, proposal: Proposal, rules: Rulebook) -> str | None:
    name = proposal.decision.intent
    intent = rules.intents.get(name, Intent())
    tools = (tool for tool in turn.tool_names if tool not in rules.context.stock_tools)
    if any(any_found(intent.client_tools, tool) for tool in tools):
        return "client-has-tool"
    recent = [message for message in turn.history[-RECENT_MESSAGES:] if message.role == "user"]
    if name not in CLOSINGS and any(message.attachments for message in recent):
        return "attachment"
    is_of_here = proposal.is_fixed or speaks_of_here(turn.words)
    if not (unsafe := intent.unsafe_after + intent.unsafe_here_after * is_of_here):
        return None
    prompt = without_what_agrees(turn.instructions[: MESSAGE_EDGE * 4], proposal.now)
    context = [prompt, *(message.words[:MESSAGE_EDGE] for message in recent)]
    if any(any_found(unsafe, text) for text in context):
        return "depends-on-context"
    return None


async def is_ordinary_chat(turn: Turn, rules: Rulebook, models: Models) -> bool:
    """The person speaks for themselves: this is no translator's input, and no role in a story."""
    try:
        return not turn.demand and not await instructions_bind(turn, rules, models, surely=True)
    except Unavailable:
        return not turn.instructions
