"""A round of our tools in chat completions."""

from collections.abc import Collection, Sequence

from senter_proxy.language.secrets import masked
from senter_proxy.turn import Json
from senter_proxy.wire.chat.chat_editing import unknown_in
from senter_proxy.wire.hiding import Cleaner, Results, Round, cleaned, cleaned_arguments

_SAID = ("content", "reasoning", "reasoning_content")


def round_of(message: Json, ours: Collection[str], results: Results, clean: Cleaner) -> Round:
    every = message["tool_calls"]
    calls = [_cleaned_call(call, clean) for call in every if call["function"]["name"] in ours]
    calls[0] = unknown_in(every[0]) | calls[0]  # Gemini signs the first call alone
    said = {key: cleaned(message[key], clean) for key in _SAID if key in message}
    sent = message | said | {"tool_calls": calls}
    stored = {
        key: value
        for key, value in sent.items()
        if key in ("role", "tool_calls", *_SAID) or cleaned(value, clean) == value
    }
    given = [{"role": "tool", "tool_call_id": call.id, "content": text} for call, text in results]
    return Round([sent, *given], [stored, *given])


def after_rounds(items: Sequence[Json], rounds: Sequence[Json]) -> list[Json]:
    """The client's reply joins what every round said, and the rounds are sent themselves."""
    (item,) = items
    content = item.get("content")
    earlier = "".join(str(each.get("content") or "") for each in rounds if each.get("tool_calls"))
    if not (earlier and isinstance(content, str)):
        return [item]
    said = content if content.startswith(earlier) else masked(content)  # as the rounds are
    if not (said.startswith(earlier) and content.endswith(rest := said.removeprefix(earlier))):
        return [item]
    return [item | {"content": rest} if rest or item.get("tool_calls") else item]


def _cleaned_call(call: Json, clean: Cleaner) -> Json:
    arguments = cleaned_arguments(call["function"]["arguments"], clean)
    rebuilt: Json = cleaned(call | {"function": call["function"] | {"arguments": arguments}}, str)
    return rebuilt
