"""When a conversation gets its first checkpoint, and when that moves."""

from sqlalchemy import Connection

from senter_proxy.handoff.cost.ledger import Checkpoint
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.shortening import checkpoint
from senter_proxy.handoff.shortening.inputs import Inputs
from senter_proxy.turn import Message
from senter_proxy.upstreams.profiles import SMALLEST_CACHED
from senter_proxy.wire.contents import parts_of

# Tokens. An agent's next step can hang on any earlier tool result without naming it, so it keeps
# more than a chat and is cut later.
CHAT_TAIL, AGENT_TAIL = 150, 4000
LEAST_CHAT_CUT, LEAST_AGENT_CUT = 2000, 12_000
SMALLEST_CHECKPOINT = 250
HORIZON = 8  # turns over which a new checkpoint has to pay for itself
FROZEN_SHARE = 2 / 3  # of handoff.max_tokens; the rest is for what a turn retrieves
ALWAYS_TAIL_SHARE = 1 / 16


def usable_checkpoint(inputs: Inputs) -> Checkpoint | None:
    stored, latest = (
        inputs.account.ledger.checkpoint,
        checkpoint.last_exchange_start(inputs.turn.spoken),
    )
    return stored if stored and stored.cut < latest else None


def shortened(db: Connection | None, inputs: Inputs) -> Layout | None:
    """The layout on the conversation's checkpoint, or on a new one if that pays or is forced."""
    spoken, stored = inputs.turn.spoken, usable_checkpoint(inputs)
    current = inputs.layout(stored) if stored else None
    carried = current or inputs.whole
    if not inputs.fits(carried) or (inputs.always and not _within_budget(inputs, current)):
        cut = checkpoint.cut_point(spoken, 0, inputs.counter)
        return (
            _frozen_at(db, inputs, cut, may_lose=True) if cut > carried.cut else None
        ) or current
    if inputs.in_tool_loop:
        return current  # a tool loop keeps the history that it began with

    cut = checkpoint.cut_point(spoken, _tail(inputs, carried), inputs.counter)
    if not _could_pay(inputs, carried, cut) or any(
        map(_cannot_be_retold, spoken[carried.cut : cut])
    ):
        return current
    moved = _frozen_at(db, inputs, cut, may_lose=False)
    if moved is None:
        return current
    account = inputs.account
    pays = account.cost_over(moved.prompt, HORIZON) < account.cost_over(carried.prompt, HORIZON)
    affordable = (
        current is None or inputs.always or account.affords(moved.prompt, inputs.whole.prompt)
    )
    return moved if pays and affordable else current


def _cannot_be_retold(message: Message) -> bool:
    """A file's content is not in the notebook, and a cache mark is the client's own saving."""
    if all(isinstance(item.get("content"), str) for item in message.items):
        return False
    parts = (part for item in message.items for part in parts_of(item.get("content")))
    has_file = any(each.part and each.kind != "image" for each in message.attachments)
    return has_file or any("cache_control" in part for part in parts)


def _frozen_at(db: Connection | None, inputs: Inputs, cut: int, may_lose: bool) -> Layout | None:
    fields = checkpoint.frozen_fields(db, inputs.place, inputs.history, cut, inputs.counter)
    most = inputs.policy.handoff.max_tokens
    budget = int(min(most, inputs.window or most) * FROZEN_SHARE)
    fitted = checkpoint.shrunk_to(fields, budget, inputs.history, inputs.counter)
    if fitted is None or (fitted != fields and not may_lose):
        return None
    return inputs.layout(Checkpoint(cut=cut, fields=fitted))


def _tail(inputs: Inputs, carried: Layout) -> int:
    """A prompt too short to be cached would be paid in full on every turn, so it keeps more."""
    tail, price = AGENT_TAIL if inputs.client_has_tools else CHAT_TAIL, inputs.account.price
    if price.cached_input > price.input / 2:
        return tail
    before_tail = carried.prompt.tokens - inputs.tokens_between(carried.cut)
    before_tail += 0 if carried.checkpoint else SMALLEST_CHECKPOINT
    return max(tail, SMALLEST_CACHED + CHAT_TAIL - before_tail)


def _could_pay(inputs: Inputs, carried: Layout, cut: int) -> bool:
    """A cheap test, so that most turns never build a checkpoint only to discard it."""
    account, price = inputs.account, inputs.account.price
    dropped, kept = inputs.tokens_between(carried.cut, cut), inputs.tokens_between(cut)
    least = LEAST_AGENT_CUT if inputs.client_has_tools else LEAST_CHAT_CUT
    if carried.checkpoint is None:  # the first one is paid for from the account
        at_least = price.of_prompt(kept + SMALLEST_CHECKPOINT, 0)
        return dropped >= least and at_least < account.cost(carried.prompt) + account.available
    remaining = carried.prompt.tokens - dropped
    at_least = price.of_prompt(kept + inputs.counter.count(carried.documents[0]), 0)
    at_least += HORIZON * price.of_prompt(remaining, remaining)
    return dropped >= least // 4 and at_least < account.cost_over(carried.prompt, HORIZON)


def _within_budget(inputs: Inputs, current: Layout | None) -> bool:
    """With `always`, the whole request should stay near handoff.max_tokens."""
    if current is None:
        return False
    budget, latest = (
        inputs.policy.handoff.max_tokens,
        checkpoint.last_exchange_start(inputs.turn.spoken),
    )
    frozen, since = (
        inputs.counter.count(current.documents[0]),
        inputs.tokens_between(current.cut, latest - 1),
    )
    return frozen <= budget * FROZEN_SHARE and since <= budget * ALWAYS_TAIL_SHARE
