"""Chat completions, as a `Format`."""

from collections.abc import Collection, Sequence
from typing import Any

from senter_proxy.turn import Json, Reply, Turn
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.chat import chat_editing, chat_reply, chat_request
from senter_proxy.wire.chat.hidden_rounds import after_rounds
from senter_proxy.wire.chat.tool_filter import ToolFilter
from senter_proxy.wire.contents import Contents
from senter_proxy.wire.rereading import ReadAll

_SIGNED = ("reasoning_details", "thinking_blocks")
_REASONING = (*_SIGNED, "reasoning_content", "reasoning", "extra_content")  # the last is Gemini's


class Chat(Format):
    name, path, items_key = "chat", "/chat/completions", "messages"
    effort_key = ("reasoning_effort",)
    last_events = ("[DONE]",)
    call_filter = ToolFilter
    has_sessions = suits_local_llm = takes_marks = True
    writer, retexter = chat_reply.Writer, chat_editing.ChatRetexter

    def read(self, body: Json, read_all: ReadAll) -> Contents:
        return chat_request.read(body, read_all)

    def recount(self, event: Json, prompt_tokens: int) -> None:
        chat_reply.recount(event, prompt_tokens)

    def with_text(self, reply: Json, text: str, turn: Turn) -> Json:
        return chat_editing.with_text(reply, text)

    def after_rounds(self, items: Sequence[Json], rounds: Sequence[Json]) -> list[Json]:
        return after_rounds(items, rounds)

    def _reply_in(self, body: bytes, streamed: bool) -> Reply:
        return chat_reply.read_reply(body, streamed)

    def is_preamble(self, event: Json) -> bool:
        choice = chat_editing.first_choice(event)
        said = (value for key, value in chat_reply.delta_of(choice).items() if key != "role")
        return bool(choice) and not (any(said) or choice.get("finish_reason"))

    def with_reasoning_filled_in(self, body: Json) -> Json | None:
        return chat_request.with_reasoning_repaired(body)

    def signed_in(self, item: Any) -> list[str]:
        """OpenRouter and LiteLLM carry Claude's thinking blocks in fields of their own."""
        fields = map(item.get, _SIGNED) if isinstance(item, dict) else ()
        blocks = (
            b for each in fields if isinstance(each, list) for b in each if isinstance(b, dict)
        )
        signatures = (block.get("signature") or block.get("data") for block in blocks)
        return [each for each in signatures if isinstance(each, str)]

    def unsigned(self, item: Json, stale: Collection[str]) -> Json:
        if not any(each in stale for each in self.signed_in(item)):
            return item
        return {key: value for key, value in item.items() if key not in _SIGNED}

    def for_another_upstream(self, items: Sequence[Json]) -> list[Json]:
        return list(map(_without_reasoning, items))

    def with_reply_schema(self, body: Json, name: str, schema: Json) -> Json:
        named = {"name": name, "schema": schema, "strict": True}
        return body | {"response_format": {"type": "json_schema", "json_schema": named}}

    def for_local_llm(self, turn: Turn) -> Json:
        return turn.body


def _without_reasoning(item: Json) -> Json:
    kept = {key: value for key, value in item.items() if key not in _REASONING}
    if isinstance(parts := item.get("content"), list):  # Mistral reasons in these
        said = [part for part in parts if part.get("type") != "thinking"]
        kept["content"] = parts if said == parts else said or ""
    if calls := item.get("tool_calls"):
        kept["tool_calls"] = list(map(_without_reasoning, calls))
    return kept
