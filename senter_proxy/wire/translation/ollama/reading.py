"""A request to /api/chat, as one to chat completions."""

from collections.abc import Iterator

from senter_proxy.turn import Json
from senter_proxy.wire.ollama import ollama_request
from senter_proxy.wire.translation.losses import LeftOut, Untranslatable

SAMPLING = ("temperature", "top_p", "frequency_penalty", "presence_penalty", "seed", "stop")
_AS_THEY_ARE = ("model", "logprobs")
_CARRIED = (*_AS_THEY_ARE, "messages", "tools", "stream", "options", "format")
_OF_A_MESSAGE = ("role", "content", "thinking", "images", "tool_calls", "tool_name", "tool_call_id")


def as_chat(body: Json, left_out: LeftOut) -> Json:
    if not body.get("messages"):
        raise Untranslatable("a request with no messages")
    options, think = body.get("options") or {}, body.get("think")
    # Few models take the effort `none`, so `think: false` is left out.
    left_out.all_but((*_CARRIED, *["think"] * bool(think)), body)
    left_out.all_but((*SAMPLING, "num_predict"), options, "options.")
    return {
        **{key: body.get(key) for key in _AS_THEY_ARE},
        **{key: options.get(key) for key in SAMPLING},
        "messages": list(_Pairing(left_out).messages(body["messages"])),
        "tools": [_tool(each) for each in body.get("tools") or ()],
        "stream": ollama_request.is_streamed(body),
        "max_tokens": ollama_request.reply_limit(options),
        "response_format": _reply_format(body.get("format")),
        "reasoning_effort": "medium" if think is True else think or None,
    }


def _tool(tool: Json) -> Json:
    """Clients in Go send null for what they have not set, which no schema allows."""
    given = (tool["function"].get("parameters") or {}).items()
    function = tool["function"] | {"parameters": {k: v for k, v in given if v is not None}}
    return tool | {"type": tool.get("type") or "function", "function": function}


def _reply_format(wanted: Json | str | None) -> Json | None:
    if isinstance(wanted, dict) and wanted:
        return {"type": "json_schema", "json_schema": {"name": "reply", "schema": wanted}}
    if wanted and wanted != "json":
        raise Untranslatable("a `format` that is neither `json` nor a schema")
    return {"type": "json_object"} if wanted else None


class _Pairing:
    """Ollama needs no ids, nor a result for each call, nor a call for each result. Others do."""

    def __init__(self, left_out: LeftOut) -> None:
        self._left_out = left_out
        self._open: list[Json] = []
        self._count = 0

    def messages(self, given: list[Json]) -> Iterator[Json]:
        strays: list[Json] = []  # they may not come between a call and its result
        for message in given:
            role = message["role"].lower()
            self._left_out.all_but((*_OF_A_MESSAGE, *["name"] * (role == "tool")), message)
            if role != "tool":
                yield from (*self._unanswered(), *strays, self._spoken(role, message))
                strays = []
            elif call := self._answered_by(message):
                yield {"role": role, "tool_call_id": call["id"], "content": _content(message)}
            else:
                text = f"Result of the tool {_tool_named_in(message)}".strip()
                said = message | {"content": f"{text}:\n{message.get('content') or ''}"}
                strays.append({"role": "user", "content": _content(said)})
        yield from (*self._unanswered(), *strays)

    def _spoken(self, role: str, message: Json) -> Json:
        self._open = [self._call(each) for each in message.get("tool_calls") or ()]
        calls = {"tool_calls": list(self._open)} if self._open else {}
        thought = {"thinking": message["thinking"]} if message.get("thinking") else {}
        return {"role": role, "content": _content(message)} | calls | thought

    def _call(self, call: Json) -> Json:
        self._count += 1
        name, arguments = call["function"]["name"], ollama_request.arguments_of(call)
        return {
            "id": call.get("id") or f"call{self._count:05}",  # Mistral wants nine letters or digits
            "type": "function",
            "function": {"name": name, "arguments": arguments},
        }

    def _answered_by(self, result: Json) -> Json | None:
        by_id = [call for call in self._open if call["id"] == result.get("tool_call_id")]
        name = _tool_named_in(result)
        by_name = [call for call in self._open if name in ("", call["function"]["name"])]
        if call := next(iter(by_id or by_name), None):
            self._open.remove(call)
        return call

    def _unanswered(self) -> list[Json]:
        calls, self._open = self._open, []
        return [{"role": "tool", "tool_call_id": c["id"], "content": "No result."} for c in calls]


def _tool_named_in(result: Json) -> str:
    return result.get("tool_name") or result.get("name") or ""


def _content(message: Json) -> str | list[Json]:
    text, images = message.get("content") or "", message.get("images") or ()
    parts = [{"type": "text", "text": text}, *map(ollama_request.image_part, images)]
    return parts if images else text
