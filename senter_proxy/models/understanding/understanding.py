"""The memory's models, as the proxy's own process sees them. Each call may raise `Unavailable`."""

import asyncio
from collections.abc import Awaitable, Callable

from cachetools import LRUCache

from senter_proxy.failure import Unavailable
from senter_proxy.language.tags import Tagged
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.models.understanding.on_demand import OnDemand
from senter_proxy.models.understanding.tagging import READ, REPLY
from senter_proxy.models.vectors import Vector
from senter_proxy.policy.schema import Senter

WORTH_A_DOWNLOAD = 0.9  # odds that a message is not in English
CACHED = 256


class Understanding:
    def __init__(self, senter: Senter, encode: Callable[[str, bool], Awaitable[Vector]]) -> None:
        self._encode = encode
        idle_s = senter.unload_after_s
        self.english = OnDemand("tagger", "English", senter.tagger, idle_s)
        self.english.wake()
        wanted = (("multilingual", senter.multilingual), ("reader", senter.reader))
        self.large = {name: OnDemand(name, name.title(), at, idle_s) for name, at in wanted if at}
        self._tagged: LRUCache[tuple[str, str], Tagged] = LRUCache(CACHED)

    @property
    def problems(self) -> dict[str, str | None]:
        return {"tagger": self.english.problem} | {n: m.problem for n, m in self.large.items()}

    def be_patient(self) -> None:
        """For a replay, whose result must not depend on what has been downloaded."""
        for model in self.large.values():
            model.waits_for_download = True

    def is_foreign(self, text: str) -> bool:
        hints, model = hints_for(text), self.large.get("multilingual")
        return hints.is_foreign and (
            hints.foreign >= WORTH_A_DOWNLOAD or bool(model and model.is_downloaded)
        )

    async def tag(self, text: str, reply: str = "", background: bool = False) -> Tagged:
        """`reply` is what the message answers."""
        given = text[:READ], reply[-REPLY:]
        if (tagged := self._tagged.get(given)) is None:
            model = self._large("multilingual") if self.is_foreign(text) else self.english
            tagged = self._tagged[given] = await model.call("tag", *given, background=background)
        return tagged

    async def embed(self, text: str, background: bool = False, like: str = "") -> Vector:
        """Comparable whatever its language, which a few words take from the message `like` them."""
        if "multilingual" not in self.large or not self.is_foreign(like or text):
            return await self._encode(text[:600], background)
        model = self.large["multilingual"]
        vector: Vector = await model.call("embed", text[:600], background=background)
        return vector

    async def rerank(self, question: str, statements: list[str]) -> list[float]:
        odds: list[float] = await self.english.call("rerank", question, statements)
        return odds

    async def read(self, question: str, statement: str) -> tuple[str, float]:
        found: tuple[str, float] = await self._large("reader").call("read", question, statement)
        return found

    async def close(self) -> None:
        await asyncio.gather(self.english.close(), *(each.close() for each in self.large.values()))

    def _large(self, name: str) -> OnDemand:
        if name not in self.large:
            raise Unavailable(f"senter.{name} is switched off")
        return self.large[name]
