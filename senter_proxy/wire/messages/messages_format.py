"""Messages, as a `Format`."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from senter_proxy.policy.wiring.upstream import Upstream
from senter_proxy.turn import Json, Reply, Turn
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.contents import Contents
from senter_proxy.wire.messages import (
    messages_editing,
    messages_hiding,
    messages_reply,
    messages_request,
    thinking,
)
from senter_proxy.wire.rereading import ReadAll


class Messages(Format):
    name, path, items_key = "messages", "/messages", "messages"
    effort_key = ("output_config", "effort")
    last_events = ("message_stop",)
    caches_at_marks = takes_marks = True
    call_filter = messages_hiding.MessagesFilter
    key_variable = "ANTHROPIC_API_KEY"
    writer, retexter = messages_reply.Writer, messages_editing.MessagesRetexter

    def read(self, body: Json, read_all: ReadAll) -> Contents:
        return messages_request.read(body, read_all)

    def recount(self, event: Json, prompt_tokens: int) -> None:
        messages_reply.recount(event, prompt_tokens)

    def with_text(self, reply: Json, text: str, turn: Turn) -> Json:
        return messages_editing.with_text(reply, text)

    def _reply_in(self, body: bytes, streamed: bool) -> Reply:
        return messages_reply.read_reply(body, streamed)

    def as_tool(self, function: Json) -> Json:
        named = {key: function[key] for key in ("name", "description")}
        return named | {"input_schema": function["parameters"]}

    def after_rounds(self, items: Sequence[Json], rounds: Sequence[Json]) -> list[Json]:
        return [messages_hiding.after_rounds(item, rounds) for item in items]

    def signed_in(self, item: Any) -> list[str]:
        return thinking.signatures_in(item)

    def unsigned(self, item: Json, stale: Collection[str]) -> Json:
        is_stale = any(each in stale for each in self.signed_in(item))
        return thinking.without(item, stale) if is_stale else item

    def for_another_upstream(self, items: Sequence[Json]) -> list[Json]:
        return list(map(thinking.without_any, items))

    def stale_after_an_edit(self, turn: Turn) -> int:
        """Models that take a thinking budget bind nothing, and need an open loop's thinking."""
        setting, spoken = turn.body.get("thinking"), turn.spoken
        if not isinstance(setting, dict) or setting.get("type") != "enabled":
            return len(spoken)
        return next((i for i in reversed(range(len(spoken))) if spoken[i].role == "user"), 0)

    def has_open_reasoning(self, body: Json) -> bool:
        return thinking.is_in_open_loop(body["messages"])

    def dropping_stale(
        self, body: Json, headers: Mapping[str, str]
    ) -> tuple[Json, dict[str, str]] | None:
        return thinking.dropping_stale(body, headers)

    def upstream_in(self, upstream: Upstream) -> Upstream:
        """With a URL of its own, it inherits no key, model, window, format or prices."""
        own = upstream.messages.model_dump()
        if own["url"]:
            url = own["url"].removesuffix("/messages").removesuffix("/v1")
            own |= {"url": f"{url}/v1", "context_tokens": None, "kind": "plain"}
            own |= {"format": None, "prices": {}}
        else:
            own = {key: value for key, value in own.items() if value}
        return upstream.model_copy(update=own)

    def own_headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def swapped_key(self, key: str, given: Sequence[str]) -> dict[str, str]:
        swapped = super().swapped_key(key, given)
        return {name: swapped[name] for name in swapped if name in given} | {"x-api-key": key}
