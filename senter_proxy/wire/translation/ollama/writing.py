"""A request to chat completions, as one to /api/chat."""

from senter_proxy.turn import Json
from senter_proxy.wire.contents import parts_of, text_of
from senter_proxy.wire.ollama.ollama_request import from_chat_items
from senter_proxy.wire.translation.losses import LeftOut, Untranslatable
from senter_proxy.wire.translation.ollama.reading import SAMPLING

_THINK: Json = {"none": False, "minimal": "low", "xhigh": "high"}


def from_chat(chat: Json, left_out: LeftOut) -> Json:
    options = {key: chat[key] for key in SAMPLING if key in chat}
    if isinstance(options.get("stop"), str):
        options["stop"] = [options["stop"]]
    if limit := chat.get("max_tokens"):
        options["num_predict"] = limit
    if chat.get("parallel_tool_calls") is False:
        left_out.add("parallel_tool_calls")
    for name in filter(chat.get, ("prompt_cache_key", "logit_bias")):
        left_out.add(name)
    wanted, effort = chat.get("response_format"), chat.get("reasoning_effort")
    body = {
        "model": chat.get("model"),
        "messages": from_chat_items([_with_images(each, left_out) for each in chat["messages"]]),
        "stream": bool(chat.get("stream")),
        "tools": _tools(chat, left_out) or None,
        "options": options or None,
        "format": wanted and (wanted.get("json_schema", {}).get("schema") or "json"),
        "think": effort and _THINK.get(effort, effort),
    }
    return {key: value for key, value in body.items() if value is not None}


def _tools(chat: Json, left_out: LeftOut) -> list[Json]:
    """Ollama cannot force a call. It is offered only the tools that may be called."""
    tools, choice = chat.get("tools") or [], chat.get("tool_choice", "auto")
    if choice == "none":
        return []
    if choice != "auto":
        left_out.add("tool_choice")
    if isinstance(choice, dict):
        tools = [each for each in tools if each["function"]["name"] == choice["function"]["name"]]
    if any(each["function"].get("strict") for each in tools):
        left_out.add("strict")
    return tools


def _with_images(message: Json, left_out: LeftOut) -> Json:
    content, images = message.get("content"), []
    for part in parts_of(content):
        if part["type"] == "image_url":
            opening, _, data = part["image_url"]["url"].partition(";base64,")
            if not (opening.startswith("data:") and data):
                raise Untranslatable("an image that is given by its address")
            if part["image_url"].get("detail", "auto") != "auto":
                left_out.add("detail")
            images.append(data)
    return message | {"content": text_of(content), "images": images}
