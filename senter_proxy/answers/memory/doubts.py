"""Reasons not to quote a statement that does answer the question."""

import re
from collections.abc import Iterable
from datetime import date

from sqlalchemy import Connection

from senter_proxy.answers.answer import Question
from senter_proxy.answers.memory.mentions import mentions
from senter_proxy.answers.memory.outdating import may_be_outdated, may_take_it_back
from senter_proxy.language import lexicon
from senter_proxy.language.dates import COUNTED_FROM_TODAY, period_named
from senter_proxy.language.statements import (
    lacks_the_number,
    subject_of,
    thing_asked,
)
from senter_proxy.language.tags import Role
from senter_proxy.language.text import is_question, normalise, sentences, stems
from senter_proxy.language.values import values_in
from senter_proxy.notebook.content.changes import shares_its_topic
from senter_proxy.notebook.content.items import Said
from senter_proxy.notebook.content.outcomes import said_from
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.statements import (
    changes_since,
    message_before,
    newest_statements,
    statements_in,
)
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.content.wording import our_quotation
from senter_proxy.notebook.forgetting.finding import read_moments
from senter_proxy.notebook.learning.waiting import latest_unread

SPECIFIC = 3  # words from which a question names its subject without saying "my"
RECENT = 8  # messages
PASTED = 400  # characters from which a message may be what the question is about
INTRODUCTION = 150  # characters
SURELY_PASTED = 0.9  # odds
READ = 4000  # characters of a message
MOST_COMPARED = 4
MOST_ALIKE = 30  # later facts on the same topic
ANSWERS_TOO = 0.5  # the reranker's odds

_ASKS_WHEN = re.compile(r"\b(when|whens|day|date|time)\b", re.I)
_FORMER = "(?:old|former|previous|ex)"
_ASKS_OF_THE_PAST = re.compile(
    rf"\b(did|was|were|had|when|year|long|{_FORMER}|(?!called|named)\w{{3,}}ed)\b", re.I
)
_FORMERLY = re.compile(
    r"\b(?:(?:in|until) ((?:19|20)\d\d)|used to|years ago"
    rf"|(?:my|our) (?:{_FORMER}|(?:\w+ ){{1,3}}was))\b",
    re.I,
)


async def any_about(question: Question, place: Place, said: Said, unstored: list[Said]) -> bool:
    notebook, turn = question.notebook, question.turn
    period = period_named(turn.words, question.history.time)
    if (period and said.time not in period) or _may_be_anothers(question, place, said):
        return True
    if _may_mean_something_else(question, place, said) or _is_another_one(turn.words, said):
        return True
    if _is_bygone(turn.words, said):
        return True
    if _ASKS_WHEN.search(turn.words) and COUNTED_FROM_TODAY.search(said.text):
        return True
    if any(
        normalise(our_quotation(m.words) or "") == normalise(said.text)
        for m in turn.history[-RECENT:]
    ):
        return True  # they have had this answer, and ask again
    since = await notebook.store.read(_since, place, said) if place.owner_id else ([], [])
    query = await notebook.query(turn.words, question.history.time)
    if since is None or may_be_outdated(said, query.vector, known := [*unstored, *since[0]]):
        return True
    mentioned = await mentions(question, place, said, query)
    if mentioned is None or (mentioned and may_be_outdated(said, query.vector, known + mentioned)):
        return True
    if await _may_be_pasted(question, said):
        return True
    beside = [turn.instructions, *(m.as_record for m in turn.history[-RECENT:] if m.role != "user")]
    others = _other_values(turn.words, said, [*since[1], *beside])
    return bool(others) and max(await notebook.models.rerank(turn.words, others)) >= ANSWERS_TOO


def _may_be_anothers(question: Question, place: Place, said: Said) -> bool:
    speakers = {each.speaker for each in question.turn.spoken if each.role == "user"}
    is_named = len(speakers) > 1 or bool(question.history.speaker and said.moment_id)
    return is_named and said.speaker != question.history.speaker


async def _may_be_pasted(question: Question, said: Said) -> bool:
    """The tagger has not seen "proofread my friend's CV" if that came a message before."""
    notebook = question.notebook
    both = await notebook.store.read(_with_the_one_before, said) if said.session_id else []
    if len(both) < 2 or len(both[0]) > INTRODUCTION:
        return False
    tagged = await notebook.models.tag("\n".join(both)[: 2 * PASTED])
    own = (p for p in tagged.parts if said.text.rstrip(".") in p.text or p.text in said.text)
    return any(part.is_among(Role.PASTED, Role.SUPPOSED) >= SURELY_PASTED for part in own)


def _with_the_one_before(db: Connection, said: Said) -> list[str]:
    before = message_before(db, said.session_id or 0, said.moment_id or 0)
    return [each.text for each in sorted(read_moments(db, [before, said.moment_id]))]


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


def _is_another_one(words: str, said: Said) -> bool:
    """Their work phone may not be their phone, nor their locker the one at the gym."""
    shorter, longer = sorted((thing_asked(words), subject_of(said.text)), key=len)
    return (bool(shorter) and longer.endswith(f" {shorter}")) or lacks_the_number(words, said.text)


def _is_bygone(words: str, said: Said) -> bool:
    """Where they lived in 2015 is not where they live. The reader is blind to tense."""
    this_year = date.fromtimestamp(said.time).year
    is_past = any(not year or int(year) < this_year for year in _FORMERLY.findall(said.text))
    return is_past and not _ASKS_OF_THE_PAST.search(words)


def _since(db: Connection, place: Place, said: Said) -> tuple[list[Said], list[str]] | None:
    """The person's statements, and the replies to this one. None if it cannot be judged."""
    assert place.owner_id is not None
    if (latest_unread(db, place.owner_id) or 0) >= said.time:
        return None
    after = []
    if said.session_id and said.moment_id:
        after = said_from(db, said.session_id, said.moment_id)
    own = [text for role, text in after if role == "user"]
    current = current_facts(db, place)
    if any(may_take_it_back(text) and not _is_own_fact(text, current) for text in own[1:2]):
        return None
    facts = [fact for fact in current if fact.order > said.order]
    # A learned fact may be a mere piece of its statement, which is judged in its place.
    alike = [f.moment_id for f in facts if f.moment_id and shares_its_topic(f, said)]
    known = [
        *(fact for fact in facts if fact.origin != "learned" or not fact.moment_id),
        *statements_in(db, place, alike[-MOST_ALIKE:]),
        *newest_statements(db, place),
        *changes_since(db, place, said.moment_id or 0),
    ]
    return known, [text for role, text in after if role != "user"]


def _is_own_fact(message: str, facts: Iterable[Said]) -> bool:
    text = message.rstrip(".")
    return bool(lexicon.FIRST_PERSON.search(text)) and any(fact.text == text for fact in facts)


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
