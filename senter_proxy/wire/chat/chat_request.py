"""Chat-completions requests."""

from typing import Any

from senter_proxy.policy.rulebook import Clients
from senter_proxy.turn import Json, Message, ToolCall
from senter_proxy.wire.contents import Contents, from_user, plain, text_of, tool_call
from senter_proxy.wire.rereading import ReadAll

ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
# How llama-server and vLLM, besides OpenAI's response_format, ask for constrained output.
_CONSTRAINTS = (
    "grammar",
    "json_schema",
    "structured_outputs",
    "guided_json",
    "guided_regex",
    "guided_choice",
    "guided_grammar",
    "logit_bias",
    "prediction",
)


def read(body: Json, read_all: ReadAll) -> Contents:
    return Contents(
        messages=read_all(body["messages"], _message),
        tools=[*(body.get("tools") or ()), *(body.get("functions") or ())],
        max_tokens=body.get("max_completion_tokens", body.get("max_tokens")),
        demand=_demand(body),
        stops=body.get("stop"),
    )


def _demand(body: Json) -> str | None:
    if any(body.get(key) not in (None, "auto", "none") for key in ("tool_choice", "function_call")):
        return "required-tool-call"
    form = (body.get("response_format") or {}).get("type", "text")
    if form != "text" or any(map(body.get, _CONSTRAINTS)):
        return "structured-output"
    if body.get("n") not in (None, 1):
        return "several-choices"
    if body.get("logprobs") or body.get("top_logprobs"):
        return "logprobs"
    if body.get("modalities") not in (None, ["text"]):
        return "other-modality"
    return None


def _message(item: Json, clients: Clients) -> Message:
    role = ROLES[item["role"]]
    if role == "user":
        return from_user(item, clients)
    calls = list(map(_tool_call, item.get("tool_calls") or ()))
    return plain(role, text_of(item.get("content")), item, calls=calls)


def _tool_call(call: Json) -> ToolCall:
    function = call.get("function") or {}
    return tool_call(call.get("id"), function.get("name"), function.get("arguments"))


def with_reasoning_repaired(body: Json) -> Json | None:
    """Give our own earlier answers the `reasoning_content` that some upstreams insist on.

    Such an upstream writes that field on all its own turns, so the plain ones without it are ours.
    The filler is not empty, which DeepSeek refuses too.
    """

    def lacks_it(item: Any) -> bool:
        return (
            isinstance(item, dict)
            and item.get("role") == "assistant"
            and not item.get("reasoning_content")
            and not item.get("tool_calls")
        )

    items = body.get("messages")
    if not isinstance(items, list) or not any(map(lacks_it, items)):
        return None
    filler = {"reasoning_content": "No reasoning was needed."}
    return body | {"messages": [item | filler if lacks_it(item) else item for item in items]}
