"""Chroma, and an encoder of its own so that indexing never delays a decision. For a child only.

It holds vectors and ids, never text, in one collection for each owner.
"""

import os
import shutil
from pathlib import Path

import chromadb
from chromadb.api import ClientAPI
from chromadb.config import Settings

from senter_proxy.models.onnx_encoder import CheckedEncoder
from senter_proxy.models.vectors import Vector, packed, unpacked


class ChromaWorker:
    def __init__(self, folder: Path, encoder: str) -> None:
        os.nice(5)
        self._collections: dict[int, chromadb.Collection] = {}
        self._encoder = CheckedEncoder(encoder)
        # A damaged index can crash or hang the process. The mark outlives that, and the next
        # process starts an empty index, which is refilled from the store.
        self._suspect = folder.with_suffix(".suspect")
        if self._suspect.exists():
            shutil.rmtree(folder, ignore_errors=True)
        self._suspect.touch()
        try:
            self._client = self._open(folder)
        except BaseException:  # Rust's panics are not Exceptions
            os._exit(1)
        self._suspect.unlink()

    @staticmethod
    def _open(folder: Path) -> ClientAPI:
        client = chromadb.PersistentClient(folder, Settings(anonymized_telemetry=False))
        for collection in client.list_collections():
            sample = collection.peek(1)["embeddings"]
            if sample is not None and len(sample):
                collection.query(sample, n_results=1, include=[])
        return client

    def count(self) -> int:
        return sum(collection.count() for collection in self._client.list_collections())

    def embed(self, text: str) -> bytes:
        return packed(self._encoder.embed(text))

    def add(self, owner_id: int, vectors: dict[int, bytes]) -> None:
        self._collection(owner_id).upsert(list(map(str, vectors)), unpacked(list(vectors.values())))

    def remove(self, owner_id: int, passage_ids: list[int]) -> None:
        self._collection(owner_id).delete(list(map(str, passage_ids)))

    def nearest(self, owner_id: int, vector: Vector, count: int) -> dict[int, float]:
        found = self._collection(owner_id).query(vector, n_results=count, include=["distances"])
        assert found["distances"] is not None
        pairs = zip(found["ids"][0], found["distances"][0], strict=True)
        return {int(passage_id): 1 - distance for passage_id, distance in pairs}

    def _collection(self, owner_id: int) -> chromadb.Collection:
        if owner_id not in self._collections:
            self._collections[owner_id] = self._client.get_or_create_collection(
                f"owner-{owner_id}",
                embedding_function=None,
                configuration={"hnsw": {"space": "cosine"}},
            )
        return self._collections[owner_id]
