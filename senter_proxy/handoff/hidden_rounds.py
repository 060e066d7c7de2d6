"""A round of our tools as the upstream sees it, and as much of that as a ledger may hold."""

from collections.abc import Callable, Collection
from typing import Any

from senter_proxy.language.text import well_formed
from senter_proxy.turn import Json
from senter_proxy.wire.chat.chat_editing import unknown_in
from senter_proxy.wire.coding import Unreadable, parse_object, serialise

_SAID = ("content", "reasoning", "reasoning_content")
_READABLE = ("text", "thinking", "summary")

Cleaner = Callable[[str], str]


def with_our_calls(message: Json, ours: Collection[str], clean: Cleaner) -> Json:
    """What is not signed is cleaned now, so that it is the same when it is sent again."""
    every = message["tool_calls"]
    calls = [_cleaned_call(call, clean) for call in every if call["function"]["name"] in ours]
    calls[0] = unknown_in(every[0]) | calls[0]  # Gemini signs the first call alone
    said = {key: _mapped(message[key], clean, is_text=True) for key in _SAID if key in message}
    return message | said | {"tool_calls": calls}


def storable(message: Json, clean: Cleaner) -> Json:
    """Without any other field that holds a secret: masking it would void its signature."""
    return {
        key: value
        for key, value in message.items()
        if key in ("role", "tool_calls", *_SAID) or _mapped(value, clean, is_text=True) == value
    }


def _cleaned_call(call: Json, clean: Cleaner) -> Json:
    arguments = call["function"]["arguments"]
    try:
        given = parse_object(arguments)
    except Unreadable:
        arguments = clean(arguments)
    else:
        cleaned = {key: _mapped(each, clean, is_text=True) for key, each in given.items()}
        arguments = arguments if cleaned == given else serialise(cleaned).decode()
    rebuilt: Json = _mapped(
        call | {"function": call["function"] | {"arguments": arguments}}, str, False
    )
    return rebuilt


def _mapped(value: Any, clean: Cleaner, is_text: bool) -> Any:
    """Readable strings are cleaned, and all are made fit to store."""
    if isinstance(value, dict):
        return {well_formed(k): _mapped(each, clean, k in _READABLE) for k, each in value.items()}
    if isinstance(value, list):
        return [_mapped(each, clean, is_text) for each in value]
    if isinstance(value, str):
        return clean(well_formed(value)) if is_text else well_formed(value)
    return value
