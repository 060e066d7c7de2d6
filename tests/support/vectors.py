"""Passages that have their vectors already, so that a large notebook needs no encoding."""

import time

import numpy as np
from sqlalchemy import bindparam, insert, select, update

from senter_proxy.models.vectors import packed, unit
from senter_proxy.notebook.content.owners import ensure_owner, inserted_id
from senter_proxy.notebook.content.passages import add_passages
from senter_proxy.notebook.store.tables import moments, passages


def random_vectors(count, seed=0):
    return list(map(unit, np.random.default_rng(seed).standard_normal((count, 384), np.float32)))


def store_vectors(db, key, vectors, indexed=False):
    """A moment for each. Returns the owner's id, and the passages'."""
    owner_id = ensure_owner(db, key, "", time.time())
    blank = {"content_hash": "", "multimodal_summary": "", "concepts": [], "importance": 0.5}
    said = {"owner_id": owner_id, "time": time.time(), "role": "summary", "origin": "week"}
    moment = insert(moments).values(blank | said | {"text": "filler"})
    for _ in vectors:
        add_passages(db, owner_id, None, inserted_id(db, moment), "week", "filler")
    newest = select(passages.c.id).order_by(passages.c.id.desc()).limit(len(vectors))
    ids = db.scalars(newest).all()[::-1]
    rows = [{"key": key, "vector": packed(v)} for key, v in zip(ids, vectors, strict=True)]
    db.execute(
        update(passages).where(passages.c.id == bindparam("key")).values(indexed=indexed), rows
    )
    return owner_id, ids
