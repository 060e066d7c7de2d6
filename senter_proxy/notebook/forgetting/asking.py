"""What a request to forget, made in a chat, refers to. In doubt it refers to nothing."""

import math
import re
from dataclasses import dataclass, field
from enum import StrEnum

from sqlalchemy import Connection

from senter_proxy.language.statements import informative_sentences
from senter_proxy.language.text import stems
from senter_proxy.notebook.content.facts import facts_matching
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.marks import mark_of
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.sources import Source, of_fact, of_moment
from senter_proxy.notebook.content.wording import pattern_of
from senter_proxy.notebook.forgetting import finding
from senter_proxy.notebook.forgetting.doomed import Doomed
from senter_proxy.notebook.store.tables import moments

MOST_OFFERED = 10
_I = re.compile(r"\bi\b", re.I)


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
        return finding.find_statement(db, place.owner_id, text, _confined_to(place))


def meant_by(
    db: Connection, place: Place, wording: str, naming: Naming, at: float = math.inf
) -> Meant:
    """`at` is when it was asked. What was said after that is not meant."""
    if place.owner_id is None or (place.apart and place.family_id is None):
        return Meant()
    facts = {each.text: of_fact(each.id) for each in facts_matching(db, place, wording, at)}
    fitting = {text: source for text, source in facts.items() if _is_about(wording, text)}
    if naming is not Naming.STATEMENT and fitting:
        return Meant(fitting, is_certain=len(fitting) == 1)
    if exact := _stating(wording, fitting):
        return Meant(exact, is_certain=True)
    said = _said(db, place, wording, naming, at)
    if naming is Naming.STATEMENT and (exact := _stating(wording, said)):
        return Meant(exact, is_certain=True)
    fitting = dict(list((fitting or said).items())[:MOST_OFFERED])
    is_quoted = naming is Naming.STATEMENT and all(map(pattern_of(wording).match, fitting))
    return Meant(fitting, len(fitting) == 1 and (is_quoted or naming is Naming.SAID_ABOUT))


def _is_about(wording: str, text: str) -> bool:
    """Where I live is not where my mother does."""
    return not _I.search(wording) or bool(_I.search(text))


def _stating(wording: str, among: dict[str, Source]) -> dict[str, Source]:
    same = ({text: source} for text, source in among.items() if mark_of(text) == mark_of(wording))
    return next(same, {})


def _said(
    db: Connection, place: Place, wording: str, naming: Naming, at: float
) -> dict[str, Source]:
    """The person's own statements that hold those words, newest first."""
    words, is_subject = stems(wording), naming is Naming.SUBJECT
    if is_subject and not wording.lower().startswith(("my ", "our ")):
        return {}  # "Forget about the tests" steers the work
    own = (
        moments.c.owner_id == place.owner_id,
        moments.c.origin == Origin.PERSON,
        moments.c.time <= at,
    )
    seen = (finding.within(_confined_to(place)), finding.may_hold(moments.c.text, words))
    said: dict[str, Source] = {}
    for moment in db.execute(finding.MOMENTS.where(*own, *seen).order_by(moments.c.id.desc())):
        if is_subject and moment.family_id == place.family_id:
            continue  # and so may "Forget my question"
        for sentence in informative_sentences(moment.text):
            fits = pattern_of(wording).search(sentence) if is_subject else words <= stems(sentence)
            if fits and _is_about(wording, sentence) and "forget" not in stems(sentence):
                said.setdefault(sentence.rstrip(".!"), of_moment(moment.id))
    return said


def _confined_to(place: Place) -> int | None:
    return place.family_id if place.apart else None
