"""Messages replies, plain and streamed: reading another's and writing our own."""

import contextlib
import secrets
from collections import defaultdict
from collections.abc import Iterable

from senter_proxy.turn import Json, Reply, Turn
from senter_proxy.wire import sse
from senter_proxy.wire.coding import Unreadable, parse_object, serialise
from senter_proxy.wire.contents import text_of
from senter_proxy.wire.messages.messages_request import calls_in
from senter_proxy.wire.writer import ReplyWriter, counts, usage

_FINISH_REASONS = {"max_tokens": "length", "tool_use": "tool_calls", "refusal": "content_filter"}
_CACHE = ("cache_read_input_tokens", "cache_creation_input_tokens")


def read_reply(body: bytes, streamed: bool) -> Reply:
    message = assembled(map(parse_object, sse.data_in(body))) if streamed else parse_object(body)
    reason, used = message.get("stop_reason"), message.get("usage") or {}
    prompt = sum(used.get(name) or 0 for name in ("input_tokens", *_CACHE))
    return Reply(
        text=text_of(message["content"]),
        finish_reason=reason and _FINISH_REASONS.get(reason, "stop"),
        tool_calls=tuple(calls_in(message["content"])),
        usage=usage(prompt, used.get("output_tokens") or 0, *map(used.get, _CACHE))
        if used
        else None,
        id=message.get("id"),
        model=message.get("model"),
    )


def assembled(events: Iterable[Json]) -> Json:
    message: Json = {}
    blocks: dict[int, Json] = {}
    pieces: dict[int, list[str]] = defaultdict(list)
    reason = None
    for event in events:
        match event.get("type"):
            case "message_start":
                message = dict(event["message"])
            case "content_block_start":
                blocks[event["index"]] = dict(event["content_block"])
            case "content_block_delta":
                delta = event["delta"]
                said = map(delta.get, ("text", "partial_json", "thinking"))
                pieces[event["index"]].append(next(filter(None, said), ""))
                if "signature" in delta:
                    blocks[event["index"]]["signature"] = delta["signature"]
            case "message_delta":
                reason = event["delta"].get("stop_reason")
                later = {name: n for name, n in (event.get("usage") or {}).items() if n}
                message["usage"] = (message.get("usage") or {}) | later
            case "message_stop":
                message["stop_reason"] = reason or "end_turn"
            case "error":
                raise Unreadable
    for index, block in blocks.items():
        if (kind := block["type"]) in ("text", "thinking"):
            block[kind] = block.get(kind, "") + "".join(pieces[index])
        elif kind.endswith("tool_use"):
            with contextlib.suppress(Unreadable):
                block["input"] = parse_object("".join(pieces[index]))
    return message | {"content": list(blocks.values())}


def recount(event: Json, prompt_tokens: int) -> None:
    used = (event.get("message") or event).get("usage") or {}
    if used.get("input_tokens") is not None:
        used["input_tokens"] = max(0, prompt_tokens - sum(used.get(name) or 0 for name in _CACHE))


class Writer(ReplyWriter):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._envelope = {
            "id": f"msg_senter_{secrets.token_hex(12)}",
            "type": "message",
            "role": "assistant",
            "model": self._turn.model,
            "stop_sequence": None,
        }

    def whole(self, reply: Reply) -> bytes:
        if self._turn.stream:
            prompt, _, cached = counts(reply)
            text = self.delta({"content": reply.text})
            return self.opening(prompt - cached) + text + self.ending(reply)
        content = [{"type": "text", "text": reply.text}]
        ended = {"stop_reason": _stop_reason(reply), "usage": _usage(reply)}
        return serialise(self._envelope | {"content": content} | ended)

    def opening(self, prompt_tokens: int) -> bytes:
        used = {"input_tokens": prompt_tokens, "output_tokens": 0}
        message: Json = self._envelope | {"content": [], "stop_reason": None, "usage": used}
        return sse.named("message_start", message=message) + sse.named(
            "content_block_start", index=0, content_block={"type": "text", "text": ""}
        )

    def delta(self, delta: Json) -> bytes:
        text = {"type": "text_delta", "text": delta.get("content")}
        return sse.named("content_block_delta", index=0, delta=text) if text["text"] else b""

    def keep_alive(self) -> bytes:
        return sse.named("ping")

    def ending(self, reply: Reply) -> bytes:
        stop = {"stop_reason": _stop_reason(reply), "stop_sequence": None}
        return (
            sse.named("content_block_stop", index=0)
            + sse.named("message_delta", delta=stop, usage=_usage(reply))
            + sse.named("message_stop")
        )


def _stop_reason(reply: Reply) -> str:
    return "max_tokens" if reply.finish_reason == "length" else "end_turn"


def _usage(reply: Reply) -> Json:
    prompt, output, cached = counts(reply)
    return {"input_tokens": prompt - cached, _CACHE[0]: cached, "output_tokens": output}
