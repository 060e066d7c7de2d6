"""Answering a question about what was said or decided, by quoting the source with its date."""

import re
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection

from senter_proxy.answers.answer import Answer, Question
from senter_proxy.answers.memory.evidence import Said, bearing_on, could_settle, settle
from senter_proxy.language.questions import SPECIFIC, Asked, read_question
from senter_proxy.language.secrets import masked
from senter_proxy.language.text import normalise
from senter_proxy.notebook.content.cuts import Forgotten
from senter_proxy.notebook.content.history import content_hash
from senter_proxy.notebook.content.items import Origin, Passage
from senter_proxy.notebook.content.outcomes import (
    FOLLOWING,
    decisions_seen,
    said_from,
    was_edited_away,
)
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.sources import UNSTORED, of_fact, of_moment
from senter_proxy.notebook.content.visible_facts import current_facts, facts_seen
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.search.search import mentions
from senter_proxy.notebook.store.database import usually_brief
from senter_proxy.turn import Turn

MOST_SOURCES = 20
MOST_LISTED = 50
LEAST_SHARED = 0.5  # of the question's words, in a passage that could be quoted
ABOUT_YOU = "Here is what my notebook holds about you:"
NOTHING_ABOUT_YOU = "My notebook holds no facts about you yet."
_ABOUT_ME = re.compile(
    r"(\w+ )?what ((facts )?do you (know|remember) about me|have i told you about (me"
    r"|myself))( please)?"
)
_OUR_QUOTE = re.compile(
    r"On \d+ \w+ \d{4} (you said|the recommendation was|I noted): “.+”", re.DOTALL
)


class _Noted(NamedTuple):
    """What the facts say to a question."""

    texts: list[str]
    quotable: list[Said]  # with no message of the person's to quote instead
    outdated: set[str]


async def answer(question: Question) -> Answer | None:
    turn, notebook, history = question.turn, question.notebook, question.history
    lists_facts = _ABOUT_ME.fullmatch(normalise(turn.words))
    asked = read_question(turn.words, history.time)
    if asked and _may_be_about_something_else(asked, turn):
        return None
    if (
        not (lists_facts or asked)
        or notebook.problem
        or not await notebook.written(history.owner_key)
    ):
        return None
    place = await notebook.locate_surely(history)
    if lists_facts:
        return await _list_facts(question, place)
    assert asked is not None
    if place.owner_id is None:
        source = settle(asked, _in_request(question), set())
    else:
        source = await _from_notebook(question, place, asked)
    if source is None:
        return None
    day = date.fromtimestamp(source.time)
    text = f"On {day.day} {day:%B %Y} {source.voice}: “{source.text}”"
    return Answer(text, sources=(source.source,))


def could_have_written(text: str) -> bool:
    return text.startswith((ABOUT_YOU, NOTHING_ABOUT_YOU)) or bool(_OUR_QUOTE.fullmatch(text))


async def _from_notebook(question: Question, place: Place, asked: Asked) -> Said | None:
    assert place.owner_id is not None
    notebook, now = question.notebook, question.history.time

    async def best(found: list[Passage]) -> Said | None:
        return await notebook.store.read(_best_source, question, place, asked, noted, found)

    # Quoting needs the question's own words in the source, so the word index is enough.
    texts = await notebook.store.read(mentions, place.owner_id, asked.subject, LEAST_SHARED)
    noted = await notebook.store.read(_noted, place, asked)
    texts += noted.texts
    texts += [said.text for said in _in_request(question)]
    if not (asked.about_a_decision or could_settle(asked, texts)):
        return None
    found = await notebook.search(place, Query(asked.subject, now))
    if (source := await best(found)) is None:
        return None
    # "Ana has left" does not mention the manager, so look around the answer too.
    return await best(found + await notebook.search(place, await notebook.query(source.text, now)))


