"""The index costs what its data does: small owners are scanned, and large ones are in Chroma."""

import contextlib

import pytest
from sqlalchemy import delete

from senter_proxy.models.vectors import packed, unpacked
from senter_proxy.notebook.content.sessions import everything_of
from senter_proxy.notebook.search import sizes
from senter_proxy.notebook.search.owner_collections import BATCH
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.search.search import SCANNED_AT_ONCE, scan_vectors
from senter_proxy.notebook.search.vector_index import VectorIndex
from senter_proxy.notebook.store.tables import passages
from tests.support import servers
from tests.support.proxy import eventually
from tests.support.vectors import random_vectors, store_vectors

pytestmark = pytest.mark.slow
VECTORS = random_vectors(1500)


@pytest.fixture(params=["folder", pytest.param("server", marks=servers.needs_servers)])
def place(request, tmp_path, monkeypatch):
    monkeypatch.setattr("senter_proxy.notebook.search.vector_index.SEARCH_WAIT_S", 60)
    return tmp_path / "notebook.index" if request.param == "folder" else servers.CHROMA


@pytest.fixture
def opened(store, place, settings):
    @contextlib.asynccontextmanager
    async def opening():
        index = VectorIndex(store, place, settings.policy.senter.encoder)
        try:
            await index.child.settled()
            yield index
        finally:
            await index.child.close()

    return opening


async def settle(index):
    while await index.catch_up():
        pass
    assert (index.problem, index.unsettled) == (None, 0)


async def nearest(index, owner_id, vector, depth=5):
    return list(await index.nearest(owner_id, Query("", 0, vector, depth)))


def held(index):
    """How many vectors each collection has."""
    return index.child.call("survey", range(3000))


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def remove(db, ids):
    db.execute(delete(passages).where(passages.c.id.in_(ids)))


async def test_two_thousand_small_owners_need_no_index_and_find_only_their_own(
    store, place, opened
):
    with store.writing() as db:
        owners = dict(store_vectors(db, f"key {n}", VECTORS[:2]) for n in range(2000))
    async with opened() as index:
        await settle(index)
        assert await held(index) == {}
        for owner_id in list(owners)[::400]:
            assert await nearest(index, owner_id, VECTORS[1]) == owners[owner_id][::-1]
    assert place == servers.CHROMA or size_of(place) == 0


async def test_an_owner_that_grows_moves_into_chroma_and_is_found_all_the_way(store, opened):
    owner_id, ids = await store.write(store_vectors, "a", VECTORS[: sizes.LARGE - 1])
    other_id, others = await store.write(store_vectors, "b", VECTORS[:3])
    async with opened() as index:
        await settle(index)
        assert await held(index) == {}
        _, more = await store.write(store_vectors, "a", VECTORS[-1:])
        while await index.catch_up():
            assert (await nearest(index, owner_id, VECTORS[900]))[0] == ids[900]
            assert (await nearest(index, owner_id, VECTORS[-1]))[0] == more[0]
        assert await held(index) == {owner_id: sizes.LARGE}
        assert set(await nearest(index, owner_id, VECTORS[0], 250)) <= {*ids, *more}
        assert set(await nearest(index, other_id, VECTORS[500])) == set(others)


async def test_filling_that_was_cut_short_is_finished_after_a_restart(store, opened, monkeypatch):
    monkeypatch.setattr("senter_proxy.notebook.search.vector_index.DUTY_S", 3)
    owner_id, ids = await store.write(store_vectors, "a", VECTORS[: sizes.LARGE], indexed=True)
    async with opened() as index:
        await index.catch_up()
        assert index.unsettled and await held(index) == {owner_id: None}
    async with opened() as index:
        assert (await nearest(index, owner_id, VECTORS[990]))[0] == ids[990]
        await eventually(lambda: index.catch_up())  # once the first one's duty has run out
        await settle(index)
        assert await held(index) == {owner_id: sizes.LARGE}


async def test_filling_ends_though_new_passages_keep_coming(store, opened):
    owner_id, ids = await store.write(store_vectors, "a", VECTORS[: sizes.LARGE], indexed=True)
    async with opened() as index:
        for _ in range(12):
            ids += (await store.write(store_vectors, "a", VECTORS[-BATCH:]))[1]
            await index.catch_up()
        assert await held(index) == {owner_id: len(ids)}


async def test_a_scan_in_pieces_finds_the_nearest_of_all(store):
    owner_id, ids = await store.write(store_vectors, "a", VECTORS)
    query = Query("", 0, VECTORS[0], depth=20)
    found = await store.read(scan_vectors, everything_of(owner_id), query)
    assert len(VECTORS) > SCANNED_AT_ONCE
    similarities = unpacked(list(map(packed, VECTORS))) @ VECTORS[0]
    assert list(found) == [ids[at] for at in (-similarities).argsort()[:20]]


async def test_removed_passages_leave_the_index_and_give_their_space_back(
    store, place, opened, monkeypatch
):
    monkeypatch.setattr(sizes, "LARGE", 100)
    owner_id, ids = await store.write(store_vectors, "a", VECTORS)
    async with opened() as index:
        await settle(index)
        await store.write(remove, ids[:1])
        await settle(index)
        assert await held(index) == {owner_id: len(ids) - 1}
        assert ids[0] not in await nearest(index, owner_id, VECTORS[0])
        full = place == servers.CHROMA or size_of(place)

        await store.write(remove, ids[:-150])
        await settle(index)
        assert await held(index) == {owner_id: 150}
        assert (await nearest(index, owner_id, VECTORS[-1]))[0] == ids[-1]
        assert place == servers.CHROMA or size_of(place) < full / 3

        await store.write(remove, ids[:-2])
        await settle(index)
        assert await held(index) == {}
        assert await nearest(index, owner_id, VECTORS[-1]) == ids[:-3:-1]
        assert place == servers.CHROMA or size_of(place) == 0


async def test_an_index_with_a_collection_for_every_owner_is_replaced(store, place, opened):
    from senter_proxy.notebook.search.chroma import Chroma

    old, owners = Chroma(place, store.identity), {}
    for key, count in {"a": 2, "b": 2, "large": sizes.LARGE}.items():
        owner_id, ids = await store.write(store_vectors, key, VECTORS[:count], indexed=True)
        owners[owner_id] = ids
        old._client.create_collection(
            f"{old._prefix}{owner_id}",
            embedding_function=None,
            configuration={"hnsw": {"space": "cosine"}},
        )
        assert old.add(owner_id, dict(zip(ids, map(packed, VECTORS), strict=False)))
    old.close()

    async def all_are_found(index):
        return all(
            [(await nearest(index, o, VECTORS[1], 250))[0] == ids[1] for o, ids in owners.items()]
        )

    async with opened() as index:
        assert await all_are_found(index)
        await settle(index)
        assert await held(index) == {owner_id: sizes.LARGE}
        assert await all_are_found(index)
        if place != servers.CHROMA:
            await eventually(lambda: [path.name for path in place.iterdir()] == ["large-owners"])
