"""Choosing how an escalation is sent: folded into one document, shortened, or whole."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from senter_proxy.handoff import document
from senter_proxy.handoff.cost.account import Forecast
from senter_proxy.handoff.cost.ledger import Checkpoint
from senter_proxy.handoff.layout import LONGEST_QUESTION, Layout
from senter_proxy.handoff.shortening import checkpoint, cut_rules
from senter_proxy.handoff.shortening.inputs import Inputs
from senter_proxy.handoff.shortening.need import Need, assess
from senter_proxy.handoff.shortening.slicing import Slicer
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.turn import Json
from senter_proxy.upstreams.profiles import SMALLEST_CACHED

RETRIEVED = {Need.NOTHING: 0, Need.GLANCE: 400, Need.SEARCH: 8000, Need.EVERYTHING: 10**9}
NEEDS_RECUR = 30  # messages


@dataclass(frozen=True)
class Choice:
    layout: Layout
    forecast: Forecast
    asks_decision: bool


@dataclass(frozen=True)
class Course:
    layout: Layout
    need: Need = Need.NOTHING
    room: int = 0  # tokens that are still to be retrieved for it


def course(db: Connection | None, inputs: Inputs) -> Course:
    if _is_brief(inputs):
        return Course(_folded(db, inputs) or inputs.as_sent)
    if _keeps_reaching_back(inputs):
        return Course(inputs.whole, Need.SEARCH)
    short = cut_rules.shortened(db, inputs)
    if short is None:
        return Course(inputs.whole)
    need = _need(inputs, short.cut)
    room = RETRIEVED[need] and min(RETRIEVED[need], _room_beside(inputs, short))
    if _prefers(inputs, short, need, room and min(room, inputs.tokens_between(0, short.cut))):
        return Course(short, need, room)
    return Course(inputs.whole, need)


def with_retrieved(db: Connection | None, inputs: Inputs, chosen: Course, query: Query) -> Choice:
    slicer = Slicer(db, inputs.place, inputs.history, inputs.counter)
    retrieved = slicer.retrieved(chosen.layout, query, chosen.need, chosen.room)
    layout = inputs.layout(chosen.layout.checkpoint, retrieved)
    return booked(inputs, Course(layout, chosen.need), retrieved)


def _is_brief(inputs: Inputs) -> bool:
    """A handoff is due, and the history is too short for any cache to lose by it."""
    due = (inputs.always or inputs.wants_decision) and inputs.question >= 0
    size = (
        inputs.tokens_between(0, inputs.question)
        if inputs.always
        else inputs.account.original.tokens
    )
    return due and size < SMALLEST_CACHED and inputs.fits(inputs.whole)


def _folded(db: Connection | None, inputs: Inputs) -> Layout | None:
    """One document that holds the whole conversation, and ends with the question."""
    cut = checkpoint.last_exchange_start(inputs.turn.spoken)
    slicer = Slicer(db, inputs.place, inputs.history, inputs.counter)
    fields = document.merged(
        inputs.own_fields(), slicer.everything(cut, inputs.question), _asked(inputs)
    )
    fitted = checkpoint.shrunk_to(
        fields, inputs.policy.handoff.max_tokens, inputs.history, inputs.counter
    )
    if fitted is None:
        return None
    del fitted["question"]  # the layout puts it in, or after
    bare_cut = Checkpoint(cut=cut, fields={}) if cut else None
    notes = {inputs.question: fitted}
    return replace(inputs.as_sent, checkpoint=bare_cut, notes=notes, tools=inputs.tools(False))


def _asked(inputs: Inputs) -> Json:
    return {"question": inputs.turn.spoken[inputs.question].text[:LONGEST_QUESTION]}


def _needs_recur(inputs: Inputs) -> bool:
    last = inputs.account.ledger.last_need
    return last is not None and inputs.question - last < NEEDS_RECUR


def _keeps_reaching_back(inputs: Inputs) -> bool:
    """Then it goes whole wherever it might be cut, and no checkpoint is worth building."""
    if inputs.always or not (_needs_recur(inputs) and inputs.fits(inputs.whole)):
        return False
    current = cut_rules.usable_checkpoint(inputs)
    return _need(inputs, current.cut if current else 0) >= Need.SEARCH


def _need(inputs: Inputs, cut: int) -> Need:
    if inputs.in_tool_loop:
        return Need.NOTHING
    spoken = inputs.turn.spoken
    need = assess(inputs.turn.words, spoken[:cut], spoken[cut:-1])
    return max(need, Need.SEARCH) if inputs.wants_decision else need


def _room_beside(inputs: Inputs, short: Layout) -> int:
    used = sum(map(inputs.counter.count, short.documents))
    if inputs.question not in short.notes:
        used += inputs.counter.count(document.render(_asked(inputs)))
    room = inputs.policy.handoff.max_tokens - used
    return max(0, min(room, inputs.window - short.prompt.tokens) if inputs.window else room)


def _prefers(inputs: Inputs, short: Layout, need: Need, retrieved: int) -> bool:
    """Whether the shortened history, with that many tokens retrieved, beats the whole one."""
    account, ledger, whole = inputs.account, inputs.account.ledger, inputs.whole.prompt
    if inputs.always or not inputs.fits(inputs.whole):
        return True
    cheaper = account.cost(short.prompt, retrieved) < account.cost(whole)
    if inputs.in_tool_loop:
        return cheaper and not ledger.went_whole
    if need >= Need.SEARCH and retrieved < RETRIEVED[need]:
        return False  # there is no room for enough, or it would be all of it anyway
    # Where older history keeps being needed, reading all of it from a warm cache is cheaper than
    # retrieving part of it afresh, and misses nothing.
    if _needs_recur(inputs) and (need is Need.SEARCH or account.goes_cold(whole)):
        return False
    is_investment = short.checkpoint != ledger.checkpoint and not retrieved
    return (cheaper or is_investment) and account.affords(short.prompt, whole, retrieved)


def booked(inputs: Inputs, chosen: Course, retrieved: Json | None = None) -> Choice:
    """With the ledger and the bill as they will stand once it has been sent."""
    layout = chosen.layout
    account, before = inputs.account, inputs.account.ledger
    has_note = inputs.question in layout.notes
    note = inputs.memory.model_copy(update={"retrieved": retrieved or {}})
    notes = {index: each for index, each in before.notes.items() if index >= layout.cut}
    carried = sum(each.memory_tokens for each in notes.values())
    memory_tokens = carried + note.memory_tokens * has_note
    if inputs.client_has_tools and has_note and (note.memory or note.retrieved):
        notes.setdefault(inputs.question, note)
    frozen = layout.checkpoint if layout.checkpoint and layout.checkpoint.fields else None
    forecast = account.forecast(layout.prompt, memory_tokens, carried).with_ledger(
        checkpoint=frozen or before.checkpoint,
        went_whole=frozen is None,
        notes=notes,
        last_need=inputs.question if chosen.need >= Need.SEARCH else before.last_need,
    )
    return Choice(layout, forecast, inputs.wants_decision and has_note)
