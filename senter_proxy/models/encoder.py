"""The sentence encoder, as the proxy's own process sees it."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from cachetools import LRUCache

from senter_proxy.models.child import Child
from senter_proxy.models.judge import Judgement, Odds
from senter_proxy.models.vectors import Vector

# System prompts and histories come back with every request.
CACHED_VECTORS, CACHED_JUDGEMENTS = 4096, 2048
STALL_S = 2.0
IN_HAND = 16
_waits: ContextVar[list[float]] = ContextVar("waits")


@contextlib.contextmanager
def timing_encoder() -> Iterator[list[float]]:
    """Collects the milliseconds of each wait for the encoder inside this block."""
    waits: list[float] = []
    token = _waits.set(waits)
    try:
        yield waits
    finally:
        _waits.reset(token)


class Encoder(Child):
    def __init__(self, source: str) -> None:
        worker = "senter_proxy.models.onnx_encoder:JudgingEncoder"
        super().__init__("encoder", worker, source, stall_s=STALL_S, in_hand=IN_HAND)
        self._vectors: LRUCache[str, Vector] = LRUCache(CACHED_VECTORS)
        self._judgements: LRUCache[tuple[str, str], Any] = LRUCache(CACHED_JUDGEMENTS)
        self._expected: dict[str, asyncio.Future[Vector]] = {}

    def expect(self, text: str) -> None:
        """Have it encoded while the caller does something else."""

        def keep(done: asyncio.Future[Vector]) -> None:
            del self._expected[text]
            if not done.exception():
                self._vectors[text] = done.result()

        if self.ready and text not in self._vectors and text not in self._expected:
            self._expected[text] = self.begin("embed", text)
            self._expected[text].add_done_callback(keep)

    async def embed(self, text: str, background: bool = False) -> Vector:
        vector = self._vectors.get(text)
        if vector is None:
            began = time.perf_counter()
            if expected := self._expected.get(text):
                vector = await asyncio.shield(expected)
            else:
                vector = self._vectors[text] = await self.call("embed", text, background=background)
            _waits.get([]).append((time.perf_counter() - began) * 1000)
        return vector

    async def judge(self, text: str) -> Judgement:
        judgement: Judgement = await self._judged("judge", text)
        return judgement

    async def judge_turn(self, text: str) -> Odds:
        odds: Odds = await self._judged("judge_turn", text)
        return odds

    async def _judged(self, method: str, text: str) -> Any:
        if (found := self._judgements.get((method, text))) is None:
            began = time.perf_counter()
            found = self._judgements[method, text] = await self.call(method, text)
            _waits.get([]).append((time.perf_counter() - began) * 1000)
        return found
