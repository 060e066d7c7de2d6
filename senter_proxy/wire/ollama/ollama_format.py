"""Ollama's /api/chat, as a `Format`."""

from collections.abc import Sequence

from senter_proxy.turn import Json, Reply, Turn
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.chat.hidden_rounds import after_rounds
from senter_proxy.wire.contents import Contents
from senter_proxy.wire.ollama import ollama_reply, ollama_request
from senter_proxy.wire.ollama.json_lines import JsonLines
from senter_proxy.wire.ollama.ollama_hiding import OllamaFilter
from senter_proxy.wire.rereading import ReadAll


class Ollama(Format):
    name, path, items_key = "ollama", "/api/chat", "messages"
    prefix = ""
    effort_key = ("think",)
    framing, last_events = JsonLines(), ("done",)
    usage_mark = ollama_reply.PROMPT.encode()
    key_variable = "OLLAMA_API_KEY"
    writer, retexter = ollama_reply.Writer, ollama_reply.OllamaRetexter
    call_filter = OllamaFilter

    def read(self, body: Json, read_all: ReadAll) -> Contents:
        return ollama_request.read(body, read_all)

    def is_streamed(self, body: Json) -> bool:
        return ollama_request.is_streamed(body)

    def unstreamed(self, body: Json) -> Json:
        return body | {"stream": False}

    def recount(self, event: Json, prompt_tokens: int) -> None:
        ollama_reply.recount(event, prompt_tokens)

    def with_text(self, reply: Json, text: str, turn: Turn) -> Json:
        return ollama_reply.with_text(reply, text)

    def after_rounds(self, items: Sequence[Json], rounds: Sequence[Json]) -> list[Json]:
        return after_rounds(items, rounds)

    def _reply_in(self, body: bytes, streamed: bool) -> Reply:
        return ollama_reply.read_reply(body, streamed)

    def error_body(self, message: str, code: str) -> Json:
        return {"error": message}

    def passed_error(self, error: Json) -> Json:
        """The other fields may hold the real reason, or the size of a window."""
        return {"error": error["message"], "detail": error}

    def is_last(self, event: Json) -> bool:
        return bool(event.get("done"))

    def for_another_upstream(self, items: Sequence[Json]) -> list[Json]:
        return [{key: each for key, each in item.items() if key != "thinking"} for item in items]

    def is_preamble(self, event: Json) -> bool:
        said = (value for key, value in (event.get("message") or {}).items() if key != "role")
        return not (any(said) or event.get("done"))

    def with_reply_schema(self, body: Json, name: str, schema: Json) -> Json:
        return body | {"format": schema}

    def sampling_in(self, body: Json) -> Json:
        return body.get("options") or {}
