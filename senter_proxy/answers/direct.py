"""Answers that the local LLM writes: simple questions, and requests addressed to it by name."""

import contextlib
from dataclasses import dataclass

from senter_proxy.failure import Unavailable
from senter_proxy.models.local_llm.llm import Chunks, LocalLLM, collect
from senter_proxy.turn import Json, Reply, Turn
from senter_proxy.wire.chat.chat_reply import delta_of
from senter_proxy.wire.formats import format_of

SIMPLE_ANSWER_TOKENS = 200
_BRIEFLY = "Answer the question in one or two sentences."


@dataclass(frozen=True)
class Generation:
    """A stream that has begun well, so that it is too late to fail open."""

    begun: list[Json]
    rest: Chunks

    async def chunks(self) -> Chunks:
        async with contextlib.aclosing(self.rest):
            for chunk in self.begun:
                yield chunk
            async for chunk in self.rest:
                yield chunk


async def generate(turn: Turn, llm: LocalLLM, by_name: bool) -> Reply | Generation:
    """Raises until the first words exist, or for a plain request, until all of them do."""
    request = format_of(turn.inbound).for_local_llm(turn) if by_name else _simple_request(turn)
    chunks = llm.stream(request)
    if not turn.stream:
        reply = await collect(chunks)
        if not by_name and (reply.finish_reason != "stop" or not reply.text.strip()):
            raise Unavailable("the local LLM gave no whole answer")
        return reply
    begun = []
    async for chunk in chunks:
        begun.append(chunk)
        for choice in chunk.get("choices") or ():
            delta = delta_of(choice)
            ended = by_name and choice.get("finish_reason")
            if ended or delta.get("tool_calls") or (delta.get("content") or "").strip():
                return Generation(begun, chunks)
    raise Unavailable("the local LLM gave no answer")


def _simple_request(turn: Turn) -> Json:
    return {
        "messages": [
            {"role": "system", "content": _BRIEFLY},
            {"role": "user", "content": turn.words},
        ],
        "temperature": 0,
        "max_tokens": min(turn.max_tokens or SIMPLE_ANSWER_TOKENS, SIMPLE_ANSWER_TOKENS),
    }
