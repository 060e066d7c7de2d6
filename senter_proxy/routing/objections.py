"""What in a conversation forbids the local answer that its last message alone would get."""

from senter_proxy.failure import Unavailable
from senter_proxy.models.roster import Models
from senter_proxy.phrasing import is_question, normalise, sentences
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.patterns import any_found
from senter_proxy.policy.rulebook import Intent, Rulebook
from senter_proxy.routing.classifier import CLOSINGS
from senter_proxy.routing.context import MESSAGE_EDGE, Stance, instructions_bind, stance_of
from senter_proxy.turn import Turn

RECENT_MESSAGES = 8
LONGEST_ADVICE = 800  # characters; in a longer turn, "the best way" is likely in pasted text
ROOM_FOR_A_DECISION = 48  # tokens


async def objection(
    turn: Turn, intent: str, after_our_answer: bool, settings: Settings, models: Models
) -> str | None:
    rules = settings.rules
    previous = turn.history[-1] if turn.history else None
    if previous and (previous.role != "assistant" or previous.tool_calls or not previous.words):
        return "unanswered-turn"
    if intent == "ack" and not after_our_answer:
        return "ack-for-upstream"
    # "Thanks?" doubts, and "hello?" in mid-conversation asks where the answer is.
    asks = any(map(is_question, sentences(turn.words)))
    nudges = intent == "greeting" and previous and not after_our_answer
    if asks and (intent in (*CLOSINGS, "ack") or nudges):
        return "not-accounted-for"
    if reason := _intent_objection(turn, intent, rules.intents.get(intent, Intent())):
        return reason

    try:
        return await _context_objection(turn, after_our_answer, rules, models)
    except Unavailable:
        return "model-unavailable"


async def _context_objection(
    turn: Turn, after_our_answer: bool, rules: Rulebook, models: Models
) -> str | None:
    stance = Stance.OPEN if after_our_answer else Stance.FINISHED
    if turn.history and not after_our_answer:
        stance = await stance_of(turn.history[-1].words, rules.context, models)
    if stance is Stance.WAITING:
        return "pending-question"
    if stance is not Stance.OPEN and any_found(rules.context.declines, normalise(turn.words)):
        return "declines-something"
    return "instructed" if await instructions_bind(turn, rules, models) else None


def _intent_objection(turn: Turn, name: str, intent: Intent) -> str | None:
    if any(any_found(intent.client_tools, tool) for tool in turn.tool_names):
        return "client-has-tool"
    recent = [message for message in turn.history[-RECENT_MESSAGES:] if message.role == "user"]
    if name not in CLOSINGS and any(message.attachments for message in recent):
        return "attachment"
    context = [turn.instructions[: MESSAGE_EDGE * 4], *(m.words[:MESSAGE_EDGE] for m in recent)]
    if any(any_found(intent.unsafe_after, text) for text in context):
        return "depends-on-context"
    return None


async def is_ordinary_chat(turn: Turn, rules: Rulebook, models: Models) -> bool:
    """The person speaks for themselves: this is no translator's input, and no role in a story."""
    return not turn.demand and not await instructions_bind(turn, rules, models, surely=True)


def leaves_form_open(turn: Turn, rules: Rulebook) -> bool:
    """Whether a decision with steps would be an acceptable form for the answer."""
    asked = [turn.instructions[:20_000], turn.words]
    plain = not (turn.tool_names or turn.demand or turn.latest.attachments)
    brief = (
        len(turn.words) <= LONGEST_ADVICE
        and (turn.max_tokens or ROOM_FOR_A_DECISION) >= ROOM_FOR_A_DECISION
    )
    return (
        plain and brief and not any(any_found(rules.context.dictates_form, text) for text in asked)
    )
