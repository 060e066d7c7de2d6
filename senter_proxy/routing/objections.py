"""What in a conversation forbids the local answer that its last message alone would get."""

import re
from datetime import datetime

from senter_proxy.decision import Decision, Route, Source
from senter_proxy.failure import Unavailable
from senter_proxy.language.dates import MONTHS, WEEKDAYS
from senter_proxy.language.stated_clock import without_what_agrees
from senter_proxy.language.text import is_question, normalise, sentences
from senter_proxy.models.roster import Models
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.patterns import any_found
from senter_proxy.policy.rulebook import Intent, Rulebook
from senter_proxy.routing.classifier import CLOSINGS
from senter_proxy.routing.instructions import instructions_bind
from senter_proxy.routing.stance import Stance, stance_of
from senter_proxy.routing.suspects import MESSAGE_EDGE
from senter_proxy.turn import Turn
from senter_proxy.wire.formats import format_of

RECENT_MESSAGES = 8

_THE_PRESENT = re.compile(r"\b(now|today|current)", re.I)
_CALENDAR = f"{WEEKDAYS} {MONTHS}".replace(" may", "").replace(" ", "|")
_AN_EVENT = re.compile(rf"\b(when|tomorrow|tonight|{_CALENDAR})\b|\d(:\d\d| ?[ap]m\b)", re.I)
_INTERROGATIVE = re.compile(
    r"\b(wh?ats?|how|when|which|whos?|wheres?|wie|was|qu[eé]|cu[aá]nt\w+|quel\w*|combien)\b|几|多少"
)


async def objection(
    turn: Turn,
    decision: Decision,
    last_reply: int | None,
    now: datetime,
    settings: Settings,
    models: Models,
) -> str | None:
    """`last_reply` is the place of the upstream's; any assistant turn after it is ours."""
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
    if intent in ("time", "date") and follows_upstream and _may_mean_an_event(turn):
        return "depends-on-context"
    if reason := _intent_objection(turn, intent, now, rules):
        return reason
    try:
        return await _context_objection(turn, decision, last_reply, rules, models)
    except Unavailable:
        return "model-unavailable"


def _may_mean_an_event(turn: Turn) -> bool:
    last_exchange = " ".join(message.words[-MESSAGE_EDGE:] for message in turn.history[-2:])
    return not _THE_PRESENT.search(turn.words) and bool(_AN_EVENT.search(last_exchange))


async def _context_objection(
    turn: Turn, decision: Decision, last_reply: int | None, rules: Rulebook, models: Models
) -> str | None:
    # A proposal is still pending after a sum or two that we answered.
    stance = Stance.FINISHED
    if last_reply is not None:
        stance = await stance_of(turn.history[last_reply].words, rules.context, models)
    if stance > _most_allowed(turn.words, decision):
        return "pending-question"
    follows_ours = turn.history and last_reply != len(turn.history) - 1
    is_open = follows_ours or stance is not Stance.FINISHED
    if not is_open and any_found(rules.context.declines, normalise(turn.words)):
        return "declines-something"
    return "instructed" if await instructions_bind(turn, rules, models) else None


def _most_allowed(words: str, decision: Decision) -> Stance:
    """The most that a reply can expect, and this message still be no answer to it."""
    if decision.intent == "ack":
        return Stance.OPEN
    if decision.intent in ("greeting", "thanks"):
        return Stance.MENTIONS_MORE  # to a question, thanks may mean yes
    asks = is_question(words) or _INTERROGATIVE.search(normalise(words))
    is_complete = asks and (decision.route is not Route.TRIVIAL or decision.intent != "goodbye")
    return Stance.WAITING if is_complete else Stance.OFFERS


def _intent_objection(turn: Turn, name: str, now: datetime, rules: Rulebook) -> str | None:
    intent = rules.intents.get(name, Intent())
    if any(any_found(intent.client_tools, tool) for tool in turn.tool_names):
        return "client-has-tool"
    recent = [message for message in turn.history[-RECENT_MESSAGES:] if message.role == "user"]
    if name not in CLOSINGS and any(message.attachments for message in recent):
        return "attachment"
    if not intent.unsafe_after:
        return None
    prompt = without_what_agrees(turn.instructions[: MESSAGE_EDGE * 4], now)
    context = [prompt, *(message.words[:MESSAGE_EDGE] for message in recent)]
    if any(any_found(intent.unsafe_after, text) for text in context):
        return "depends-on-context"
    return None


async def is_ordinary_chat(turn: Turn, rules: Rulebook, models: Models) -> bool:
    """The person speaks for themselves: this is no translator's input, and no role in a story."""
    try:
        return not turn.demand and not await instructions_bind(turn, rules, models, surely=True)
    except Unavailable:
        return not turn.instructions
