"""Choosing the one statement of the person's that answers a question. In doubt, there is none.

The reranker chooses among the nearest, and the reader must find the answer in its choice.
"""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from senter_proxy.answers.answer import Question
from senter_proxy.answers.memory import doubts
from senter_proxy.language.secrets import masked
from senter_proxy.language.statements import gives_a_figure, restates, subject_asked, subject_of
from senter_proxy.language.tags import LOOKS_UP, MAY_LOOK_UP
from senter_proxy.language.text import normalise
from senter_proxy.notebook.content.cuts import Forgotten
from senter_proxy.notebook.content.history import content_hash
from senter_proxy.notebook.content.items import Fact, Origin, Said
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.sources import UNSTORED, Source
from senter_proxy.notebook.content.statements import statements_in
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.learning.reading import read_message
from senter_proxy.notebook.search.own_words import Near, nearest, own_words

CANDIDATES = 8
SEARCHED = 30  # passages
MOST_UNSTORED = 6  # messages of the request's own
RELATED = 0.2  # cosine
CHOSEN, RIVAL = 0.45, 0.35  # the reranker's odds
READ, MAY_BE_READ = 0.5, 0.35  # the reader's
BOTH, BOTH_IF_UNSURE = 0.42, 0.8  # their product, by whether the question is surely a look-up
MOST_RIVALS = 3


@dataclass(frozen=True)
class Quote:
    text: str
    time: float
    source: Source
    voice: str = "you said"


@dataclass(frozen=True, kw_only=True)
class _InRequest(Said):
    source: Source


async def quotation(question: Question, place: Place, looks_up: float) -> Quote | None:
    """`looks_up`: the tagger's odds that the message only asks for one thing that was said."""
    words, notebook = question.turn.words, question.notebook
    subject, is_look_up = subject_asked(words), looks_up >= MAY_LOOK_UP
    if not (is_look_up or subject) or (unstored := await _unstored(question, place)) is None:
        return None
    defining = await notebook.store.read(_defining, place, subject) if place.owner_id else []
    if not (is_look_up or defining) or not (near := await _near(question, place, unstored)):
        near = defining
    near = [*defining, *(each for each in near if all(each.text != d.text for d in defining))]
    least = BOTH if looks_up >= LOOKS_UP else BOTH_IF_UNSURE
    chosen = await _choose(question, near, bool(defining), least) if near else None
    if chosen is None or await doubts.any_about(question, place, chosen.said, unstored):
        return None
    return await _as_quote(question, place, chosen)


def _defining(db: Connection, place: Place, subject: str) -> list[Near]:
    """ "My X is Y" for "what's my X?". Of two allergies, neither is the answer."""
    known = current_facts(db, place) if subject else []
    facts = [fact for fact in known if fact.once(_subject) == subject]
    if len({normalise(fact.text) for fact in facts}) != 1:
        return []
    return [Near(facts[-1], 1.0, 1.0)]


def _subject(fact: Fact) -> str:
    return subject_of(fact.text)


async def _unstored(question: Question, place: Place) -> list[Said] | None:
    """The statements in a history that the store has not seen. None if it is too long to read."""
    history, notebook = question.history, question.notebook
    said = range(place.known, len(history.messages) - 1)
    if not (own := [at for at in said if history.messages[at].role == "user"]):
        return []
    if len(own) > MOST_UNSTORED or any(len(history.messages[at].words) > 600 for at in own):
        return None
    left = history.messages
    if place.owner_id:
        left = (await notebook.store.read(Forgotten.before_the_latest, place, history)).messages()
    found: list[Said] = []
    for at in (at for at in own if place.hears(left[at].speaker)):
        reply = left[at - 1].words if at and left[at - 1].role == "assistant" else ""
        reading = await read_message(notebook.models, masked(left[at].words), reply, False)
        found += [
            _InRequest(
                text=each.text,
                time=history.time,
                topic=each.topic,
                is_change=each.may_be_change,
                vector=each.vector,
                session_id=0,
                speaker=left[at].speaker,
                moment_id=at - len(left),  # in order, and unlike any stored one
                follows=max((other for other in own if other < at), default=-1) - len(left),
                start=each.start,
                is_quotable=each.is_quotable,
                source=UNSTORED + content_hash(history.messages[at]),
            )
            for each in reading.found
        ]
    return found


async def _near(question: Question, place: Place, unstored: list[Said]) -> list[Near]:
    notebook, words = question.notebook, question.turn.words
    query = replace(await notebook.query(words, question.history.time), depth=SEARCHED)
    near = []
    if place.owner_id:
        found = await notebook.search(place, query)
        own = [each.moment_id for each in found if each.origin == Origin.PERSON and each.moment_id]
        near = await notebook.store.read(own_words, place, words, query.vector, own, CANDIDATES)
    near = nearest([*(each.said for each in near), *unstored], words, query.vector, CANDIDATES)
    return [each for each in near if each.cosine >= RELATED or each.shared]


async def _choose(
    question: Question, near: list[Near], is_defined: bool, least: float
) -> Near | None:
    """`is_defined`: the first has the very form of the question, and needs no model's word."""
    models, words = question.notebook.models, question.turn.words
    if is_defined:
        best, others = near[0], [e for e in near[1:] if not _is_replaced(e.said, near[0].said)]
        odds = await models.rerank(words, [each.text for each in others]) if others else []
        rivals = [each for each, likely in zip(others, odds, strict=True) if likely >= CHOSEN]
        rivals = [each for each in rivals if normalise(best.text) not in normalise(each.text)]
    else:
        odds = await models.rerank(words, [each.text for each in near])
        if max(odds) < CHOSEN:
            return None
        best = near[odds.index(max(odds))]
        rivals = [e for e, o in zip(near, odds, strict=True) if o >= RIVAL and e is not best]
    if not _is_theirs(best.said):
        return None
    if is_defined and not rivals:
        return best
    found, is_there = await models.read(words, best.text)
    if not is_defined and (is_there < READ or is_there * max(odds) < least):
        return None
    rivals = [each for each in rivals if normalise(found) not in normalise(each.text)]
    if len(rivals) > MOST_RIVALS:
        return None
    for rival in rivals:
        is_later = rival.said.order > best.said.order
        if (await models.read(words, rival.text))[1] >= (MAY_BE_READ if is_later else READ):
            return None
    return best


def _is_replaced(old: Said, new: Said) -> bool:
    return old.order < new.order and gives_a_figure(new.text) and restates(new.text, old.text)


def _is_theirs(said: Said) -> bool:
    if isinstance(said, Fact):
        return said.origin in ("taught", "learned") and not said.asked
    return said.is_quotable


async def _as_quote(question: Question, place: Place, chosen: Near) -> Quote | None:
    said = chosen.said
    if isinstance(said, _InRequest):
        return Quote(said.text, said.time, said.source)
    if not isinstance(said, Fact):
        return Quote(said.text, said.time, chosen.source)
    if said.moment_id is None:
        return Quote(said.text, said.time, chosen.source, "I noted")
    # A fact has lost its full stop, and may have been learned with less certainty than this needs.
    stated = await question.notebook.store.read(statements_in, place, [said.moment_id])
    own = next((each for each in stated if each.text.rstrip(".") == said.text), None)
    if own and not own.is_quotable and said.origin == "learned":
        return None
    return Quote(own.text if own else said.text, said.time, chosen.source)
