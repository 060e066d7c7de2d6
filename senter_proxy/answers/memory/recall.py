"""Answering a question about what was said or decided, by quoting the source with its date."""

import re
from datetime import date

from sqlalchemy import Connection

from senter_proxy.answers.answer import Answer, Question
from senter_proxy.answers.memory import quoting
from senter_proxy.failure import Unavailable
from senter_proxy.language.gist import is_pleasantry
from senter_proxy.language.statements import subject_decided
from senter_proxy.language.tags import SECRET, Role
from senter_proxy.language.text import normalise, stems
from senter_proxy.notebook.content.items import Decided, Fact
from senter_proxy.notebook.content.outcomes import decisions_seen, said_from
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.sources import of_fact, of_moment
from senter_proxy.notebook.content.statements import changes_since
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.content.wording import our_quotation
from senter_proxy.notebook.learning.waiting import latest_unread

MOST_LISTED = 50
SURE = 0.7
ABOUT_YOU = "Here is what my notebook holds about you:"
NOTHING_ABOUT_YOU = "My notebook holds no facts about you yet."
_ABOUT_ME = re.compile(
    r"(\w+ )?what ((facts )?do you (know|remember) about me|have i told you about (me"
    r"|myself))( please)?"
)
_OF_ME = re.compile(r"\b(i|me|my|myself)\b", re.I)


async def answer(question: Question) -> Answer | None:
    notebook, history, words = question.notebook, question.history, question.turn.words
    lists_facts = _ABOUT_ME.fullmatch(normalise(words)) or (
        _alone(question, Role.LIST_FACTS) >= SURE and _OF_ME.search(words)
    )
    if notebook.problem or not await notebook.written(history.owner_key):
        return None
    try:
        place = await notebook.locate_surely(history)
        is_all_read = await notebook.understood(history)
        if lists_facts:
            return await _list_facts(question, place)
        if not is_all_read:
            return None  # a correction may be among the rest
        quote = await quoting.quotation(question, place, _alone(question, Role.LOOK_UP))
        if quote is None and place.owner_id and (asked := subject_decided(words)):
            decided = await notebook.store.read(_decision, place, stems(asked))
            if decided:
                source = of_moment(decided.moment_id)
                quote = quoting.Quote(
                    decided.result, decided.time, source, "the recommendation was"
                )
    except Unavailable:
        return None
    if quote is None:
        return None
    day = date.fromtimestamp(quote.time)
    text = f"On {day.day} {day:%B %Y} {quote.voice}: “{quote.text}”"
    return Answer(text, sources=(quote.source,))


def could_have_written(text: str) -> bool:
    return text.startswith((ABOUT_YOU, NOTHING_ABOUT_YOU)) or our_quotation(text) is not None


def _alone(question: Question, role: Role) -> float:
    """The odds that the whole message is one such question, in English, as our answer will be."""
    tagged = question.tagged
    if not tagged or question.notebook.models.is_foreign(tagged.text):
        return 0.0
    parts = [part for part in tagged.parts if part.role is role or not is_pleasantry(part.text)]
    return parts[0].odds[role] if len(parts) == 1 else 0.0


async def _list_facts(question: Question, place: Place) -> Answer | None:
    store = question.notebook.store if place.owner_id else None
    facts = await store.read(current_facts, place) if store else []
    if not facts:
        # With a history, the upstream may well know something that is not a stored fact.
        is_behind = await store.read(latest_unread, place.owner_id or 0) if store else None
        return None if is_behind or len(question.turn.history) > 2 else Answer(NOTHING_ABOUT_YOU)
    lines = [f"- {_listed(fact)}" for fact in facts[-MOST_LISTED:]]
    if len(facts) > MOST_LISTED:
        lines.append(f"…and {len(facts) - MOST_LISTED} older ones: `senter-proxy notebook facts`")
    listed = tuple(of_fact(fact.id) for fact in facts[-MOST_LISTED:])
    return Answer("\n".join([ABOUT_YOU, *lines]), sources=listed)


def _listed(fact: Fact) -> str:
    """The client sends our answer upstream with its next request."""
    if fact.topic == SECRET:
        return "a code or number, which I tell only when you ask for it"
    return f"{fact.asked} {fact.text}" if fact.asked else fact.text


def _decision(db: Connection, place: Place, named: frozenset[str]) -> Decided | None:
    """The one recommendation on that subject, unless the person has said more of it since."""
    seen = decisions_seen(db, place)
    fitting = [each for each in seen if named and named <= stems(f"{each.what} {each.result}")]
    if len(fitting) != 1 or latest_unread(db, place.owner_id or 0):
        return None
    (decided,) = fitting
    subject = named | stems(decided.result)
    if any(subject & each.stems for each in changes_since(db, place, decided.moment_id)):
        return None
    after = said_from(db, decided.session_id, decided.moment_id)
    replies = [text for role, text in after if role == "user"]
    is_discussed = any(subject & stems(text) for text in replies)
    return None if is_discussed or not all(map(is_pleasantry, replies[:1])) else decided
