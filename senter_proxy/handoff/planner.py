"""Choosing how an escalation is sent: folded into one document, shortened, or whole."""

from dataclasses import dataclass

from sqlalchemy import Connection

from senter_proxy.handoff import checkpoint, document, moving
from senter_proxy.handoff.account import Bill
from senter_proxy.handoff.layout import LONGEST_QUESTION, Layout
from senter_proxy.handoff.ledger import Checkpoint, Ledger
from senter_proxy.handoff.need import Need, assess
from senter_proxy.handoff.situation import Situation
from senter_proxy.handoff.slicing import Slicer
from senter_proxy.handoff.upstreams import SMALLEST_CACHED
from senter_proxy.notebook.ranking import Query
from senter_proxy.turn import Json

RETRIEVED = {Need.NOTHING: 0, Need.GLANCE: 400, Need.SEARCH: 8000, Need.EVERYTHING: 10**9}
NEEDS_RECUR = 30  # messages


@dataclass(frozen=True)
class Choice:
    layout: Layout
    ledger: Ledger
    bill: Bill
    asks_decision: bool


@dataclass(frozen=True)
class Course:
    layout: Layout
    need: Need = Need.NOTHING
    room: int = 0  # tokens that are still to be retrieved for it


def course(db: Connection | None, now: Situation) -> Course:
    if _is_brief(now):
        return Course(_folded(db, now) or Layout(now.turn, now.counter))
    if _keeps_reaching_back(now):
        return Course(now.whole, Need.SEARCH)
    short = moving.shortened(db, now)
    if short is None:
        return Course(now.whole)
    need = _need(now, short.cut)
    room = RETRIEVED[need] and min(RETRIEVED[need], _room_beside(now, short))
    if _prefers(now, short, need, room and min(room, now.tokens_between(0, short.cut))):
        return Course(short, need, room)
    return Course(now.whole, need)


def with_retrieved(db: Connection | None, now: Situation, chosen: Course, query: Query) -> Choice:
    slicer = Slicer(db, now.place, now.history, now.counter)
    retrieved = slicer.retrieved(chosen.layout, query, chosen.need, chosen.room)
    layout = now.layout(chosen.layout.checkpoint, retrieved)
    return booked(now, Course(layout, chosen.need), retrieved)


def _is_brief(now: Situation) -> bool:
    """A handoff is due, and the history is too short for any cache to lose by it."""
    due = (now.always or now.wants_decision) and now.question >= 0
    size = now.tokens_between(0, now.question) if now.always else now.account.original.tokens
    return due and size < SMALLEST_CACHED and now.fits(now.whole)


def _folded(db: Connection | None, now: Situation) -> Layout | None:
    """One document that holds the whole conversation, and ends with the question."""
    cut = checkpoint.last_exchange_start(now.turn.spoken)
    slicer = Slicer(db, now.place, now.history, now.counter)
    fields = document.merged(now.own_fields(), slicer.everything(cut, now.question), _asked(now))
    fitted = checkpoint.shrunk_to(fields, now.policy.handoff.max_tokens, now.history, now.counter)
    if fitted is None:
        return None
    del fitted["question"]  # the layout puts it in, or after
    bare_cut = Checkpoint(cut=cut, fields={}) if cut else None
    return Layout(now.turn, now.counter, bare_cut, {now.question: fitted}, now.tools(False))


def _asked(now: Situation) -> Json:
    return {"question": now.turn.spoken[now.question].text[:LONGEST_QUESTION]}


def _needs_recur(now: Situation) -> bool:
    last = now.account.ledger.last_need
    return last is not None and now.question - last < NEEDS_RECUR


def _keeps_reaching_back(now: Situation) -> bool:
    """Then it goes whole wherever it might be cut, and no checkpoint is worth building."""
    if now.always or not (_needs_recur(now) and now.fits(now.whole)):
        return False
    current = moving.usable_checkpoint(now)
    return _need(now, current.cut if current else 0) >= Need.SEARCH


def _need(now: Situation, cut: int) -> Need:
    if now.in_tool_loop:
        return Need.NOTHING
    spoken = now.turn.spoken
    need = assess(now.turn.words, spoken[:cut], spoken[cut:-1])
    return max(need, Need.SEARCH) if now.wants_decision else need


def _room_beside(now: Situation, short: Layout) -> int:
    used = sum(map(now.counter.count, short.documents))
    if now.question not in short.notes:
        used += now.counter.count(document.render(_asked(now)))
    room = now.policy.handoff.max_tokens - used
    return max(0, min(room, now.window - short.prompt.tokens) if now.window else room)


def _prefers(now: Situation, short: Layout, need: Need, retrieved: int) -> bool:
    """Whether the shortened history, with that many tokens retrieved, beats the whole one."""
    account, ledger, whole = now.account, now.account.ledger, now.whole.prompt
    if now.always or not now.fits(now.whole):
        return True
    cheaper = account.cost(short.prompt, retrieved) < account.cost(whole)
    if now.in_tool_loop:
        return cheaper and not ledger.went_whole
    if need >= Need.SEARCH and retrieved < RETRIEVED[need]:
        return False  # there is no room for enough, or it would be all of it anyway
    # Where older history keeps being needed, reading all of it from a warm cache is cheaper than
    # retrieving part of it afresh, and misses nothing.
    if _needs_recur(now) and (need is Need.SEARCH or account.goes_cold(whole)):
        return False
    is_investment = short.checkpoint != ledger.checkpoint and not retrieved
    return (cheaper or is_investment) and account.affords(short.prompt, whole, retrieved)


def booked(now: Situation, chosen: Course, retrieved: Json | None = None) -> Choice:
    """With the ledger and the bill as they will stand once it has been sent."""
    layout = chosen.layout
    account, before = now.account, now.account.ledger
    has_note = now.question in layout.notes
    note = now.memory.model_copy(update={"retrieved": retrieved or {}})
    notes = {index: each for index, each in before.notes.items() if index >= layout.cut}
    carried = sum(each.memory_tokens for each in notes.values())
    memory_tokens = carried + note.memory_tokens * has_note
    if now.is_agent and has_note and (note.memory or note.retrieved):
        notes.setdefault(now.question, note)
    frozen = layout.checkpoint if layout.checkpoint and layout.checkpoint.fields else None
    changes = {
        "checkpoint": frozen or before.checkpoint,
        "went_whole": frozen is None,
        "notes": notes,
        "last_need": now.question if chosen.need >= Need.SEARCH else before.last_need,
    }
    ledger = account.after(layout.prompt, bought=account.price.of_prompt(memory_tokens, carried))
    bill = account.bill(layout.prompt, memory_tokens)
    return Choice(layout, ledger.model_copy(update=changes), bill, now.wants_decision and has_note)
