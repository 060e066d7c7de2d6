"""From a short message's intent, and the conversation around it, to a decision."""

import re
from dataclasses import replace

from senter_proxy.decision import OTHER, Decision, Route
from senter_proxy.models.roster import Models
from senter_proxy.phrasing import normalise
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.patterns import any_found, any_whole
from senter_proxy.policy.rulebook import Intent
from senter_proxy.routing import labels
from senter_proxy.routing.classifier import read_intent
from senter_proxy.turn import Turn

SHORT_TURN = 300  # characters; anything longer escalates unread

UNCLAIMED = ("needs-upstream", "unsure")  # reasons of a short turn that no intent or example took

# Intents with a reply under rules/ are trivial. These have code to answer them.
ROUTES = {
    "calculate": Route.PLUGIN,
    "recall": Route.RECALL,
    "remember": Route.RECALL,
    "forget": Route.RECALL,
}
_ASKS_FOR_A_DETAIL = re.compile(r"\b(what|which|when|where|who|how)s?\b.*\b(i|my|we|our|the)\b")


async def propose(turn: Turn, settings: Settings, models: Models) -> Decision:
    """The route for the message alone. A local one still needs an answer, and no objection."""
    if len(turn.words) > SHORT_TURN:
        return Decision(Route.ESCALATE, "long-turn")
    reading = await read_intent(turn.words, settings, models)
    decision = Decision(
        Route.ESCALATE, reading.reason, reading.source, reading.intent, reading.confidence
    )
    if reading.intent == OTHER:
        if reading.reason not in UNCLAIMED:
            return decision
        # Whether "what's my locker?" is recall depends on the notebook, not on its wording.
        if _ASKS_FOR_A_DETAIL.search(normalise(turn.words)):
            return replace(decision, route=Route.RECALL)
        return decision
    has_replies = settings.rules.intents.get(reading.intent, Intent()).replies
    route = ROUTES.get(reading.intent, Route.TRIVIAL if has_replies else None)
    if route is None:
        return decision.escalated("no-plugin")
    return (
        replace(decision, route=route) if reading.whole else decision.escalated("not-accounted-for")
    )


async def suits_local_llm(
    turn: Turn, decision: Decision, settings: Settings, models: Models
) -> bool:
    rules, text = settings.rules.context, normalise(turn.words)
    earlier = (message.words for message in turn.history if message.role == "user")
    return (
        settings.policy.senter.direct
        and decision.reason in UNCLAIMED
        # With tools or an earlier subject, a plain-looking question may be about those.
        and not turn.tool_names
        and all(len(words.split()) < 4 for words in earlier)
        and any_whole(rules.simple_questions, text)
        and not any_found(rules.never_simple, text)
        and await labels.is_simple(turn.words, models.llm)
    )
