"""Ollama's requests, read and written."""

from collections.abc import Iterator

from senter_proxy.turn import Json
from senter_proxy.wire.translation.ollama.reading import as_chat
from senter_proxy.wire.translation.ollama.writing import from_chat
from senter_proxy.wire.translation.requests.chat import ChatDialect
from senter_proxy.wire.translation.requests.dialect import Request


class OllamaDialect(ChatDialect):
    name = "ollama"

    def read(self, body: Json) -> Request:
        request = super().read(as_chat(body, self._left_out))
        request.shows_reasoning = bool(body.get("think"))
        return request

    def write(self, request: Request) -> Json:
        return from_chat(super().write(request), self._left_out)

    def _messages_in(self, body: Json) -> Iterator[Json]:
        for message in body["messages"]:
            thought = message.get("thinking")
            [read] = super()._messages_in({"messages": [message | {"thinking": None}]})
            reasoning = [{"type": "reasoning", "reasoning": thought}] if thought else []
            yield read | {"content": reasoning + read["content"]}
