"""Chat-completions replies, plain and streamed: reading another's and writing our own."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from senter_proxy.language.text import well_formed
from senter_proxy.turn import Json, Reply, ToolCall, Turn
from senter_proxy.wire import sse
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable, parse_object, serialise
from senter_proxy.wire.contents import well_typed
from senter_proxy.wire.writer import ReplyWriter, usage


def read_reply(body: bytes, streamed: bool) -> Reply:
    if not streamed:
        return assemble([parse_object(body)], ended=True)
    events = sse.data_in(body)
    ended = "[DONE]" in events
    return assemble((parse_object(data) for data in events if data != "[DONE]"), ended)


def assemble(chunks: Iterable[Json], ended: bool) -> Reply:
    """The first choice of a stream's chunks, or of one whole completion."""
    try:
        return well_typed(_assemble(chunks, ended))
    except OTHER_SHAPE:
        raise Unreadable from None


def _assemble(chunks: Iterable[Json], ended: bool) -> Reply:
    text, reasoning = [], []
    calls: list[CallInParts] = []
    finish_reason = "stop" if ended else None
    envelope: Json = {}
    for chunk in chunks:
        if chunk.get("error"):
            raise Unreadable
        envelope |= {key: chunk[key] for key in ("id", "model", "usage") if chunk.get(key)}
        for choice in chunk.get("choices") or ():
            if choice.get("index"):
                continue
            delta = delta_of(choice)
            text.append(text_in(delta.get("content")))
            reasoning.append(delta.get("reasoning_content") or "")
            for fragment in delta.get("tool_calls") or ():
                add_fragment(calls, fragment)
            finish_reason = choice.get("finish_reason") or finish_reason
    if not isinstance(envelope.get("usage", {}), dict):
        del envelope["usage"]
    return Reply(
        text=well_formed("".join(text)),
        finish_reason=finish_reason,
        reasoning="".join(reasoning),
        tool_calls=tuple(
            ToolCall(*map(well_formed, (call.id, call.name, call.arguments))) for call in calls
        ),
        **envelope,
    )


def text_in(content: Any) -> str:
    """Mistral's may be a list of parts. A piece may end in half a surrogate pair, so it is raw."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    text: str = content or ""
    return text


def delta_of(choice: Json) -> Json:
    return choice.get("delta") or choice.get("message") or {}


@dataclass(eq=False)
class CallInParts:
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""


def add_fragment(calls: list[CallInParts], fragment: Json) -> CallInParts:
    """A fragment belongs to the call with its id, else its index, else to the latest."""
    call_id, index = fragment.get("id"), fragment.get("index")
    function = fragment.get("function") or {}
    if call_id:
        known = [call for call in calls if call.id == call_id and index in (None, call.index)]
    elif index is not None:
        known = [call for call in calls if call.index == index]
    else:
        known = [] if function.get("name") else calls
    if not known:
        calls.append(CallInParts(index, call_id or ""))
    call = (known or calls)[-1]
    call.name = call.name or function.get("name") or ""
    arguments = function.get("arguments") or ""  # some servers give an object
    call.arguments += serialise(arguments).decode() if isinstance(arguments, dict) else arguments
    return call


def message_of(reply: Reply) -> Json:
    message: Json = {"role": "assistant", "content": reply.text}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if reply.tool_calls:
        message["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in reply.tool_calls
        ]
    return message


def summed(usages: list[Json]) -> Json:
    total: Json = {}
    for each in usages:
        for key, value in each.items():
            if isinstance(value, dict) and isinstance(total.get(key), dict):
                value = summed([total[key], value])
            elif type(value) in (int, float) and type(total.get(key)) in (int, float):
                value += total[key]
            total[key] = value
    return total


def recount(chunk: Json, prompt_tokens: int) -> None:
    if used := chunk.get("usage"):
        used |= usage(prompt_tokens, used["completion_tokens"])


class Writer(ReplyWriter):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._envelope = {
            "id": f"chatcmpl-senter-{secrets.token_hex(12)}",
            "created": int(turn.inbound.received_at),
            "model": self._turn.model,
        }

    def whole(self, reply: Reply) -> bytes:
        message = message_of(reply)
        if self._turn.stream:
            for index, call in enumerate(message.get("tool_calls", ())):
                call["index"] = index
            return self.delta(message) + self.ending(reply)
        choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
        completion = {"object": "chat.completion", "choices": [choice], "usage": reply.usage}
        return serialise(self._envelope | completion)

    def opening(self, prompt_tokens: int) -> bytes:
        return self.delta({"role": "assistant", "content": ""})

    def keep_alive(self) -> bytes:
        return sse.KEEP_ALIVE

    def delta(self, delta: Json, finish_reason: str | None = None) -> bytes:
        return self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def ending(self, reply: Reply) -> bytes:
        options = self._turn.body.get("stream_options")
        counted = isinstance(options, dict) and options.get("include_usage") and reply.usage
        usage_chunk = self._chunk(choices=[], usage=reply.usage) if counted else b""
        return self.delta({}, reply.finish_reason) + usage_chunk + sse.DONE

    def _chunk(self, **fields: object) -> bytes:
        return sse.event(self._envelope | {"object": "chat.completion.chunk"} | fields)
