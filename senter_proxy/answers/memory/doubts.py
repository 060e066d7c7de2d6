"""Reasons not to quote a statement that does answer the question."""

from sqlalchemy import Connection

from senter_proxy.answers.answer import Question
from senter_proxy.language import lexicon
from senter_proxy.language.dates import period_named
from senter_proxy.language.text import is_question, normalise, sentences, stems
from senter_proxy.language.values import values_in
from senter_proxy.notebook.content.changes import changes_to
from senter_proxy.notebook.content.items import Said
from senter_proxy.notebook.content.outcomes import said_from
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.statements import changes_since
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.content.wording import our_quotation
from senter_proxy.notebook.learning.waiting import latest_unread

SPECIFIC = 3  # words from which a question names its subject without saying "my"
RECENT = 8  # messages
PASTED = 400  # characters from which a message may be what the question is about
READ = 4000  # characters of a message
MOST_COMPARED = 4
ANSWERS_TOO = 0.5  # the reranker's odds


async def any_about(question: Question, place: Place, said: Said, unstored: list[Said]) -> bool:
    notebook, turn = question.notebook, question.turn
    period = period_named(turn.words, question.history.time)
    if (period and said.time not in period) or _may_be_anothers(question, place, said):
        return True
    if _may_mean_something_else(question, place, said) or changes_to(said, unstored):
        return True
    if any(
        normalise(our_quotation(m.words) or "") == normalise(said.text)
        for m in turn.history[-RECENT:]
    ):
        return True  # they have had this answer, and ask again
    later: list[str] | None = []
    if place.owner_id:
        later = await notebook.store.read(_replies_unless_changed, place, said)
    if later is None:
        return True
    beside = [turn.instructions, *(m.as_record for m in turn.history[-RECENT:] if m.role != "user")]
    others = _other_values(turn.words, said, [*later, *beside])
    return bool(others) and max(await notebook.models.rerank(turn.words, others)) >= ANSWERS_TOO


def _may_be_anothers(question: Question, place: Place, said: Said) -> bool:
    speakers = {each.speaker for each in question.turn.spoken if each.role == "user"}
    return len(speakers) > 1 and said.speaker != question.history.speaker


def _may_mean_something_else(question: Question, place: Place, said: Said) -> bool:
    """An agent asks its tools, and "the port" in one conversation is not that of another."""
    turn = question.turn
    is_personal = bool(lexicon.FIRST_PERSON.search(turn.words))
    if turn.tool_names and not is_personal:
        return True
    if said.session_id == 0 or place.on_branch(said.session_id, said.moment_id or 0):
        return False
    recent = turn.history[-RECENT:]
    has_material = any(
        m.role == "tool" or (m.role == "user" and len(m.text) > PASTED) for m in recent
    )
    named = stems(turn.words)
    is_subject_here = any(m.role == "user" and named & stems(m.words[:READ]) for m in recent)
    is_vague = bool(recent) and not is_personal and len(named) < SPECIFIC
    return has_material or is_vague or (is_subject_here and not is_personal)


def _replies_unless_changed(db: Connection, place: Place, said: Said) -> list[str] | None:
    """What the assistant said after it. None if the person may have changed it since."""
    assert place.owner_id is not None
    if (latest_unread(db, place.owner_id) or 0) >= said.time:
        return None
    changes = [*changes_since(db, place, said.moment_id or 0), *current_facts(db, place)]
    others = (each for each in changes if normalise(each.text) != normalise(said.text))
    if changes_to(said, others):
        return None
    if not (said.session_id and said.moment_id):
        return []
    return [text for role, text in said_from(db, said.session_id, said.moment_id) if role != "user"]


def _other_values(words: str, said: Said, texts: list[str]) -> list[str]:
    """ "I have moved your flight to 11:40", after "my flight is at 9:15"."""
    named, known = stems(words), values_in(said.text) | said.stems
    return [
        sentence
        for text in texts
        if not our_quotation(text)
        for sentence in sentences(text[:READ])
        if named & stems(sentence) and not is_question(sentence)
        if (values_in(sentence) | set(filter(str.isdigit, stems(sentence)))) - known
    ][:MOST_COMPARED]
