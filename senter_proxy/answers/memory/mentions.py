"""The person's later messages near a statement. A request may mention a change in passing."""

from dataclasses import replace

from sqlalchemy import Connection

from senter_proxy.answers.answer import Question
from senter_proxy.language.gist import is_pleasantry
from senter_proxy.language.statements import subject_asked
from senter_proxy.language.tags import WITHDRAWING
from senter_proxy.language.text import is_question, normalise
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.models.vectors import packed, unit, unpacked
from senter_proxy.notebook.content.items import Origin, Passage, Said
from senter_proxy.notebook.content.outcomes import said_from
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.search.ranking import Query

SEARCHED, MOST = 30, 4  # passages, and the messages among them that are compared
LONGEST = 300  # characters; a longer message is near to everything
MAY_BE_NEAR, A_WISH, ASKED_BEFORE = 0.25, 0.12, 0.55  # cosines
MAY_WITHDRAW = 0.25  # the tagger's odds


async def mentions(question: Question, place: Place, said: Said, asked: Query) -> list[Said] | None:
    """None where one of them may object to the statement, or ask to have it forgotten."""
    notebook = question.notebook
    vector = asked.vector
    if vector is not None and said.vector:
        vector = unit(vector + unpacked([said.vector])[0])
    found = await notebook.search(place, replace(asked, vector=vector, depth=SEARCHED))
    later = [
        each
        for each in found
        if each.origin == Origin.PERSON and not each.start and len(each.text) <= LONGEST
        if (each.time, each.moment_id or 0) > said.order[:2]
        if normalise(each.text) != normalise(said.text)
    ]
    # A request to forget that was understood has gone, with what it named.
    wishes = [e for e in later if e.similarity >= A_WISH and hints_for(e.text).wish > 0.5]
    for each in wishes[:MOST]:
        parts = (await notebook.models.tag(each.text)).parts
        if any(part.is_among(*WITHDRAWING) >= MAY_WITHDRAW for part in parts):
            return None
    asking = [each for each in later if _only_asks(each.text)]
    again = [each for each in asking if each.similarity >= ASKED_BEFORE]
    if await notebook.store.read(_remarks_on, again[:MOST]):
        return None
    near = [each for each in later if each not in asking and each.similarity >= MAY_BE_NEAR]
    return [
        Said(
            text=each.text,
            time=each.time,
            vector=packed(await notebook.embed(each.text)),
            moment_id=each.moment_id,
            session_id=each.session_id,
        )
        for each in near[:MOST]
    ]


def _only_asks(message: str) -> bool:
    return bool(subject_asked(message)) or (len(message) < 80 and hints_for(message).look_up > 0.5)


def _remarks_on(db: Connection, questions: list[Passage]) -> list[str]:
    """ "My wife says it's the 19th", after the answer to that question."""
    after = (said_from(db, each.session_id or 0, each.moment_id or 0) for each in questions)
    own = ([text for role, text in said if role == "user"] for said in after)
    remarks = (text for said in own for text in said[1:2])
    return [t for t in remarks if not (is_question(t) or is_pleasantry(t) or _only_asks(t))]
