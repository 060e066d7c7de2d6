"""The index's child: Chroma, and an encoder of its own so that indexing never delays a decision."""

import os
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from senter_proxy.models.heap import return_free_memory
from senter_proxy.models.onnx_encoder import CheckedEncoder
from senter_proxy.models.vectors import Vector, packed
from senter_proxy.notebook.search.chroma_folder import ChromaFolder

if TYPE_CHECKING:
    from senter_proxy.notebook.search.chroma import Chroma

NICENESS = 10
ENCODING_STALL_S = 120.0  # for one text


class ChromaWorker:
    def __init__(self, place: Path | str | None, notebook: str, encoder: str) -> None:
        # On Linux only this thread is made nice, so searches keep their share of the processor.
        self._encoding = ThreadPoolExecutor(1, initializer=os.nice, initargs=(NICENESS,))
        self._encoder = CheckedEncoder(encoder)
        self._batch: Future[dict[int, bytes]] = Future()
        self._moved_at = 0.0
        return_free_memory()
        self._folder = ChromaFolder(place) if isinstance(place, Path) else None
        self._server = _on_server(place, notebook) if isinstance(place, str) else None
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

    def survey(self, counted: Collection[int]) -> dict[int, int | None]:
        if self._folder:
            self._folder.empty_if_wasteful()
        return self._chroma.survey(counted) if self._chroma else {}

    def set_filling(self, owner_id: int, filling: bool) -> None:
        if self._folder:
            self._folder.open()
        assert self._chroma
        self._chroma.set_filling(owner_id, filling)

    def add(self, owner_id: int, vectors: dict[int, bytes]) -> bool:
        added = self._chroma.add(owner_id, vectors) if self._chroma else False
        return_free_memory()
        return added

    def remove(self, owner_id: int, passage_ids: list[int] | None) -> int:
        count = self._chroma.remove(owner_id, passage_ids) if self._chroma else 0
        if count and self._folder:
            self._folder.note_removed(count)
        return count

    def nearest(self, owner_id: int, vector: Vector, count: int) -> dict[int, float] | None:
        return self._chroma.nearest(owner_id, vector, count) if self._chroma else None

    @property
    def _chroma(self) -> "Chroma | None":
        return self._folder.chroma if self._folder else self._server

    def _encode(self, texts: dict[int, str]) -> dict[int, bytes]:
        vectors = {}
        for key, text in texts.items():
            vectors[key] = packed(self._encoder.embed(text))
            self._moved_at = time.monotonic()
        return_free_memory()
        return vectors


def _on_server(url: str, notebook: str) -> "Chroma":
    from senter_proxy.notebook.search.chroma import Chroma

    return Chroma(url, notebook)
