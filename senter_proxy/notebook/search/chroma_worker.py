"""The index's child: Chroma, and an encoder of its own so that indexing never delays a decision."""

import os
import resource
import shutil
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from senter_proxy.models.heap import return_free_memory
from senter_proxy.models.onnx_encoder import CheckedEncoder
from senter_proxy.models.vectors import Vector, packed

if TYPE_CHECKING:
    from senter_proxy.notebook.search.chroma import Chroma

NICENESS = 10
ENCODING_STALL_S = 120.0  # for one text
OPEN_FILES = 256  # Chroma keeps a fifth as many owners' indexes in memory


class ChromaWorker:
    def __init__(self, place: Path | str | None, notebook: str, encoder: str) -> None:
        # On Linux only this thread is made nice, so searches keep their share of the processor.
        self._encoding = ThreadPoolExecutor(1, initializer=os.nice, initargs=(NICENESS,))
        self._encoder = CheckedEncoder(encoder)
        self._batch: Future[dict[int, bytes]] = Future()
        self._moved_at = 0.0
        return_free_memory()
        self._chroma = None if place is None else _open(place, notebook)
        return_free_memory()

    def begin_encoding(self, texts: dict[int, str]) -> None:
        """Beside the calls, so that no search waits for the encoder."""
        self._moved_at = time.monotonic()
        self._batch = self._encoding.submit(self._encode, texts)

    def encoded(self) -> dict[int, bytes] | None:
        if self._batch.done():
            return self._batch.result()
        if time.monotonic() - self._moved_at > ENCODING_STALL_S:
            os._exit(1)  # to be started again
        return None

    def count(self) -> int:
        return self._chroma.count() if self._chroma else 0

    def add(self, owner_id: int, vectors: dict[int, bytes]) -> None:
        if self._chroma:
            self._chroma.add(owner_id, vectors)
        return_free_memory()

    def remove(self, owner_id: int, passage_ids: list[int]) -> None:
        if self._chroma:
            self._chroma.remove(owner_id, passage_ids)

    def nearest(self, owner_id: int, vector: Vector, count: int) -> dict[int, float]:
        return self._chroma.nearest(owner_id, vector, count) if self._chroma else {}

    def _encode(self, texts: dict[int, str]) -> dict[int, bytes]:
        vectors = {}
        for key, text in texts.items():
            vectors[key] = packed(self._encoder.embed(text))
            self._moved_at = time.monotonic()
        return vectors


def _open(place: Path | str, notebook: str) -> "Chroma":
    from senter_proxy.notebook.search.chroma import Chroma

    chroma = Chroma(place, notebook)
    if isinstance(place, str):
        return chroma
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # A damaged index can crash or hang the process. The mark outlives that, and the next
    # process starts an empty index, which is refilled from the store.
    suspect = place.with_suffix(".suspect")
    if suspect.exists():
        shutil.rmtree(place, ignore_errors=True)
    suspect.touch()
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(soft, OPEN_FILES), hard))
        chroma.exercise()
    except BaseException:  # Rust's panics are not Exceptions
        os._exit(1)
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    suspect.unlink()
    return chroma
