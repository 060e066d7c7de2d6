"""Which answerer takes which intent. Any of them may decline, and the turn then escalates."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import pairwise

from senter_proxy.answers import trivial
from senter_proxy.answers.answer import Answer, Question
from senter_proxy.answers.memory import forgetting, off_record, recall, teaching
from senter_proxy.answers.plugins.calculate import calculator
from senter_proxy.answers.plugins.hosting.host import Plugins
from senter_proxy.decision import Decision, Route
from senter_proxy.notebook.content.history import digest
from senter_proxy.policy.rulebook import Rulebook
from senter_proxy.turn import Turn

ROOM_FOR_A_RESULT = 256  # tokens; what a job will write is not known beforehand
_OF_THE_NOTEBOOK = {
    "remember": teaching.remember,
    "forget": forgetting.forget,
    "off-record": off_record.acknowledge,
}


async def answer(decision: Decision, question: Question, plugins: Plugins) -> Answer | None:
    made = await _by_route(decision, question, plugins)
    if made is None or suits(made, question.turn):
        return made
    return replace(made, text="") if made.effect or made.is_withdrawal else None


async def _by_route(decision: Decision, question: Question, plugins: Plugins) -> Answer | None:
    if decision.route is Route.RECALL:
        await question.notebook.opening()  # until it is open, it would look empty
        return await _OF_THE_NOTEBOOK.get(decision.intent, recall.answer)(question)
    if decision.route is Route.PLUGIN:
        return await plugins.answer(decision.intent, question)
    intent = question.settings.rules.intents[decision.intent]
    text = trivial.answer(intent, question.turn.words, question.now)
    return Answer(text) if text else None


def suits(answer: Answer, turn: Turn) -> bool:
    """The client's limits on a reply hold for ours too."""
    if answer.job:
        return not turn.stops and (turn.max_tokens or ROOM_FOR_A_RESULT) >= ROOM_FOR_A_RESULT
    stopped = any(stop in answer.text for stop in turn.stops)
    return not stopped and (turn.max_tokens is None or len(answer.text) <= 3 * turn.max_tokens)


def upstreams_last_reply(turn: Turn, rules: Rulebook, by_plugins: Collection[str]) -> int | None:
    """Its place in the history. Our own answers are known by their wording, or by their digest."""
    replies = (i for i in reversed(range(len(turn.history))) if turn.history[i].role == "assistant")
    return next(
        (i for i in replies if not _is_ours(turn.history[i].words, rules, by_plugins)), None
    )


def without_computed(
    turn: Turn, by_plugins: Collection[str], is_computed: Callable[[str], bool]
) -> Turn:
    """Without the questions that a plugin's grammar read to the last word, and its answers."""
    done = {
        id(message)
        for asked, reply in pairwise(turn.history if by_plugins else ())
        if reply.role == "assistant" and digest_of(reply.words) in by_plugins
        if asked.role == "user" and is_computed(asked.words)
        for message in (asked, reply)
    }
    return replace(turn, messages=tuple(m for m in turn.messages if id(m) not in done))


def digest_of(answer: str) -> str:
    return digest(answer.strip())[:12]


def _is_ours(text: str, rules: Rulebook, by_plugins: Collection[str]) -> bool:
    return digest_of(text) in by_plugins or (
        len(text) <= 4000
        and (
            trivial.could_have_written(text, rules)
            or calculator.could_have_written(text)
            or recall.could_have_written(text)
            or teaching.could_have_written(text)
            or off_record.could_have_written(text)
            or forgetting.could_have_written(text)
        )
    )
