"""Each conversation's checkpoint and account, stored so that any process sends the same bytes."""

import json
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select

from senter_proxy.notebook.content.cuts import any_cut
from senter_proxy.notebook.content.erasures import latest_erasure
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.owners import ensure_owner, find_owner
from senter_proxy.notebook.content.sessions import locate
from senter_proxy.notebook.content.sources import UNKNOWN, Source, any_forgotten
from senter_proxy.notebook.store import locks
from senter_proxy.notebook.store.database import brief
from senter_proxy.notebook.store.prepared import Prepared, among
from senter_proxy.notebook.store.tables import ledgers, owner_keys
from senter_proxy.turn import Json

LOOKBACK = 200  # messages
NEAR = 24  # messages, within which the last few requests nearly always lie
KEPT = 4  # for each conversation: enough to regenerate or edit the last few turns

_OWNER = select(owner_keys.c.owner_id).where(owner_keys.c.key == bindparam("key")).scalar_subquery()
_ALONG = Prepared(
    select(ledgers.c.id, ledgers.c.digest).where(
        ledgers.c.owner_id == _OWNER, among(ledgers.c.digest, "digests")
    )
)
_READ = Prepared(select(ledgers.c.ledger).where(ledgers.c.id == bindparam("id")))
_REMOVE = Prepared(delete(ledgers).where(among(ledgers.c.id, "ids")))
_ADD = Prepared.insert(ledgers)


class Stored(NamedTuple):
    erasure: int  # the owner's latest
    depth: int = 0  # how many messages the ledger's request had
    ledgers: tuple[str, ...] = ()  # the newest first; that request may have come several times


def _along(db: Connection, history: History, start: int, end: int) -> list[tuple[int, int]]:
    """Depth and id of the ledgers of requests with from `start` to `end` messages, latest first."""
    depths = {history.digests[depth]: depth for depth in range(max(start, 1), end + 1)}
    rows = _ALONG.all(db, key=history.owner_key, digests=list(depths)) if depths else []
    return sorted(((depths[row.digest], row.id) for row in rows), reverse=True)


@brief
def load_ledger(db: Connection, history: History, least_depth: int = 1) -> Stored:
    erasure, end = latest_erasure(db, history.owner_key), len(history.messages)
    found = _along(db, history, max(least_depth, end - NEAR), end) or _along(
        db, history, max(least_depth, end - LOOKBACK), end - NEAR - 1
    )
    if not found:
        return Stored(erasure)
    deepest = found[0][0]
    alike = (ledger_id for depth, ledger_id in found[:KEPT] if depth == deepest)
    return Stored(erasure, deepest, tuple(_READ.scalar(db, id=each) for each in alike))


def sources_in(ledger: Json) -> list[Source]:
    """An earlier release did not record them."""
    has_told = ledger.get("notes") or ledger.get("rounds")
    return list(ledger.get("sources", [UNKNOWN] if has_told else []))


def is_overtaken(db: Connection, history: History, told: Collection[Source], since: int) -> bool:
    """Whether something of this conversation, or of what it was told, has been forgotten since."""
    return any_forgotten(db, told, since) or any_cut(
        db, locate(db, history, opens_anew=False), since
    )


def save_ledger(db: Connection, history: History, ledger: str) -> None:
    owner_id = find_owner(db, history.owner_key)
    if owner_id is None:
        locks.take_turn(db)
        owner_id = ensure_owner(db, history.owner_key, history.user, history.time)
    locks.hold_off_erasures(db)
    erasure = latest_erasure(db, history.owner_key)
    read = json.loads(ledger) if erasure else {}
    began = read.get("erasure", 0)
    if began < erasure and is_overtaken(db, history, sources_in(read), began):
        return
    end = len(history.messages)
    if outdated := _along(db, history, end - NEAR, end)[KEPT - 1 :]:
        _REMOVE.run(db, ids=[ledger_id for _, ledger_id in outdated])
    _ADD.run(db, owner_id=owner_id, digest=history.digests[-1], time=history.time, ledger=ledger)
