"""From a short message's intent, and the conversation around it, to a decision."""

from dataclasses import replace
from typing import Protocol

from senter_proxy.decision import OTHER, Decision, Route, Source
from senter_proxy.language.statements import subject_asked
from senter_proxy.language.tags import Tagged
from senter_proxy.language.text import normalise
from senter_proxy.models.roster import Models
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.patterns import any_found, any_whole
from senter_proxy.policy.rulebook import Intent
from senter_proxy.policy.schema import Policy
from senter_proxy.routing import labels, wishes
from senter_proxy.routing.classifier import SHORT_TURN, read_intent
from senter_proxy.turn import Turn

UNCLAIMED = ("needs-upstream", "unsure")  # reasons of a short turn that no intent or example took

NOTEBOOK_INTENTS = ("recall", "remember", "forget")


class Plugins(Protocol):
    def recognise(self, words: str) -> str | None: ...
    def hindrance(self, intent: str, policy: Policy) -> str | None: ...


async def propose(
    turn: Turn, tagged: Tagged | None, settings: Settings, models: Models, plugins: Plugins
) -> Decision:
    """The route for the message alone. A local one still needs an answer, and no objection."""
    reading = await read_intent(turn.words, settings, models, plugins.recognise)
    decision = Decision(
        Route.ESCALATE, reading.reason, reading.source, reading.intent, reading.confidence
    )
    is_open = reading.source is not Source.RULE and reading.reason != "near-example"
    wish = wishes.intent_of(tagged)
    if wish and wish[0] != "recall" and (is_open or wish[0] == wishes.OFF_RECORD):
        return Decision(Route.RECALL, "tagger", Source.MODEL, *wish)
    if reading.intent == OTHER:
        # Whether "what's my locker?" is recall depends on the notebook, not on its wording.
        may_recall = reading.reason in UNCLAIMED and (
            wish or subject_asked(turn.words[:SHORT_TURN])
        )
        return replace(decision, route=Route.RECALL) if may_recall else decision
    if reading.intent in NOTEBOOK_INTENTS:
        return replace(decision, route=Route.RECALL)
    intent = settings.rules.intents.get(reading.intent, Intent())
    hindrance = plugins.hindrance(reading.intent, settings.policy)
    if hindrance == "plugin-off":
        return decision.escalated(hindrance)
    if intent.replies and reading.whole:
        return replace(decision, route=Route.TRIVIAL)
    if any_found(intent.unless, turn.words) or (intent.replies and hindrance == "no-plugin"):
        return decision.escalated("not-accounted-for")
    return decision.escalated(hindrance) if hindrance else replace(decision, route=Route.PLUGIN)


async def suits_local_llm(
    turn: Turn, decision: Decision, settings: Settings, models: Models
) -> bool:
    if not (models.llm and settings.policy.senter.direct and decision.reason in UNCLAIMED):
        return False
    rules, text = settings.rules.context, normalise(turn.words)
    earlier = (message.words for message in turn.history if message.role == "user")
    return (
        # With tools or an earlier subject, a plain-looking question may be about those.
        not turn.tool_names
        and all(len(words.split()) < 4 for words in earlier)
        and any_whole(rules.simple_questions, text)
        and not any_found(rules.never_simple, text)
        and await labels.is_simple(turn.words, models.llm)
    )
