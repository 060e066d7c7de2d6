"""Whose notebook a credential leads to."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from sqlalchemy import Connection, Insert, bindparam, delete, insert, select, update

from senter_proxy.notebook.content.passages import move_passages
from senter_proxy.notebook.store import tables
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import owner_keys, owners
from senter_proxy.policy.access import ClientKey
from senter_proxy.wire.credentials import owner_key

LONGEST_USER = 200  # characters that are stored
_KEYS = select(owners.c.id, owners.c.user, owner_keys.c.key).where(
    owners.c.id == owner_keys.c.owner_id
)
_FIND = Prepared(select(owner_keys.c.owner_id).where(owner_keys.c.key == bindparam("key")))


def inserted_id(db: Connection, statement: Insert) -> int:
    new_id: int = db.execute(statement.returning(statement.table.c.id)).scalar_one()
    return new_id


def find_owner(db: Connection, key: str) -> int | None:
    owner_id: int | None = _FIND.scalar(db, key=key)
    return owner_id


def ensure_owner(db: Connection, key: str, user: str, now: float) -> int:
    owner_id = find_owner(db, key)
    if owner_id is None:
        owner_id = inserted_id(db, insert(owners).values(created_at=now, user=user[:LONGEST_USER]))
        db.execute(insert(owner_keys).values(owner_id=owner_id, key=key))
    return owner_id


def merge_owners(db: Connection, source: int, target: int) -> None:
    """Give `target` all that `source` has: its credentials too, and its name if that has none."""
    move_passages(db, source, target)
    for table in tables.metadata.tables.values():
        if "owner_id" in table.c and table is not tables.removed_passages:
            db.execute(update(table).where(table.c.owner_id == source).values(owner_id=target))
    gone = delete(owners).where(owners.c.id == source).returning(owners.c.name)
    if name := db.scalar(gone):
        db.execute(update(owners).filter_by(id=target, name=None).values(name=name))


def with_user_holding(
    db: Connection, part: str, is_wanted: Callable[[str, Collection[str]], bool]
) -> list[int]:
    """Those whose user has more to it. `is_wanted` is given that user, and their keys."""
    holding = owners.c.user.contains(part, autoescape=True), owners.c.user != part
    keys = defaultdict(set)
    for owner_id, user, key in db.execute(_KEYS.where(*holding).order_by(owners.c.id)):
        keys[owner_id, user].add(key)
    return [owner_id for (owner_id, user), own in keys.items() if is_wanted(user, own)]


def join_owner(db: Connection, source: int, key: str, user: str, now: float) -> None:
    """Into the owner of that key. Another replica may have done it meanwhile."""
    since = db.scalar(select(owners.c.created_at).filter_by(id=source))
    if since is not None and (target := ensure_owner(db, key, user, min(since, now))) != source:
        merge_owners(db, source, target)


def key_names(db: Connection, client_keys: Sequence[ClientKey]) -> dict[int, list[str]]:
    """By owner. They are worked out from the policy, so a new name holds for old owners too."""
    named = [(each.name, secret) for each in client_keys if each.name for secret in each.secrets]
    names: dict[int, list[str]] = defaultdict(list)
    for owner_id, user, key in db.execute(_KEYS) if named else ():
        for name, secret in named:
            if name not in names[owner_id] and key == owner_key(secret, user):
                names[owner_id].append(name)
    return names
