"""A local LLM from a GGUF file, run by llama-cpp-python in a child process."""

import asyncio
from collections.abc import Sequence

from senter_proxy.models.child import Child
from senter_proxy.models.local_llm.llm import Chunks, LocalLLM
from senter_proxy.policy.schema import Senter
from senter_proxy.turn import Json


class GgufLLM(LocalLLM):
    def __init__(self, senter: Senter) -> None:
        super().__init__()
        self._child = Child(
            "local LLM",
            "senter_proxy.models.local_llm.llama_worker:LlamaWorker",
            senter.llm,
            senter.gguf.threads,
            senter.gguf.context_tokens,
            senter.gguf.gpu_layers,
            stall_s=senter.llm_timeout_s,
        )
        self._one_generation = asyncio.Lock()

    @property
    def ready(self) -> bool:
        return self._child.ready

    @property
    def problem(self) -> str | None:
        return self._child.problem

    async def settled(self) -> None:
        await self._child.settled()

    async def close(self) -> None:
        await self._child.close()

    async def _generate(self, request: Json) -> Chunks:
        async with self._one_generation:
            await self._child.call("begin", request)
            while (chunk := await self._child.call("next_chunk")) is not None:
                yield chunk

    async def _choose(self, messages: list[Json], labels: Sequence[str]) -> str:
        label: str = await self._child.call("choose", messages, labels)
        return label
