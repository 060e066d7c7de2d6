"""Whose notebook an export joins: that of the owner whom the person's client is, or will be."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, insert, select

from senter_proxy.cli.run.apis import ANY_KEY, APIS
from senter_proxy.failure import Quotable
from senter_proxy.notebook.content.owners import ensure_owner, find_owner
from senter_proxy.notebook.maintenance.lookup import rows
from senter_proxy.notebook.store.tables import owner_keys, owners
from senter_proxy.policy.schema import Policy
from senter_proxy.turn import Json
from senter_proxy.wire.credentials import owner_key

KEYLESS = {"no key": "", "the key that `run` lends": ANY_KEY}


class Recipient(NamedTuple):
    key: str
    user: str
    description: str


def client_keys(policy: Policy) -> dict[str, str]:
    """Those that the person's clients are likely to send, each under a name that can be shown."""
    names = (name for api in APIS for name in api.key_variables)
    keys = {f"${name}": key for name in names if (key := os.environ.get(name, "").strip())}
    if admitted := policy.access.keys:
        only = {"the policy's client key": admitted[0]} if len(admitted) == 1 else {}
        return {name: key for name, key in keys.items() if key in admitted} or only
    return keys or KEYLESS


def recipients(
    db: Connection, people: Sequence[str], named: int | None, keys: dict[str, str]
) -> dict[str, Recipient]:
    """`people` are Open WebUI's ids, and an empty one for an export that names nobody."""
    if named and len(people) > 1:
        raise Quotable("the export holds several people's chats, so leave out --owner")
    found = {}
    for person in people:
        is_alone = len(people) == 1
        owner_id = named or _known(db, person, keys, is_alone)
        remark = ""
        if owner_id is None:
            owner_id = _new(db, person, keys, is_alone)
            remark = (
                f", who is new: a client that sends {' or '.join(keys)}. If yours sends another "
                "key, send one request and see `notebook merge`"
            )
        key = db.scalar(select(owner_keys.c.key).filter_by(owner_id=owner_id))
        user, name = db.execute(select(*owners.c["user", "name"]).filter_by(id=owner_id)).one()
        if key is None:
            raise Quotable(f"owner {owner_id} has no key, so no client is that owner")
        whose = f"owner {owner_id} {name or user}".strip()
        found[person] = Recipient(key, user, f"The chats go to {whose}{remark}.")
    return found


def _known(db: Connection, person: str, keys: dict[str, str], is_alone: bool) -> int | None:
    known = rows(db, select(owners))
    if not known:
        return None
    if person and (not is_alone or any(row["user"] for row in known)):
        # People are told apart here, and one must never get another's chats.
        fitting = [row for row in known if row["user"] == person]
        if not fitting:
            return _holder(db, keys, person)
        return _holder(db, keys, person) or _only(fitting)
    return _holder(db, keys, person) or _holder(db, keys, "") or _only(known)


def _only(fitting: list[Json]) -> int:
    if len(fitting) > 1:
        raise Quotable("there are several owners; choose with --owner from `notebook owners`")
    return int(fitting[0]["id"])


def _holder(db: Connection, keys: dict[str, str], user: str) -> int | None:
    """None unless those keys lead to just one."""
    holders = {find_owner(db, owner_key(key, user)) for key in keys.values()} - {None}
    return holders.pop() if len(holders) == 1 else None


def _new(db: Connection, person: str, keys: dict[str, str], is_alone: bool) -> int:
    if not keys:
        raise Quotable("set OPENAI_API_KEY to the client key of the person, or give --owner")
    # The first owner is found whether or not Open WebUI sends its users' ids.
    is_first = is_alone and db.scalar(select(owners.c.id).limit(1)) is None
    users = (person, "") if is_first else (person,)
    first, *others = dict.fromkeys(owner_key(key, user) for user in users for key in keys.values())
    owner_id = ensure_owner(db, first, person, round(time.time(), 3))
    for key in others:
        db.execute(insert(owner_keys).values(owner_id=owner_id, key=key))
    return owner_id
