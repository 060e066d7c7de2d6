"""A stream put back together, as the body that the same request would get without one."""

import json

from ..shared.prompt import parts_of

CUT_SHORT = {"error": {"message": "The stream ended before the reply did."}}


def data_in(raw):
    """The JSON of each event."""
    found = []
    for event in raw.decode().replace("\r\n", "\n").split("\n\n"):
        lines = [line[5:].lstrip(" ") for line in event.split("\n") if line.startswith("data:")]
        if lines and lines != ["[DONE]"]:
            found.append(json.loads("\n".join(lines)))
    return found


def completion(chunks):
    whole, message, finish = {}, {"role": "assistant", "content": None}, None
    for chunk in chunks:
        if chunk.get("error"):
            return chunk
        whole |= {name: value for name, value in chunk.items() if value}
        for choice in chunk["choices"]:
            finish = choice.get("finish_reason") or finish
            for name, value in choice["delta"].items():
                if value:
                    message[name] = _joined(name, message.get(name), value)
    if finish in (None, "error"):
        return CUT_SHORT
    if not message.get("tool_calls"):
        message["content"] = message["content"] or ""
    choices = [{"index": 0, "message": message, "finish_reason": finish}]
    return whole | {"object": "chat.completion", "choices": choices}


def _joined(name, so_far, value):
    if name == "tool_calls":
        return _with_calls(so_far or [], value)
    if so_far is None or name == "role":
        return value
    if isinstance(so_far, str) and isinstance(value, str):
        return so_far + value
    if name in ("content", "reasoning_details"):
        return _with_parts(parts_of(so_far), parts_of(value))
    return value


def _with_calls(calls, pieces):
    for piece in pieces:
        index = piece.get("index", len(calls))  # Gemini sends whole calls, and no index
        if index == len(calls):
            calls.append({"function": {"arguments": ""}})
        call, function = calls[index], piece.get("function", {})
        arguments = call["function"]["arguments"] + function.get("arguments", "")
        call |= {n: v for n, v in piece.items() if v and n not in ("index", "function")}
        call["function"] |= function | {"arguments": arguments}
    return calls


def _with_parts(parts, more):
    parts = list(parts)
    for part in more:
        last = parts[-1] if parts else {}
        if last.get("type") == part["type"] == "thinking":
            parts[-1] = last | {"thinking": _with_parts(last["thinking"], part["thinking"])}
        elif last.get("type") == part["type"] and "text" in part:
            parts[-1] = last | {"text": last["text"] + part["text"]}
        else:
            parts.append(part)
    return parts


def message(events):
    whole, arguments = {}, {}
    for event in events:
        match event["type"]:
            case "error":
                return event
            case "message_start":
                whole = event["message"] | {"content": []}
            case "content_block_start":
                if event["index"] != len(whole["content"]):
                    raise ValueError(f"A block is out of order: {event}")
                whole["content"].append(dict(event["content_block"]))
            case "content_block_delta" if "partial_json" in event["delta"]:
                index = event["index"]
                arguments[index] = arguments.get(index, "") + event["delta"]["partial_json"]
            case "content_block_delta":
                block = whole["content"][event["index"]]
                for name in ("text", "thinking", "signature", "content"):
                    if name in event["delta"]:
                        block[name] = (block.get(name) or "") + event["delta"][name]
            case "content_block_stop" if arguments.get(event["index"]):
                whole["content"][event["index"]]["input"] = json.loads(arguments[event["index"]])
            case "message_delta":
                whole |= event["delta"] | {"usage": whole["usage"] | event["usage"]}
            case "message_stop":
                return whole
    return CUT_SHORT


def response(events):
    """The items come from their own events, as Codex takes them, and must match the deltas."""
    items, texts = [], {}
    for event in events:
        match event["type"].removeprefix("response."):
            case "error":
                return {"error": event.get("error", event)}
            case "failed":
                return event["response"]
            case "output_text.delta":
                texts[event["item_id"]] = texts.get(event["item_id"], "") + event["delta"]
            case "output_item.done":
                item = event["item"]
                if item["type"] == "message":
                    text = "".join(part.get("text", "") for part in item["content"])
                    if text != texts.get(item["id"], ""):
                        raise ValueError(f"An item differs from its deltas: {item}")
                items.append(item)
            case "completed" | "incomplete":
                return event["response"] | {"output": items}
    return CUT_SHORT
