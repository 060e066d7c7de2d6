"""A conversation in llm-rosetta's form, put into an order and shape that every upstream takes.

What becomes of a message depends only on those before it, so the upstream's view only grows.
"""

from collections import Counter

from senter_proxy.turn import Json
from senter_proxy.wire.translation.losses import Untranslatable
from senter_proxy.wire.translation.toolbox import fitted, flat_name

LONGEST_CALL_ID = 40


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def joined_text(parts: list[Json], separator: str = "\n\n") -> str:
    return separator.join(part["text"] for part in parts if part["type"] == "text")


def parted(messages: list[Json]) -> tuple[list[Json], list[Json]]:
    """The parts of the opening instructions, and the messages after them."""
    history = _History()
    for message in messages:
        history.add(message["role"], _said(message["content"]))
    for message in history.messages:
        parts = message["content"]
        while parts and parts[-1]["type"] == "reasoning":  # it led to nothing, and is refused
            parts.pop()
    return history.system, [message for message in history.messages if message["content"]]


class _History:
    def __init__(self) -> None:
        self.system: list[Json] = []
        self.messages: list[Json] = []  # a message for results follows each of the assistant's
        self._uses: Counter[str] = Counter()
        self._calls: dict[str, tuple[str, list[Json]]] = {}  # its new id, and where its result goes

    def add(self, role: str, parts: list[Json]) -> None:
        messages = self.messages
        if role == "system" and not messages:
            self.system += parts
        elif role == "tool":
            for part in parts:
                self._add_result(part)
        elif role == "assistant":
            if not messages or messages[-1] != {"role": "tool", "content": []}:
                messages += [{"role": role, "content": []}, {"role": "tool", "content": []}]
            messages[-2]["content"] += [
                self._call(part) if part["type"] == "tool_call" else part for part in parts
            ]
        else:
            blank = [text_part("…")] if role == "user" else []
            messages.append({"role": role, "content": parts or blank})

    def _call(self, call: Json) -> Json:
        """Some servers number each reply's calls from zero, and others want ids that are unique."""
        given = call["tool_call_id"]
        uses = self._uses[given]
        self._uses[given] += 1
        unique = fitted(f"{given}_again{uses}" if uses else given, LONGEST_CALL_ID)
        self._calls[given] = unique, self.messages[-1]["content"]
        arguments = call["tool_input"]
        return _with_mark(call) | {
            "tool_call_id": unique,
            "tool_name": flat_name(call["tool_name"]),
            "tool_input": arguments if isinstance(arguments, dict) else {"input": arguments},
        }

    def _add_result(self, result: Json) -> None:
        if result["tool_call_id"] not in self._calls:
            raise Untranslatable("a tool result whose call is not in the request")
        unique, results = self._calls[result["tool_call_id"]]
        given = result["result"]
        parts = _said(given) if isinstance(given, list) else [text_part(given or "")]
        is_text = all(part["type"] == "text" for part in parts)
        content = joined_text(parts, "\n") if is_text else parts
        results.append(_with_mark(result) | {"tool_call_id": unique, "result": content})


def _with_mark(part: Json) -> Json:
    """The library would send a part's other fields upstream, under a name of its own."""
    return {key: part[key] for key in ("type", "cache_hint") if key in part}


def _said(parts: list[Json]) -> list[Json]:
    for part in parts:
        if part["type"] == "image" and not (part.get("image_url") or part.get("image_data")):
            raise Untranslatable("an image that is given by a file's id")
    return [part for part in parts if part["type"] != "text" or part["text"].strip()]


def as_reminder(message: Json) -> Json:
    """Many models and chat templates refuse a system message anywhere but at the start."""
    if message["role"] != "system":
        return message
    text = f"<system-reminder>\n{joined_text(message['content'])}\n</system-reminder>"
    return {"role": "user", "content": [message["content"][-1] | text_part(text)]}
