"""Messages, as a `Format`."""

from collections.abc import Sequence

from senter_proxy.policy.schema import Upstream
from senter_proxy.turn import Json, Reply
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.contents import Contents
from senter_proxy.wire.messages import messages_reply, messages_request
from senter_proxy.wire.rereading import ReadAll


class Messages(Format):
    name, path, items_key = "messages", "/messages", "messages"
    effort_key = ("output_config", "effort")
    last_events = ("message_stop",)
    key_variable = "ANTHROPIC_API_KEY"
    writer = messages_reply.Writer

    def read(self, body: Json, read_all: ReadAll) -> Contents:
        return messages_request.read(body, read_all)

    def recount(self, event: Json, prompt_tokens: int) -> None:
        messages_reply.recount(event, prompt_tokens)

    def _reply_in(self, body: bytes, streamed: bool) -> Reply:
        return messages_reply.read_reply(body, streamed)

    def upstream_in(self, upstream: Upstream) -> Upstream:
        """With a URL of its own, it inherits no key, model or window."""
        own = upstream.messages.model_dump()
        if own["url"]:
            url = own["url"].removesuffix("/messages").removesuffix("/v1")
            own |= {"url": f"{url}/v1", "context_tokens": None, "kind": "plain"}
        else:
            own = {key: value for key, value in own.items() if value}
        return upstream.model_copy(update=own)

    def own_headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def swapped_key(self, key: str, given: Sequence[str]) -> dict[str, str]:
        swapped = super().swapped_key(key, given)
        return {name: swapped[name] for name in swapped if name in given} | {"x-api-key": key}
