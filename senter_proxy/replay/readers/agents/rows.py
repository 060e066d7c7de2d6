"""An agent's session as a data set's row: `messages`, with `times` and `usage` beside them."""

from collections.abc import Iterator, Sequence

from senter_proxy.replay.readers.agents import blocks
from senter_proxy.replay.readers.agents.calls import Call
from senter_proxy.replay.readers.conversation import Conversation
from senter_proxy.replay.readers.requests import Billed
from senter_proxy.turn import Json

_INSTRUCTIONS = ("system", "developer")


def calls_in(conversation: Conversation, billed: Sequence[Billed | None]) -> Iterator[Call]:
    messages = conversation.messages
    fields: Json = {"model": _likely_model(messages)} | conversation.fields
    is_claude = "claude" in fields["model"]
    said = list(map(blocks.from_chat, messages)) if is_claude else messages
    if is_claude:
        given = (each["content"] for each in said if each["role"] in _INSTRUCTIONS)
        fields["system"] = [block for content in given for block in content]
        if "tools" in fields:
            fields["tools"] = list(map(blocks.tool_from_chat, fields["tools"]))
    for end, time in conversation.asked():
        if end == len(messages):  # nothing shows that this was ever sent
            return
        sent = said[:end]
        if is_claude:
            sent = blocks.joined(each for each in sent if each["role"] not in _INSTRUCTIONS)
        body, wire_format = fields | {"messages": sent}, "messages" if is_claude else "chat"
        yield Call(end, "", time, wire_format, body, messages[end], billed[end])


def _likely_model(messages: Sequence[Json]) -> str:
    """Anthropic's ids give it away, and its cache has rules of its own."""
    ids = (str(call.get("id")) for each in messages for call in each.get("tool_calls") or ())
    return "claude" if any(each.startswith("toolu_") for each in ids) else "default"
