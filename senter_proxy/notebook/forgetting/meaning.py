"""What a request to forget refers to, where its words are not those of the statement.

It is erased only if the models are sure. Whatever else may be meant is rejected, so that it is
neither quoted nor sent, and the person can still have it back.
"""

from pydantic import BaseModel
from sqlalchemy import Connection

from senter_proxy.language import lexicon
from senter_proxy.language.tags import OTHER_TOPIC
from senter_proxy.language.text import content_words, stems
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.notebook.content.changes import cosines
from senter_proxy.notebook.content.facts import reject
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.forgetting.asking import Meant, Naming, may_mean, meant_by
from senter_proxy.notebook.forgetting.doomed import Doomed
from senter_proxy.notebook.forgetting.erasing import erase
from senter_proxy.notebook.forgetting.finding import read_moments
from senter_proxy.notebook.forgetting.tracing import traced
from senter_proxy.notebook.search.own_words import Near, own_words
from senter_proxy.notebook.store.database import Database

CANDIDATES = 6
SURE, POSSIBLE = 0.85, 0.3  # the reranker's odds
# Cosines, where it cannot judge. Two short sentences that are not in English are always near.
ACROSS, ABROAD, LEAD = 0.35, 0.45, 0.15
SAME_SUBJECT, SAME_THING = 0.45, 0.6  # cosines


class Wanted(BaseModel):
    """Waiting orders store it as JSON."""

    statements: list[tuple[str, int | None]]  # each with its moment
    is_certain: bool = False  # there is one, and it is meant


async def wanted_by(
    store: Database, models: Understanding, place: Place, wording: str, message: str, at: float
) -> Wanted | None:
    vector = await models.embed(wording, like=message)
    near = await store.read(own_words, place, wording, vector, [], CANDIDATES)
    near = [each for each in near if each.said.time <= at and may_mean(wording, each.text)]
    if not (near := [each for each in near if not _is_turned_round(wording, each.text)]):
        return None
    odds = await models.rerank(wording, [each.text for each in near])
    is_foreign = models.is_foreign(message)
    possible, sure = list[Near](), list[Near]()
    for each, likely in zip(near, odds, strict=True):
        is_named = each.shared == 1 and bool(stems(wording))
        if is_foreign or models.is_foreign(each.text):
            least = ABROAD if is_foreign and models.is_foreign(each.text) else ACROSS
            fits = each.cosine >= max(least, near[0].cosine - LEAD)
            is_sure = is_named  # one allergy is as near as another
        else:
            fits, is_sure = likely >= POSSIBLE or each.cosine >= SAME_SUBJECT, likely >= SURE
        possible += [each] * (fits or is_named)
        sure += [each] * (fits and is_sure and not lexicon.SECOND_STATEMENT.search(each.text))
    if sure:  # what else was said of that thing may share no word with the request
        beside = cosines([each.said for each in near], sure[0].said.vector)
        topic = sure[0].said.topic
        akin = [e for e in near if e.shared and e.said.topic == topic != OTHER_TOPIC]
        possible = [
            each
            for each, cosine in zip(near, beside, strict=True)
            if each in possible or each in akin or cosine >= SAME_THING
        ]
    named = [(each.said.text.rstrip("."), each.said.moment_id) for each in possible]
    return Wanted(statements=named, is_certain=len(sure) == len(possible) == 1) if named else None


def _is_turned_round(wording: str, statement: str) -> bool:
    """To the models, "Bob owes Anna" is the same as "Anna owes Bob"."""
    asked, said = content_words(wording), content_words(statement)
    return len(asked) > 2 and asked != said and sorted(asked) == sorted(said)


def carry_out(
    db: Connection, place: Place, wanted: Wanted, at: float, request: int | None = None
) -> Doomed | None:
    """`request` is the moment that asked for it, if that was stored. It names the thing too."""
    meant = Meant()
    if wanted.is_certain:
        meant = meant_by(db, place, wanted.statements[0][0], Naming.STATEMENT, at)
    if not meant.is_certain:
        reject(db, place, wanted.statements, at)
        return None
    doomed = meant.doomed(db, place)
    for moment in read_moments(db, [request]):
        doomed.cut(moment, "")
    erase(db, traced(db, doomed))
    return doomed
