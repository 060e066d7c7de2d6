"""Rebuilding another's chat-completions reply, with every field that we do not know."""

from collections.abc import Iterable
from typing import Any

from senter_proxy.turn import Json
from senter_proxy.wire.chat.chat_reply import CallInParts, add_fragment, delta_of, text_in
from senter_proxy.wire.contents import parts_of
from senter_proxy.wire.retexting import Retexter

_IN_PIECES = ("content", "reasoning", "reasoning_content", "refusal", "text", "thinking", "summary")
_OWN_TO_A_CALL = ("id", "index", "type", "function", "custom")


def first_choice(chunk: Json) -> Json:
    return next((each for each in chunk.get("choices") or () if not each.get("index")), {})


def message_in(chunks: Iterable[Json]) -> Json:
    """The assistant's message, from a stream's chunks or one completion, as a request takes it."""
    message: Json = {"role": "assistant", "content": ""}
    calls: list[CallInParts] = []
    extras: dict[CallInParts, Json] = {}
    for chunk in chunks:
        delta = dict(delta_of(first_choice(chunk)))
        for fragment in delta.pop("tool_calls", None) or ():
            call = add_fragment(calls, fragment)
            extras[call] = joined(extras.get(call, {}), unknown_in(fragment))
        message = joined(message, delta)
    if calls:
        message["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            | extras[c]
            for c in calls
        ]
    return message


def unknown_in(call: Json) -> Json:
    return {key: value for key, value in call.items() if key not in _OWN_TO_A_CALL}


def joined(earlier: Json, later: Json) -> Json:
    """Two deltas as one."""
    given = {key: value for key, value in later.items() if value is not None}
    return earlier | {key: _joined(key, earlier.get(key), value) for key, value in given.items()}


def _joined(key: str, earlier: Any, later: Any) -> Any:
    if not (earlier and later):
        return later if later or earlier is None else earlier
    if key == "content" and list in (type(earlier), type(later)):
        earlier, later = parts_of(earlier), parts_of(later)
    if isinstance(earlier, dict) and isinstance(later, dict):
        return joined(earlier, later)
    if isinstance(earlier, list) and isinstance(later, list):
        if _continues(earlier[-1], later[0]):
            return [*earlier[:-1], joined(earlier[-1], later[0]), *later[1:]]
        return earlier + later
    if isinstance(earlier, str) and isinstance(later, str):
        return earlier + later if key in _IN_PIECES or earlier != later else later
    return later


def _continues(earlier: Any, later: Any) -> bool:
    """A part or a reasoning detail that comes in pieces."""
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return False
    is_piece = any(key in earlier for key in _IN_PIECES)
    return is_piece and all(earlier.get(key) == later.get(key) for key in ("type", "index"))


def with_text(completion: Json, text: str) -> Json:
    choice = first_choice(completion)
    content = choice["message"].get("content")
    others = _other_parts(content)
    new = [*others, {"type": "text", "text": text}] if isinstance(content, list) else text
    return completion | {"choices": [choice | {"message": choice["message"] | {"content": new}}]}


def _other_parts(content: Any) -> list[Json]:
    return [part for part in parts_of(content) if part["type"] != "text"]


class ChatRetexter(Retexter):
    def _parted(self, event: Json) -> tuple[str, Json | None]:
        choice = first_choice(event)
        delta = delta_of(choice)
        if not (text := text_in(delta.get("content"))):
            return "", event
        rest = {key: value for key, value in delta.items() if key != "content"}
        rest |= {"content": others} if (others := _other_parts(delta["content"])) else {}
        if not (any(rest.values()) or choice.get("finish_reason") or event.get("usage")):
            return text, None
        left = event | {"choices": [choice | {"delta": rest}]}
        if choice.get("finish_reason") and self._like is None:  # the whole reply in one chunk
            self._after.append(left)
            return text, None
        return text, left

    def _delta(self, like: Json, text: str) -> Json:
        choice = first_choice(like) | {"delta": {"content": text}, "finish_reason": None}
        return like | {"choices": [choice]} | ({"usage": None} if "usage" in like else {})
