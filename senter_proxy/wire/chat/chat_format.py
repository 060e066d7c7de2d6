"""Chat completions, as a `Format`."""

from senter_proxy.turn import Json, Reply, Turn
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.chat import chat_reply, chat_request
from senter_proxy.wire.contents import Contents
from senter_proxy.wire.rereading import ReadAll


class Chat(Format):
    name, path, items_key = "chat", "/chat/completions", "messages"
    effort_key = ("reasoning_effort",)
    last_events = ("[DONE]",)
    serves_tools = has_sessions = suits_local_llm = True
    writer = chat_reply.Writer

    def read(self, body: Json, read_all: ReadAll) -> Contents:
        return chat_request.read(body, read_all)

    def recount(self, event: Json, prompt_tokens: int) -> None:
        chat_reply.recount(event, prompt_tokens)

    def _reply_in(self, body: bytes, streamed: bool) -> Reply:
        return chat_reply.read_reply(body, streamed)

    def with_reasoning_filled_in(self, body: Json) -> Json | None:
        return chat_request.with_reasoning_repaired(body)

    def with_reply_schema(self, body: Json, name: str, schema: Json) -> Json:
        named = {"name": name, "schema": schema, "strict": True}
        return body | {"response_format": {"type": "json_schema", "json_schema": named}}

    def for_local_llm(self, turn: Turn) -> Json:
        return turn.body
