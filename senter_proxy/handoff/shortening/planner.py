"""Choosing how an escalation is sent: folded into one document, shortened, or whole."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from senter_proxy.handoff import document
from senter_proxy.handoff.layout import LONGEST_QUESTION, Layout
from senter_proxy.handoff.shortening import checkpoint, cut_rules
from senter_proxy.handoff.shortening.inputs import Inputs
from senter_proxy.handoff.shortening.need import Need, assess
from senter_proxy.handoff.shortening.slicing import Slicer
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.turn import Json

RETRIEVED = {
    Need.NOTHING: 0,
    Need.GLANCE: 500,
    Need.LOOK: 1500,
    Need.SEARCH: 8000,
    Need.EVERYTHING: 10**9,
}
FILLED = 0.8  # of the window; the upstream may count more tokens, and cut without a word
NEEDS_RECUR = 30  # messages
# A search that may return a third of the history still misses one answer in twenty.
SURE_TO_FIND = 3


@dataclass(frozen=True)
class Course:
    layout: Layout
    need: Need = Need.NOTHING
    room: int = 0  # tokens that are still to be retrieved for it


def course(db: Connection | None, inputs: Inputs) -> Course:
    if _may_fold(inputs):
        return Course(_folded(db, inputs) or inputs.as_sent)
    if _keeps_reaching_back(inputs):
        return Course(_whole(db, inputs), Need.SEARCH)
    short = cut_rules.shortened(db, inputs)
    if short is None:
        return Course(_whole(db, inputs))
    need, is_forced = _need(inputs, short.cut), inputs.always or not inputs.fits(inputs.whole)
    if is_forced and need >= Need.SEARCH and cut_rules.looked_up(inputs, short):
        # What earlier questions brought back must make room for what this one needs.
        is_crowded = _room_beside(inputs, short) < RETRIEVED[need]
        short = (cut_rules.forced(db, inputs, short) if is_crowded else None) or short
    # A mere chance must not fill a small window, where it would soon force the next cut.
    share = 1 if need >= Need.SEARCH else 4
    room = RETRIEVED[need] and min(RETRIEVED[need], _room_beside(inputs, short) // share)
    retrieved = room and min(room, inputs.tokens_between(0, short.cut))
    if is_forced or _prefers(inputs, short, need, retrieved):
        return Course(short, need, room)
    return Course(_whole(db, inputs), need)


def with_retrieved(db: Connection | None, inputs: Inputs, chosen: Course, query: Query) -> Course:
    retrieved = _slicer(db, inputs).retrieved(chosen.layout, query, chosen.need, chosen.room)
    return Course(inputs.layout(chosen.layout.checkpoint, retrieved), chosen.need)


def _slicer(db: Connection | None, inputs: Inputs) -> Slicer:
    return Slicer(db, inputs.place, inputs.history, inputs.counter)


def _whole(db: Connection | None, inputs: Inputs) -> Layout:
    if not inputs.request:
        return inputs.whole
    return replace(inputs, request=inputs.request | _slicer(db, inputs).outline()).whole


def _may_fold(inputs: Inputs) -> bool:
    """A handoff is due, and the history is brief and new to the upstream."""
    if not (inputs.always or inputs.request) or inputs.question < 0 or inputs.ledger.has_sent:
        return False
    size = (
        inputs.tokens_between(0, inputs.question)
        if inputs.always
        else inputs.account.original.tokens
    )
    return size < cut_rules.BRIEF and inputs.fits(inputs.whole)


def _folded(db: Connection | None, inputs: Inputs) -> Layout | None:
    """One document that holds the whole conversation, and ends with the question."""
    cut = checkpoint.last_exchange_start(inputs.turn.spoken)
    own = inputs.request | _slicer(db, inputs).everything(cut, inputs.question)
    memory_tokens = inputs.note(inputs.memory, {}, {}).memory_tokens
    budget = inputs.policy.handoff.max_tokens - memory_tokens
    fitted = checkpoint.shrunk_to(own | _asked(inputs), budget, inputs.history, inputs.counter)
    if fitted is None:
        return None
    del fitted["question"]  # the layout puts it in, or after
    return replace(
        inputs.as_sent,
        notes={inputs.question: inputs.note(inputs.memory, fitted, {})},
        folded=cut,
        unsigned=inputs.as_sent.stale_after_an_edit if cut else 0,
        tools=inputs.tools(False),
    )


def _asked(inputs: Inputs) -> Json:
    return {"question": inputs.turn.spoken[inputs.question].text[:LONGEST_QUESTION]}


def _needs_recur(inputs: Inputs) -> bool:
    last = inputs.ledger.last_need
    return last is not None and inputs.question - last < NEEDS_RECUR


def _may_go_whole(inputs: Inputs) -> bool:
    """By choice. A turn that needs all of it gets it regardless."""
    account, whole = inputs.account, inputs.whole.prompt
    return inputs.ledger.went_whole or not account.is_cold(whole) or account.affords_whole(whole)


def _keeps_reaching_back(inputs: Inputs) -> bool:
    """Then it goes whole wherever it might be cut, and no checkpoint is worth building."""
    if inputs.always or not (_needs_recur(inputs) and inputs.fits(inputs.whole)):
        return False
    if not _may_go_whole(inputs):
        return False
    current = cut_rules.usable_checkpoint(inputs)
    return _need(inputs, current.cut if current else 0) >= Need.SEARCH


def _need(inputs: Inputs, cut: int) -> Need:
    if inputs.in_tool_loop:
        return Need.NOTHING
    spoken = inputs.turn.spoken
    need = assess(inputs.odds, inputs.turn.words, spoken[:cut], spoken[cut:-1])
    return max(need, Need.SEARCH) if inputs.request else need


def _room_beside(inputs: Inputs, short: Layout) -> int:
    used = sum(map(inputs.counter.count, short.documents))
    if inputs.question not in short.shown_notes:
        used += inputs.counter.count(document.render(_asked(inputs)))
    room = inputs.policy.handoff.max_tokens - used
    if inputs.window:
        room = min(room, int(FILLED * inputs.window) - short.prompt.tokens)
    return max(0, room)


def _prefers(inputs: Inputs, short: Layout, need: Need, retrieved: int) -> bool:
    """Whether the shortened history, with that many tokens retrieved, beats the whole one."""
    account, ledger, whole = inputs.account, inputs.ledger, inputs.whole.prompt
    if not inputs.may_cut:
        return False
    if inputs.in_tool_loop:
        return not ledger.went_whole
    if need >= Need.SEARCH and retrieved < RETRIEVED[need]:
        return False  # there is no room for enough, or it would be all of it anyway
    cheaper = account.cost(short.prompt, retrieved) < account.cost(whole)
    if not _may_go_whole(inputs):
        return cheaper  # going back now would only bring the loss forward
    if need >= Need.SEARCH and inputs.tokens_between(0, short.cut) < SURE_TO_FIND * retrieved:
        return False
    # Where older history keeps being needed, reading all of it from a warm cache is cheaper than
    # retrieving part of it afresh, and misses nothing.
    if _needs_recur(inputs) and (need is Need.SEARCH or account.goes_cold(whole)):
        return False
    is_investment = short.checkpoint != ledger.checkpoint and not retrieved
    affordable = account.affords(short.prompt, whole, retrieved, may_search=bool(short.tools))
    return (cheaper or is_investment) and affordable
