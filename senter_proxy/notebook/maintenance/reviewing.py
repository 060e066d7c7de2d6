"""The person's say on facts: confirming, rejecting, pinning and unpinning them."""

from collections.abc import Sequence
from enum import StrEnum

from sqlalchemy import Connection, case, select, update

from senter_proxy.failure import Quotable
from senter_proxy.notebook.content.items import Pin, Review
from senter_proxy.notebook.maintenance import browsing, lookup
from senter_proxy.notebook.store.tables import facts
from senter_proxy.turn import Json


class Action(StrEnum):
    CONFIRM = "confirm"
    REJECT = "reject"
    PIN = "pin"
    UNPIN = "unpin"


_VALUES: dict[Action, Json] = {
    Action.CONFIRM: {"review": Review.CONFIRMED},
    Action.REJECT: {"review": Review.REJECTED},  # its pin stays, so that confirming undoes it
    Action.PIN: {"review": Review.CONFIRMED, "pin": Pin.PINNED},
    Action.UNPIN: {"pin": Pin.UNPINNED},
}
_UNSEEN = facts.c.review.is_(None) & (facts.c.origin != "taught")
_TO_REVIEW = facts.c.replaced_by.is_(None) & (_UNSEEN | browsing.SET_ASIDE)
# The rejected come last, since they have had their answer.
_URGENCY = case({Review.DOUBTED.value: 1, Review.REJECTED.value: 2}, value=facts.c.review, else_=0)
_ORDER = (_URGENCY, facts.c.id.desc())


def to_review(db: Connection, owner_id: int) -> list[Json]:
    owned = select(facts).filter_by(owner_id=owner_id)
    return lookup.rows(db, owned.where(_TO_REVIEW).order_by(*_ORDER))


def review_page(db: Connection, page: browsing.Page) -> Json:
    return browsing.page_of_facts(db, page, _TO_REVIEW, *_ORDER)


def act(db: Connection, owner_id: int, action: Action, items: Sequence[str]) -> list[Json]:
    """On all of them, or on none. Returns them as they now are."""
    found = {fact["id"]: fact for fact in (_standing(db, owner_id, item) for item in items)}
    for fact_id in found:
        db.execute(update(facts).filter_by(id=fact_id).values(_VALUES[action]))
    return [fact | _VALUES[action] for fact in found.values()]


def _standing(db: Connection, owner_id: int, item: str) -> Json:
    if not (item.startswith("f_") and lookup.RECORD_ID.fullmatch(item)):
        raise Quotable(f"{item!r} is not a fact's id, such as f_2")
    _, fact = lookup.find(db, item, owner_id)
    if fact["replaced_by"]:
        raise browsing.Missing(f"{item} has been replaced by f_{fact['replaced_by']}")
    return fact