async def _list_facts(question: Question, place: Place) -> Answer | None:
    facts = await question.notebook.store.read(current_facts, place) if place.owner_id else []
    if not facts:
        # With a history, the upstream may well know something that is not a stored fact.
        return None if len(question.turn.history) > 2 else Answer(NOTHING_ABOUT_YOU)
    lines = [f"- {fact.text}" for fact in facts[-MOST_LISTED:]]
    if len(facts) > MOST_LISTED:
        lines.append(f"…and {len(facts) - MOST_LISTED} older ones: `senter-proxy notebook facts`")
    listed = tuple(of_fact(fact.id) for fact in facts[-MOST_LISTED:])
    return Answer("\n".join([ABOUT_YOU, *lines]), sources=listed)


def _in_request(question: Question, forgotten: Forgotten | None = None) -> list[Said]:
    """The request's own history counts even when the store has not seen it."""
    sent, now = question.history.messages, question.history.time
    pairs = zip(sent[-401:-1], (forgotten.messages() if forgotten else sent)[-401:-1], strict=True)
    kept = [(own, left) for own, left in pairs if not could_have_written(own.words)]
    said = [(left.role, left.words[:4000]) for _, left in kept]
    return [
        Said(
            masked(text),
            now,
            tuple(said[at + 1 :][:FOLLOWING]),
            source=UNSTORED + content_hash(kept[at][0]),
        )
        for at, (role, text) in enumerate(said)
        if role == "user"
    ]


def _may_be_about_something_else(asked: Asked, turn: Turn) -> bool:
    """An agent asks its tools, and "the port" in one conversation is not that of another."""
    if asked.about_the_past:
        return False
    vague = not asked.personal and len(asked.terms) < SPECIFIC
    timely = asked.subject.startswith(("when", "what time"))
    return (bool(turn.tool_names) and not asked.personal) or (vague and not timely)


@usually_brief
def _noted(db: Connection, place: Place, asked: Asked) -> _Noted:
    seen = facts_seen(db, place)
    current = [fact for row, fact in seen if row.replaced_by is None]
    bearing = {fact.id: fact.text for fact in bearing_on(asked, current)}
    quotable = [
        Said(row.text, row.created_at, voice="I noted", source=of_fact(row.id))
        for row, _ in seen
        if row.id in bearing and (row.moment_id is None or row.origin == "upstream")
    ]
    replaced = {row.text for row, _ in seen if row.replaced_by is not None}
    return _Noted(list(bearing.values()), quotable, replaced - {fact.text for fact in current})


def _best_source(
    db: Connection,
    question: Question,
    place: Place,
    asked: Asked,
    noted: _Noted,
    found: list[Passage],
) -> Said | None:
    in_request = _in_request(question, Forgotten.before_the_latest(db, place, question.history))
    by_text = {said.text: said for said in in_request}
    relevant = {p.moment_id: p for p in found if p.origin == Origin.PERSON}.values()
    newest = sorted(relevant, key=lambda passage: -passage.time)
    sources = []
    for passage in dict.fromkeys([*list(relevant)[:MOST_SOURCES], *newest[:MOST_SOURCES]]):
        assert passage.session_id is not None and passage.moment_id is not None
        on_branch = place.on_branch(passage.session_id, passage.moment_id)
        if not on_branch and was_edited_away(db, passage.session_id, passage.moment_id):
            continue
        (_, text), *later = said_from(db, passage.session_id, passage.moment_id)
        if text in by_text:  # the store knows when it was said; the request, what followed
            said = replace(by_text.pop(text), time=passage.time)
        else:
            said = Said(text, passage.time, tuple(later), similarity=passage.similarity)
        sources.append(replace(said, source=of_moment(passage.moment_id)))
    sources += noted.quotable
    if asked.about_a_decision:
        sources += [
            Said(
                each.result,
                each.time,
                voice="the recommendation was",
                about=each.what,
                source=of_moment(each.moment_id),
            )
            for each in decisions_seen(db, place)
        ]
    in_order = sorted([*sources, *by_text.values()], key=lambda said: said.time)
    return settle(asked, in_order, noted.outdated)
