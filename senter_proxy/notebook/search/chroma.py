"""One notebook's collections in Chroma: one for each owner, of vectors and ids and never text.

Native code, and a slow import: for the index's child and for commands only.
"""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import chromadb
from chromadb.api import ClientAPI
from chromadb.config import Settings
from yarl import URL

from senter_proxy.failure import Unavailable
from senter_proxy.models.vectors import Vector, unpacked
from senter_proxy.notebook.store.location import shown

MOST_KEPT = 1000  # collections' handles


class Chroma:
    def __init__(self, place: Path | str, notebook: str) -> None:
        self._place = place
        # A server may hold other notebooks, whose owners and passages have the same ids.
        self._prefix = "owner-" if isinstance(place, Path) else f"senter-{notebook}-owner-"
        self._collections: dict[int, chromadb.Collection] = {}

    @cached_property
    def _client(self) -> ClientAPI:
        settings = Settings(anonymized_telemetry=False)
        if isinstance(self._place, Path):
            return chromadb.PersistentClient(self._place, settings)
        url, headers = URL(self._place), {}
        if url.user or url.password:
            pair = f"{url.user or ''}:{url.password or ''}".encode()
            headers["Authorization"] = f"Basic {base64.b64encode(pair).decode()}"
        return chromadb.HttpClient(
            shown(self._place), url.port or 0, url.scheme == "https", headers, settings
        )

    def exercise(self) -> None:
        """Reads every collection, so that damage shows now."""
        for collection in self._own():
            sample = collection.peek(1)["embeddings"]
            if sample is not None and len(sample):
                collection.query(sample, n_results=1, include=[])

    def count(self) -> int:
        with self._reaching():
            return sum(collection.count() for collection in self._own())

    def add(self, owner_id: int, vectors: dict[int, bytes]) -> None:
        with self._reaching():
            self._of(owner_id).upsert(list(map(str, vectors)), unpacked(list(vectors.values())))

    def remove(self, owner_id: int, passage_ids: list[int]) -> None:
        with self._reaching():
            self._of(owner_id).delete(list(map(str, set(passage_ids))))

    def nearest(self, owner_id: int, vector: Vector, count: int) -> dict[int, float]:
        with self._reaching():
            found = self._of(owner_id).query(vector, n_results=count, include=["distances"])
        assert found["distances"] is not None
        pairs = zip(found["ids"][0], found["distances"][0], strict=True)
        return {int(passage_id): 1 - distance for passage_id, distance in pairs}

    def drop(self) -> None:
        with self._reaching():
            for collection in self._own():
                self._client.delete_collection(collection.name)

    def _own(self) -> list[chromadb.Collection]:
        return [c for c in self._client.list_collections() if c.name.startswith(self._prefix)]

    def _of(self, owner_id: int) -> chromadb.Collection:
        if owner_id not in self._collections:
            if len(self._collections) >= MOST_KEPT:
                self._collections.clear()
            self._collections[owner_id] = self._client.get_or_create_collection(
                f"{self._prefix}{owner_id}",
                embedding_function=None,
                configuration={"hnsw": {"space": "cosine"}},
            )
        return self._collections[owner_id]

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._collections.clear()  # the server may have lost them
            cause = "cannot be reached" if "connect" in repr(error).lower() else "failed"
            raise Unavailable(f"{shown(self._place)} {cause} ({type(error).__name__})") from None
