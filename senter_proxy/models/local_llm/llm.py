"""The local LLM: one interface, over a GGUF file or an endpoint."""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator, Sequence

from senter_proxy.failure import Unavailable
from senter_proxy.turn import Attachment, Json, Reply, Turn
from senter_proxy.wire.chat.chat_reply import assemble
from senter_proxy.wire.formats import format_of

Chunks = AsyncGenerator[Json, None]


class LocalLLM(ABC):
    """Work has three ranks. A label never waits, and background work gives way to all else."""

    media: tuple[str, ...] = ()
    calls_tools = False

    def __init__(self) -> None:
        self._generating = 0
        self._chore: asyncio.Task[Reply] | None = None
        self._one_chore = asyncio.Lock()

    @property
    @abstractmethod
    def ready(self) -> bool: ...

    @property
    @abstractmethod
    def problem(self) -> str | None: ...

    @abstractmethod
    async def settled(self) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    def _generate(self, request: Json) -> Chunks: ...

    @abstractmethod
    async def _choose(self, messages: list[Json], labels: Sequence[str]) -> str: ...

    def can_serve(self, turn: Turn) -> bool:
        """Whether it can do all that the request asks; half a request gives a wrong answer."""
        if format_of(turn.inbound).suits_local_llm:
            return self.can_take(turn)
        return not (any(_attached(turn)) or turn.tools or turn.demand or turn.partial)  # text alone

    def can_take(self, turn: Turn) -> bool:
        """The same, for a request that reaches it whole, in the chat format."""
        return (
            all(attachment.kind in self.media for attachment in _attached(turn))
            and (self.calls_tools or not turn.tool_names)
            and turn.demand in (None, "structured-output", "required-tool-call")
            and (self.calls_tools or not turn.demand or "response_format" in turn.body)
        )

    async def label(self, messages: list[Json], labels: Sequence[str]) -> str:
        """One of `labels`. Keep all but the last message the same, and that prefix is cached."""
        if self._generating:
            raise Unavailable("the local LLM is busy")
        self._interrupt_chore()
        return await self._choose(messages, labels)

    async def stream(self, request: Json) -> Chunks:
        """Chat-completions chunks. Closing the stream stops the generation."""
        self._interrupt_chore()
        self._generating += 1
        try:
            async with contextlib.aclosing(self._generate(request)) as chunks:
                async for chunk in chunks:
                    yield chunk
        finally:
            self._generating -= 1

    async def write_when_idle(self, request: Json) -> Reply:
        """For background work, one piece at a time. It starts again after each interruption."""
        async with self._one_chore:
            return await self._write(request)

    async def _write(self, request: Json) -> Reply:
        while True:
            if not self._generating:
                self._chore = chore = asyncio.create_task(collect(self._generate(request)))
                try:
                    await asyncio.wait([chore])
                finally:
                    chore.cancel()
                if not chore.cancelled():
                    return chore.result()
            await asyncio.sleep(1)

    def _interrupt_chore(self) -> None:
        if self._chore:
            self._chore.cancel()


def _attached(turn: Turn) -> Iterator[Attachment]:
    return (each for message in turn.messages for each in message.attachments if each.part)


async def collect(chunks: Chunks) -> Reply:
    async with contextlib.aclosing(chunks):
        reply = assemble([chunk async for chunk in chunks], ended=False)
    if reply.finish_reason is None:
        raise Unavailable("the local LLM broke off")
    return reply
