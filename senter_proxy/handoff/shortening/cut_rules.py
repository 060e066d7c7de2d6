"""When a conversation gets its first checkpoint, and when that moves."""

import json

from sqlalchemy import Connection

from senter_proxy.handoff import document
from senter_proxy.handoff.cost.ledger import Checkpoint
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.shortening import checkpoint
from senter_proxy.handoff.shortening.inputs import Inputs
from senter_proxy.turn import Message
from senter_proxy.wire.cache_marks import marks_in

# Tokens. A client with tools keeps more than a chat, and is cut later.
CHAT_TAIL, AGENT_TAIL = 150, 4000
LEAST_CHAT_CUT, LEAST_AGENT_CUT = 2000, 12_000
SMALLEST_CHECKPOINT = 250
AN_AGENTS_WORK = 0.25  # the share of a history that is calls and results
BRIEF = 1024  # tokens of history that are better sent whole, or folded, than summarised
HORIZON = 8  # turns over which a new checkpoint has to pay for itself
FROZEN_SHARE = 2 / 3  # of handoff.max_tokens; the rest is for what a turn retrieves
ALWAYS_TAIL_SHARE = 1 / 16


def usable_checkpoint(inputs: Inputs) -> Checkpoint | None:
    stored, latest = inputs.ledger.checkpoint, checkpoint.last_exchange_start(inputs.turn.spoken)
    return stored if stored and stored.cut < latest else None


def shortened(db: Connection | None, inputs: Inputs) -> Layout | None:
    """The layout on the conversation's checkpoint, or on a new one if that pays or is forced."""
    spoken, stored = inputs.turn.spoken, usable_checkpoint(inputs)
    current = inputs.layout(stored) if stored else None
    carried = current or inputs.whole
    if not inputs.fits(carried) or (inputs.always and not _within_budget(inputs, current)):
        return forced(db, inputs, carried) or current
    if inputs.in_tool_loop or not inputs.may_cut:
        return current  # a tool loop keeps the history that it began with

    cut = checkpoint.cut_point(spoken, _tail(inputs, carried), inputs.counter)
    if not _could_pay(inputs, carried, cut):
        return current
    if any(map(_cannot_be_retold, spoken[carried.cut : cut])):
        return current
    if _is_an_agents_work(inputs, carried.cut, cut):
        return current
    moved = _frozen_at(db, inputs, cut, may_lose=False)
    if moved is None:
        return current
    account, is_free = inputs.account, current is None or inputs.always
    pays = account.cost_over(moved.prompt, HORIZON) < account.cost_over(carried.prompt, HORIZON)
    affordable = is_free or account.affords(moved.prompt, inputs.whole.prompt)
    return moved if pays and affordable else current


def forced(db: Connection | None, inputs: Inputs, carried: Layout) -> Layout | None:
    """As short as it can be. None if that would drop nothing."""
    cut = checkpoint.cut_point(inputs.turn.spoken, 0, inputs.counter)
    drops = cut > carried.cut or (0 < cut == carried.cut and looked_up(inputs, carried) > 0)
    return _frozen_at(db, inputs, cut, may_lose=True) if drops else None


def looked_up(inputs: Inputs, carried: Layout) -> int:
    """Tokens that earlier turns brought back, and that a new checkpoint would drop."""
    if carried.checkpoint is None:
        return 0
    spoken, since = inputs.turn.spoken, carried.checkpoint.made_at - 1
    notes = (each for at, each in carried.notes.items() if since <= at < inputs.question)
    texts = [document.render(each.retrieved, spoken) for each in notes if each.retrieved]
    texts += map(json.dumps, carried.rounds.values())
    return sum(map(inputs.counter.count, texts))


def _cannot_be_retold(message: Message) -> bool:
    """A file's content is not in the notebook, and a cache mark is the client's own saving."""
    has_file = any(each.part and each.kind != "image" for each in message.attachments)
    return has_file or bool(marks_in(message))


def _is_an_agents_work(inputs: Inputs, start: int, end: int) -> bool:
    """Its next step can hang on any earlier one without naming it, so no summary will do."""
    work = (m for m in inputs.turn.spoken[start:end] if m.tool_calls or m.role == "tool")
    size = sum(map(inputs.counter.of_message, work))
    return size > AN_AGENTS_WORK * inputs.tokens_between(start, end)


def _frozen_at(db: Connection | None, inputs: Inputs, cut: int, may_lose: bool) -> Layout | None:
    fields = checkpoint.frozen_fields(db, inputs.place, inputs.history, cut, inputs.counter)
    most = inputs.policy.handoff.max_tokens
    budget = int(min(most, inputs.window or most) * FROZEN_SHARE)
    fitted = checkpoint.shrunk_to(fields, budget, inputs.history, inputs.counter)
    if fitted is None or (fitted != fields and not may_lose):
        return None
    return inputs.layout(Checkpoint(cut=cut, fields=fitted, made_at=len(inputs.turn.spoken)))


def _tail(inputs: Inputs, carried: Layout) -> int:
    """A prompt too short to be cached would be paid in full on every turn, so it keeps more."""
    tail, price = AGENT_TAIL if inputs.client_has_tools else CHAT_TAIL, inputs.account.price
    cacheable = inputs.account.cache.cacheable(carried.prompt)
    if price.cached_input > price.input / 2 or cacheable < carried.prompt.tokens / 2:
        return tail
    before_tail = carried.prompt.tokens - inputs.tokens_between(carried.cut)
    before_tail -= looked_up(inputs, carried)
    before_tail += 0 if carried.checkpoint else SMALLEST_CHECKPOINT
    smallest = inputs.account.cache.rules.smallest
    margin = max(CHAT_TAIL, smallest // 7)  # the upstream may count fewer tokens than we do
    return max(tail, smallest + margin - before_tail)


def _could_pay(inputs: Inputs, carried: Layout, cut: int) -> bool:
    """A cheap test, so that most turns never build a checkpoint only to discard it."""
    account, price = inputs.account, inputs.account.price
    dropped, kept = inputs.tokens_between(carried.cut, cut), inputs.tokens_between(cut)
    least = LEAST_AGENT_CUT if inputs.client_has_tools else LEAST_CHAT_CUT
    if carried.checkpoint is None:  # the first one is paid for from the account
        at_least = price.of_prompt(kept + SMALLEST_CHECKPOINT, 0)
        return dropped >= least and at_least < account.cost(carried.prompt) + account.available
    dropped += looked_up(inputs, carried) * (dropped > 0)
    remaining = carried.prompt.tokens - dropped
    at_least = price.of_prompt(kept + inputs.counter.count(carried.documents[0]), 0)
    at_least += HORIZON * price.of_prompt(remaining, remaining)
    return dropped >= least // 4 and at_least < account.cost_over(carried.prompt, HORIZON)


def _within_budget(inputs: Inputs, current: Layout | None) -> bool:
    """With `always`, the whole request should stay near handoff.max_tokens."""
    if current is None:
        return inputs.tokens_between(0, inputs.question) < BRIEF
    budget = inputs.policy.handoff.max_tokens
    latest = checkpoint.last_exchange_start(inputs.turn.spoken)
    frozen = inputs.counter.count(current.documents[0])
    since = inputs.tokens_between(current.cut, latest - 1) + looked_up(inputs, current)
    return frozen <= budget * FROZEN_SHARE and since <= budget * ALWAYS_TAIL_SHARE
