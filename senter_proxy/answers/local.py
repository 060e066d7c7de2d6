"""Which answerer takes which intent. Any of them may decline, and the turn then escalates."""

from datetime import datetime

from senter_proxy.answers import calculator, recall, teaching, trivial
from senter_proxy.answers.answer import Answer, Question
from senter_proxy.decision import Decision, Route
from senter_proxy.policy.rulebook import Rulebook
from senter_proxy.turn import Turn


async def answer(decision: Decision, question: Question) -> Answer | None:
    made = await _by_route(decision, question)
    return made if made and _suits(made, question.turn) else None


async def _by_route(decision: Decision, question: Question) -> Answer | None:
    turn = question.turn
    if decision.route is Route.RECALL:
        answerer = {"remember": teaching.remember, "forget": teaching.forget}
        return await answerer.get(decision.intent, recall.answer)(question)
    if decision.route is Route.PLUGIN:
        text = calculator.answer(turn.words)
    else:
        now = datetime.fromtimestamp(turn.inbound.received_at).astimezone()
        text = trivial.answer(question.settings.rules.intents[decision.intent], turn.words, now)
    return Answer(text) if text else None


def _suits(answer: Answer, turn: Turn) -> bool:
    """The client's limits on a reply hold for ours too."""
    stops = turn.body.get("stop") or ()
    stopped = any(stop in answer.text for stop in ([stops] if isinstance(stops, str) else stops))
    return not stopped and (turn.max_tokens is None or len(answer.text) <= 3 * turn.max_tokens)


def upstreams_last_reply(turn: Turn, rules: Rulebook) -> int | None:
    """Its place in the history. Our own answers are known by their wording, with no notebook."""
    replies = (i for i in reversed(range(len(turn.history))) if turn.history[i].role == "assistant")
    return next((i for i in replies if not _is_ours(turn.history[i].words, rules)), None)


def _is_ours(text: str, rules: Rulebook) -> bool:
    return len(text) <= 4000 and (
        trivial.could_have_written(text, rules)
        or calculator.could_have_written(text)
        or recall.could_have_written(text)
        or teaching.could_have_written(text)
    )
