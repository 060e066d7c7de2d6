"""What a request to forget, made in a chat, refers to. In doubt it refers to nothing."""

import math
import re
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row

from senter_proxy.language import lexicon
from senter_proxy.language.text import content_words, is_question, sentences, stems
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.models.understanding.tagging import READ
from senter_proxy.notebook.content.facts import facts_matching
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.marks import mark_of
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.sources import Source, of_fact, of_moment
from senter_proxy.notebook.content.statements import statements_in, unread_among
from senter_proxy.notebook.content.wording import pattern_of
from senter_proxy.notebook.forgetting import finding
from senter_proxy.notebook.forgetting.doomed import Doomed
from senter_proxy.notebook.store.tables import moments

MOST_OFFERED = 10
_I = re.compile(r"\bi\b", re.I)
_OWN = re.compile(r"(my|our|where i)\b", re.I)
_SUBJECT = re.compile(
    r"(.+?)(?: (?:is|are|was)\b|:|(?<=[a-z]),? (?=(?-i:[A-Z])[a-z]+ (?!is\b)))", re.I
)
_OF_ANOTHER = re.compile(r"(\w+)['’]s (?!name\b)", re.I)
_FILLERS = stems("number name called named")


class Naming(StrEnum):
    STATEMENT = "statement"  # forget that I live in Ghent
    SAID_ABOUT = "said-about"  # forget what I said about the lease
    SUBJECT = "subject"  # forget my locker


@dataclass(frozen=True)
class Meant:
    fitting: dict[str, Source] = field(default_factory=dict)  # by their wording
    is_certain: bool = False  # it is the one of those

    def doomed(self, db: Connection, place: Place) -> Doomed:
        assert place.owner_id is not None
        ((text, source),) = self.fitting.items()
        if source.startswith("f"):
            return finding.find_fact(db, place.owner_id, int(source[2:]))
        return finding.find_statement(db, place.owner_id, text, _confined_to(place), place.speaker)


def meant_by(
    db: Connection, place: Place, wording: str, naming: Naming, at: float = math.inf
) -> Meant:
    """`at` is when it was asked. What was said after that is not meant."""
    if place.owner_id is None or (place.apart and place.family_id is None):
        return Meant()
    facts = {each.text: of_fact(each.id) for each in facts_matching(db, place, wording, at)}
    fitting = {text: source for text, source in facts.items() if _is_about(wording, text)}
    if plainly := _plainly_named(wording, naming, fitting):
        return Meant(plainly, is_certain=len(plainly) == 1)
    if naming is Naming.SUBJECT and not _OWN.match(wording):
        return Meant()  # "Forget about the tests" steers the work
    said = _said(db, place, wording, naming, at)
    if naming is Naming.STATEMENT and (exact := _plainly_named(wording, naming, said)):
        return Meant(dict([exact.popitem()]), is_certain=True)
    offered = dict(list((fitting or said).items())[:MOST_OFFERED])
    is_quoted = naming is not Naming.SUBJECT and all(map(pattern_of(wording).search, offered))
    is_whole = naming is Naming.SAID_ABOUT or all(map(pattern_of(wording).match, offered))
    return Meant(offered, is_certain=len(offered) == 1 and is_quoted and is_whole)


def _plainly_named(wording: str, naming: Naming, among: dict[str, Source]) -> dict[str, Source]:
    fits = _states if naming is Naming.STATEMENT else _has_the_subject
    return {text: source for text, source in among.items() if fits(wording, text)}


def _states(wording: str, text: str) -> bool:
    """In the same order too: who owes whom."""
    return mark_of(text) == mark_of(wording) and _in_order(text) == _in_order(wording)


def _has_the_subject(wording: str, text: str) -> bool:
    """ "My address" is not my sister's, and "the code" is not my code review checklist."""
    named = _in_order(wording)
    if not named or lexicon.SECOND_STATEMENT.search(text):
        return False
    if _I.match(text):  # "where I live", "my peanut allergy"
        return bool(_I.search(wording)) or _in_order(text)[-len(named) :] == named
    subject = _SUBJECT.match(text)
    if subject is None or _is_anothers(wording, subject[1]):
        return False
    return _in_order(subject[1])[-len(named) :] == named


def _is_anothers(wording: str, text: str) -> bool:
    """The request may name them without the apostrophe."""
    return any(not stems(whose) <= stems(wording) for whose in _OF_ANOTHER.findall(text))


def _in_order(text: str) -> list[str]:
    words = (min(stems(word), default="") for word in content_words(text))
    return [word for word in words if word not in _FILLERS]


def may_mean(wording: str, text: str) -> bool:
    """False where the words are there, but are said of someone else."""
    is_anothers = _is_anothers(wording, text)
    is_worded = stems(wording) <= stems(text)
    return not is_worded or (_is_about(wording, text) and not (is_anothers and _OWN.match(wording)))


def _is_about(wording: str, text: str) -> bool:
    """Where I live is not where my mother does."""
    return not _I.search(wording) or bool(_I.search(text))


def _said(
    db: Connection, place: Place, wording: str, naming: Naming, at: float
) -> dict[str, Source]:
    """The person's own statements that hold those words, newest first."""
    words, is_subject = stems(wording), naming is Naming.SUBJECT
    own = (
        moments.c.owner_id == place.owner_id,
        moments.c.origin == Origin.PERSON,
        moments.c.time <= at,
    )
    seen = (finding.within(_confined_to(place)), finding.may_hold(moments.c.text, words))
    said: dict[str, Source] = {}
    for moment in db.execute(finding.MOMENTS.where(*own, *seen).order_by(moments.c.id.desc())):
        if not place.hears(moment.speaker):
            continue
        if is_subject and moment.family_id == place.family_id:
            continue  # and so may "Forget my question"
        for sentence in _statements_of(db, place, moment):
            fits = pattern_of(wording).search(sentence) if is_subject else words <= stems(sentence)
            if fits and _is_about(wording, sentence):
                said.setdefault(sentence.rstrip(".!"), of_moment(moment.id))
    return said


def _statements_of(db: Connection, place: Place, moment: Row[Any]) -> list[str]:
    """Of a message that the tagger has not read, whatever neither asks nor names this request."""
    if unread_among(db, [moment.id]):
        said = sentences(moment.text[:READ])
        return [each for each in said if not (is_question(each) or hints_for(each).wish > 0.5)]
    return [said.text for said in statements_in(db, replace(place, sees_all=True), [moment.id])]


def _confined_to(place: Place) -> int | None:
    return place.family_id if place.apart else None
