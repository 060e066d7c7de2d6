"""What the newest requests said and sent, which the decision log itself must never hold."""

import re
from collections.abc import Sequence
from itertools import compress

from sqlalchemy import Connection, bindparam, delete, func, or_, select, update

from senter_proxy.language.text import excerpt
from senter_proxy.notebook.content.handoff_secrets import masked_document
from senter_proxy.notebook.content.history import History, digest
from senter_proxy.notebook.content.sessions import Place, moment_ids
from senter_proxy.notebook.store.matching import holds_word
from senter_proxy.notebook.store.prepared import Prepared, among
from senter_proxy.notebook.store.tables import MOMENT_FIELDS, moments, owners, requests
from senter_proxy.notebook.store.tables import handoff_documents as documents
from senter_proxy.turn import Json

KEPT = 1000
OPENING = 160  # characters
# Each document opens with a comment. People's own text is indented, or in quotes.
_BETWEEN_DOCUMENTS = re.compile(r"\n(?=# )(?<=\n\n)")

_ADD = Prepared.insert(requests)
_DROP_OLD = [
    Prepared(delete(column.table).where(column <= bindparam("last")))
    for column in (requests.c.id, documents.c.last_request)
]
_ADD_DOCUMENT = Prepared.insert(documents)
_SENT_AGAIN = Prepared(
    update(documents)
    .where(documents.c.owner_id == bindparam("owner"), among(documents.c.digest, "digests"))
    .values(last_request=bindparam("request"))
    .returning(documents.c.digest, documents.c.id)
)
_LIST_DOCUMENTS = Prepared(
    update(requests)
    .where(requests.c.id == bindparam("request"))
    .values(document_ids=bindparam("ids", type_=requests.c.document_ids.type))
)


def note_request(
    db: Connection, place: Place, asked: History, answered: History, request_id: str
) -> int:
    """`answered` is `asked`, followed by its reply if one arrived."""
    assert place.owner_id is not None
    ends = (asked.digests[-1], answered.digests[-1])
    found = moment_ids(db, place.owner_id, ends)
    row_id = _ADD.new_id(
        db,
        owner_id=place.owner_id,
        request_id=request_id,
        time=asked.time,
        moment_id=found.get(ends[0]),
        reply_id=found.get(ends[1]) if ends[0] != ends[1] else None,
        document_ids=[],
    )
    for old in _DROP_OLD:
        old.run(db, last=row_id - KEPT)
    return row_id


def keep_handoff(db: Connection, place: Place, row_id: int, handoff: str) -> None:
    """A checkpoint is sent again with every request, and is stored once."""
    texts = _BETWEEN_DOCUMENTS.split(handoff)
    digests = [digest(text) for text in texts]
    ids = dict(_SENT_AGAIN.all(db, owner=place.owner_id, digests=digests, request=row_id))
    for own_digest, text in zip(digests, texts, strict=True):
        if own_digest not in ids:
            ids[own_digest] = _ADD_DOCUMENT.new_id(
                db,
                owner_id=place.owner_id,
                digest=own_digest,
                last_request=row_id,
                text=masked_document(text),
            )
    _LIST_DOCUMENTS.run(db, request=row_id, ids=[ids[each] for each in digests])


def openings(db: Connection, request_ids: Sequence[str]) -> dict[str, Json]:
    """How each request's latest message begins, and whose it is."""
    start = func.substr(moments.c.text, 1, 2 * OPENING + 1).label("start")
    query = select(*requests.c["request_id", "owner_id"], *owners.c["user", "name"], start).where(
        requests.c.request_id.in_(request_ids),
        moments.c.id == requests.c.moment_id,
        owners.c.id == requests.c.owner_id,
    )
    return {
        row.request_id: {
            "said": excerpt(row.start, OPENING),
            "owner": {"id": row.owner_id, "user": row.user, "name": row.name},
        }
        for row in db.execute(query)
    }


def words_held(db: Connection, words: Sequence[str]) -> dict[str, set[str]]:
    """By request: those of the words that are in its message, its reply or its owner's name."""
    asked, answered = moments.alias("asked"), moments.alias("answered")
    texts = (asked.c.text, answered.c.text, owners.c.user, owners.c.name)
    holds = (or_(*(holds_word(text, word) for text in texts)) for word in words)
    query = (
        select(requests.c.request_id, *holds)
        .join(owners, owners.c.id == requests.c.owner_id)
        .outerjoin(asked, asked.c.id == requests.c.moment_id)
        .outerjoin(answered, answered.c.id == requests.c.reply_id)
    )
    return {row[0]: set(compress(words, row[1:])) for row in db.execute(query)}


def turn_of(db: Connection, request_id: str) -> Json | None:
    row = db.execute(select(requests).where(requests.c.request_id == request_id)).first()
    if row is None:
        return None

    def moment(moment_id: int | None) -> Json | None:
        query = select(*MOMENT_FIELDS).where(moments.c.id == moment_id)
        found = db.execute(query).mappings().first()
        return dict(found) if found else None

    kept = select(documents.c.id, documents.c.text).where(documents.c.id.in_(row.document_ids))
    texts = {each.id: each.text for each in db.execute(kept)}
    message = moment(row.moment_id)
    return {
        "owner": row.owner_id,
        "previous": message and moment(message["parent_id"]),
        "message": message,
        "reply": moment(row.reply_id),
        "handoff": [texts[each] for each in row.document_ids if each in texts],
    }
