"""One search, by words and by meaning."""

from senter_proxy.notebook.content.items import Passage
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.search.search import best_of, by_words, scan_vectors
from senter_proxy.notebook.search.vector_index import VectorIndex
from senter_proxy.notebook.store.database import Database

FEW = 120  # passages


async def find(
    store: Database, index: VectorIndex | None, place: Place, query: Query
) -> list[Passage]:
    assert place.owner_id is not None
    similar: dict[int, float] = {}
    if query.vector is not None and index and index.searches and not place.apart:
        similar = await index.nearest(place.owner_id, query)
    elif query.vector is not None:
        similar = await store.read(scan_vectors, place, query)
    worded = await store.read(by_words, place, query)
    if len(worded) + len(similar) <= FEW:
        return await store.read(best_of, place, query, worded, similar)
    # Straight to a thread: on the event loop it would run too long, and be begun again there.
    return await store.read(lambda db: best_of(db, place, query, worded, similar))
