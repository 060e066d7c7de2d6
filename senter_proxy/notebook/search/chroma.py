"""A notebook's collections in Chroma: one for each large owner, of vectors and ids, never text.

Native code, and a slow import: for the index's child and for commands only.
"""

import base64
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import chromadb
from chromadb.api import ClientAPI
from chromadb.config import Settings
from chromadb.errors import NotFoundError
from yarl import URL

from senter_proxy.failure import Unavailable
from senter_proxy.models.vectors import Vector, unpacked
from senter_proxy.notebook.store.location import shown


class Chroma:
    def __init__(self, place: Path | str, notebook: str) -> None:
        self._place = place
        # A server may hold other notebooks, whose owners and passages have the same ids.
        self._prefix = "owner-" if isinstance(place, Path) else f"senter-{notebook}-owner-"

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
        for collection in self._own().values():
            sample = collection.peek(1)["embeddings"]
            if sample is not None and len(sample):
                collection.query(sample, n_results=1, include=[])

    def count(self) -> int:
        with self._reaching():
            return sum(collection.count() for collection in self._own().values())

    def survey(self, counted: Collection[int]) -> dict[int, int | None]:
        """Each owner that has a collection. Those `counted` have its size, if it is filled."""
        with self._reaching():
            return {
                owner_id: each.count() if owner_id in counted and _is_filled(each) else None
                for owner_id, each in self._own().items()
            }

    def set_filling(self, owner_id: int, filling: bool) -> None:
        """Makes the collection if need be. None answers a search while it is being filled."""
        with self._reaching():
            self._client.get_or_create_collection(
                f"{self._prefix}{owner_id}",
                embedding_function=None,
                configuration={"hnsw": {"space": "cosine"}},
                metadata={"filling": True},
            ).modify(metadata={"filling": filling})

    def add(self, owner_id: int, vectors: dict[int, bytes]) -> bool:
        """Returns whether the owner has a collection."""
        with self._reaching(), suppress(NotFoundError):
            self._of(owner_id).upsert(list(map(str, vectors)), unpacked(list(vectors.values())))
            return True
        return False

    def remove(self, owner_id: int, passage_ids: list[int] | None) -> int:
        """Those passages, or with None the whole collection. Returns how many vectors went."""
        with self._reaching(), suppress(NotFoundError):
            collection = self._of(owner_id)
            before = collection.count()
            if passage_ids is None:
                self._client.delete_collection(collection.name)
                return before
            collection.delete(list(map(str, set(passage_ids))))
            return before - collection.count()
        return 0

    def nearest(self, owner_id: int, vector: Vector, count: int) -> dict[int, float] | None:
        """None unless the owner has a filled collection."""
        with self._reaching(), suppress(NotFoundError):
            if _is_filled(collection := self._of(owner_id)):
                found = collection.query(vector, n_results=count, include=["distances"])
                assert found["distances"] is not None
                pairs = zip(found["ids"][0], found["distances"][0], strict=True)
                return {int(passage_id): 1 - distance for passage_id, distance in pairs}
        return None

    def drop(self) -> None:
        with self._reaching():
            for collection in self._own().values():
                self._client.delete_collection(collection.name)

    def close(self) -> None:
        self._client.close()  # type: ignore[attr-defined]

    def _own(self) -> dict[int, chromadb.Collection]:
        own = (c for c in self._client.list_collections() if c.name.startswith(self._prefix))
        return {int(each.name.removeprefix(self._prefix)): each for each in own}

    def _of(self, owner_id: int) -> chromadb.Collection:
        """Asked for each time, since another replica may have dropped it, or be filling it."""
        return self._client.get_collection(f"{self._prefix}{owner_id}", embedding_function=None)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = "cannot be reached" if "connect" in repr(error).lower() else "failed"
            raise Unavailable(f"{shown(self._place)} {cause} ({type(error).__name__})") from None


def _is_filled(collection: chromadb.Collection) -> bool:
    return not (collection.metadata or {}).get("filling")
