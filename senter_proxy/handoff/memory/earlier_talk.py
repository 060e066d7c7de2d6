"""The passages of other conversations that a question needs, with what has changed since."""

from dataclasses import replace

from sqlalchemy import Connection

from senter_proxy.handoff.memory.depth import Depth
from senter_proxy.handoff.memory.screening import LEFT_OUT, is_asked_for, is_secret, without
from senter_proxy.language import lexicon
from senter_proxy.language.statements import may_amend
from senter_proxy.language.text import is_question, sentences, stems
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.models.vectors import Vector
from senter_proxy.notebook.content.changes import changes_to
from senter_proxy.notebook.content.items import Fact, Origin, Passage, Said
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.statements import changes_since, statements_in, unread_among
from senter_proxy.notebook.content.visible_facts import current_facts, withdrawn_facts
from senter_proxy.notebook.learning.waiting import unread_of
from senter_proxy.notebook.search.own_words import own_words
from senter_proxy.notebook.search.ranking import Query

# Cosines. A moment on a turn that did not ask for it needs more.
ASKED_ABOUT = 0.25
DETAIL_MATCH = 0.35
SAME_SUBJECT = 0.35
DETAIL_WORDS = 0.4  # the share of a question's words that its answer must hold
ANCHORS = 3
MOST_UNREAD = 3
SHORT = 200  # characters


def earlier_talk(
    db: Connection,
    place: Place,
    found: list[Passage],
    query: Query,
    vector: Vector | None,
    depth: Depth,
) -> list[Passage]:
    """The best first. `vector` is the question's in any language, and `found` is a search's."""
    spoken = [p for p in found if p.origin not in (Origin.TOOL, Origin.MATERIAL)]
    spoken = [
        p
        for p in spoken
        if place.hears(p.speaker) and (p.speaker or not place.speaker or p.origin == Origin.PERSON)
    ]
    ids = {p.moment_id for p in spoken if p.origin == Origin.PERSON and p.moment_id}
    stated, unread = statements_in(db, place, ids), unread_among(db, ids)
    by_moment: dict[int | None, list[Said]] = {}
    for said in stated:
        by_moment.setdefault(said.moment_id, []).append(said)

    def own_in(passage: Passage) -> list[Said]:
        if passage.moment_id in unread:
            return _unread_statements(passage)
        end = passage.start + len(passage.text)
        said = by_moment.get(passage.moment_id, ())
        return [
            each
            for each in said
            if passage.start < each.start + len(each.text) and each.start < end
        ]

    told = {p: own_in(p) for p in spoken if p.origin == Origin.PERSON}
    chosen = _relevant(
        [p for p in spoken if told.get(p, True) or _may_matter(p, unread, depth)],
        told,
        query,
        depth,
    )
    anchors = [said for passage in chosen[:ANCHORS] for said in told.get(passage, ())]
    if depth is Depth.PAST:
        near = own_words(db, place, query.text, vector, list(ids), ANCHORS)
        best = [e.said for e in near if e.cosine >= SAME_SUBJECT and not isinstance(e.said, Fact)]
        chosen[1:1] = [*map(_as_passage, best), *_not_understood(db, place)]
        anchors += best
    if anchors:
        later = changes_since(db, place, min(said.moment_id or 0 for said in anchors))
        changes = {change: None for said in anchors for change in changes_to(said, later)[:ANCHORS]}
        chosen[1:1] = map(_as_passage, changes)
        stated += [*anchors, *changes]
    looked_up = vector if depth is Depth.PAST else None
    secrets = filter(is_secret, [*current_facts(db, place), *(s for s in stated if s.topic)])
    hidden = [each for each in secrets if not is_asked_for(each, query.text, looked_up)]
    hidden += withdrawn_facts(db, place)
    screened = (without(each, hidden) for each in _distinct(chosen))
    return [each for each in screened if stems(each.text.replace(LEFT_OUT, ""))]


def overlap(text: str, other: str) -> float:
    """The share of the first text's words that the second holds."""
    words = stems(text)
    return len(words & stems(other)) / len(words) if words else 0.0


def _relevant(
    spoken: list[Passage], told: dict[Passage, list[Said]], query: Query, depth: Depth
) -> list[Passage]:
    own = [p for p in spoken[:20] if p.origin == Origin.PERSON]
    if depth is Depth.SUBJECT:
        near = (p for p in own if p.similarity >= SAME_SUBJECT)
        return [p for p in near if lexicon.FIRST_PERSON.search(p.text)][:4]
    if depth is Depth.DETAIL:
        statements = (
            p.text if len(p.text) > SHORT else " ".join(s.text for s in told[p])
            for p in own
            if p.similarity >= DETAIL_MATCH
        )
        if not any(overlap(query.text, each) >= DETAIL_WORDS for each in statements):
            return []
        spoken = [p for p in spoken if p.origin == Origin.PERSON][:6]

    def matches(passage: Passage) -> bool:
        return (
            passage.similarity >= ASKED_ABOUT
            or overlap(query.text, passage.text) >= 0.5
            or (query.period is not None and passage.time in query.period)
        )

    # A correction often names nothing ("make that Friday"), so a match brings what followed it.
    anchors = list(filter(matches, spoken))[:ANCHORS]
    following = {(p.session_id, p.position + step) for p in anchors for step in range(1, 5)}
    related = (p for p in spoken if (p.session_id, p.position) in following or matches(p))
    return sorted(related, key=lambda p: -p.score * (1 if p.origin == Origin.PERSON else 0.6))


def _may_matter(passage: Passage, unread: set[int], depth: Depth) -> bool:
    """A question may be about something that was pasted, but an earlier question tells nothing."""
    is_material = depth is not Depth.SUBJECT and len(passage.text) > SHORT
    return (is_material or may_amend(passage.text)) and passage.moment_id not in unread


def _unread_statements(passage: Passage) -> list[Said]:
    """It may be off the record, or ask to have something forgotten."""
    if hints_for(passage.text).wish > 0.5:
        return []
    said = (each for each in sentences(passage.text) if not is_question(each))
    return [Said(text=each, time=passage.time, moment_id=passage.moment_id) for each in said]


def _not_understood(db: Connection, place: Place) -> list[Passage]:
    """While the multilingual model is missing, only the upstream can tell whether these bear."""
    rows = unread_of(db, place.owner_id or 0, foreign=True)
    seen = (row for row in rows if place.sees(row) and place.hears(row.speaker))
    short = (row for row in seen if len(row.text) <= SHORT and not hints_for(row.text).may_wish)
    said = (Said(text=row.text, time=row.time, moment_id=row.moment_id) for row in short)
    return [_as_passage(each) for each in said if not is_secret(each)][:MOST_UNREAD]


def _as_passage(said: Said) -> Passage:
    passage = Passage(said.moment_id, None, said.start, said.time, "user", Origin.PERSON, said.text)
    return replace(
        passage,
        session_id=said.session_id,
        position=-1 - said.start,
        speaker=said.speaker,
        start=said.start,
    )


def _distinct(passages: list[Passage]) -> list[Passage]:
    """A statement gives way to the passage that holds it, which takes its rank."""
    whole = [each for each in passages if each.position >= 0]

    def holder(each: Passage) -> Passage:
        holding = (p for p in whole if p.moment_id == each.moment_id and each.text in p.text)
        return each if each.position >= 0 else next(holding, each)

    return list({(p.moment_id, p.position): p for p in map(holder, passages)}.values())
