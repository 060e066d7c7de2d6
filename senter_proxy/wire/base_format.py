"""What the rest of the proxy may ask of a wire format. The defaults say that it cannot."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from senter_proxy.policy.wiring.upstream import Upstream
from senter_proxy.turn import Inbound, Json, Reply, Turn
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable, error_body
from senter_proxy.wire.contents import Contents, well_typed
from senter_proxy.wire.credentials import CREDENTIAL_HEADERS, key_headers
from senter_proxy.wire.framing import Framing
from senter_proxy.wire.hiding import CallFilter
from senter_proxy.wire.rereading import ReadAll
from senter_proxy.wire.retexting import Retexter
from senter_proxy.wire.sse import ServerSentEvents
from senter_proxy.wire.writer import ReplyWriter


class Format(ABC):
    name: str
    prefix = "/v1"  # stands for the base URL; with none, the path lies beside that
    path: str
    items_key: str
    effort_key: Sequence[str]  # the way to its reasoning effort
    last_events: Sequence[str]  # those that end a stream
    writer: type[ReplyWriter]
    retexter: type[Retexter]
    framing: Framing = ServerSentEvents()
    usage_mark = b'_tokens"'  # in every reply or event that gives the prompt's size
    text_part = "text"
    caches_at_marks = False
    key_variable = "OPENAI_API_KEY"  # where its SDK looks for a key
    takes_marks = False  # its messages can carry `cache_control`
    call_filter: type[CallFilter]
    has_sessions = False  # Hermes Agent keeps a session for it
    suits_local_llm = False  # the local LLM reads it as it is, tools and attachments included

    @abstractmethod
    def read(self, body: Json, read_all: ReadAll) -> Contents: ...

    @abstractmethod
    def recount(self, event: Json, prompt_tokens: int) -> None:
        """Set the prompt's size in a reply or event."""

    @abstractmethod
    def with_text(self, reply: Json, text: str, turn: Turn) -> Json:
        """An upstream's plain reply, with other text and all else as it was."""

    @abstractmethod
    def after_rounds(self, items: Sequence[Json], rounds: Sequence[Json]) -> list[Json]:
        """The client's copy of a reply, less what the hidden rounds before it hold."""

    @abstractmethod
    def _reply_in(self, body: bytes, streamed: bool) -> Reply: ...

    def read_reply(self, body: bytes, streamed: bool) -> Reply:
        try:
            return well_typed(self._reply_in(body, streamed))
        except OTHER_SHAPE:
            raise Unreadable from None

    def is_streamed(self, body: Json) -> bool:
        return bool(body.get("stream"))

    def unstreamed(self, body: Json) -> Json:
        return {key: each for key, each in body.items() if key not in ("stream", "stream_options")}

    def has_ended(self, stream: bytes | bytearray) -> bool:
        return self.framing.ends_with(stream, self.last_events)

    def error_body(self, message: str, code: str) -> Json:
        return error_body(message, code)

    def passed_error(self, error: Json) -> Json:
        """One that an upstream gave in another format."""
        return {"type": "error", "error": error}

    def is_last(self, event: Json) -> bool:
        return event.get("type") in self.last_events

    def is_preamble(self, event: Json) -> bool:
        """An event that says nothing yet, so that a refusal may still follow it."""
        return False

    def items_of(self, body: Json) -> list[Json]:
        items: list[Json] = body[self.items_key]
        return items

    def continued_id(self, body: Json) -> str | None:
        """The reply whose history this request leaves out."""
        return None

    def is_stored(self, body: Json) -> bool:
        """Whether a later request may go on from this one's reply, by its id."""
        return False

    def has_room_for_our_reply(self, body: Json) -> bool:
        return True

    def may_hold_our_ids(self, inbound: Inbound) -> bool:
        return False

    def without_our_ids(self, body: Json) -> Json | None:
        """None if it has none."""
        return None

    def with_reasoning_filled_in(self, body: Json) -> Json | None:
        """For an upstream that wants reasoning on our own answers too. None if none lacks it."""
        return None

    def signatures_in(self, body: Json) -> list[str]:
        """Of reasoning that is bound to what was sent before it."""
        items = body.get(self.items_key)
        return (
            [each for item in items for each in self.signed_in(item)]
            if isinstance(items, list)
            else []
        )

    def without_signed(self, body: Json, stale: Collection[str]) -> Json:
        items = [self.unsigned(item, stale) for item in body[self.items_key]]
        return body | {self.items_key: items}

    def signed_in(self, item: Any) -> list[str]:
        return []

    def unsigned(self, item: Json, stale: Collection[str]) -> Json:
        return item

    def for_another_upstream(self, items: Sequence[Json]) -> list[Json]:
        """A reply without its reasoning, or anything else that only its author would accept."""
        return list(items)

    def stale_after_an_edit(self, turn: Turn) -> int:
        """How many spoken messages must lose their signed reasoning when the history changes."""
        return 0

    def has_open_reasoning(self, body: Json) -> bool:
        return False

    def dropping_stale(
        self, body: Json, headers: Mapping[str, str]
    ) -> tuple[Json, dict[str, str]] | None:
        """A body and headers that have the upstream drop stale reasoning, in place of refusing."""
        return None

    def as_tool(self, function: Json) -> Json:
        """Of its name, description and parameters."""
        return {"type": "function", "function": function}

    def paired_ids(self, body: Json) -> list[str]:
        """Of reasoning and other items that the upstream accepts only beside each other."""
        return []

    def with_reply_schema(self, body: Json, name: str, schema: Json) -> Json:
        return body

    def with_text_before(self, item: Json, text: str) -> Json:
        """A message of several parts, with `text` ahead of them."""
        return item | {"content": [{"type": self.text_part, "text": text}, *item["content"]]}

    def sampling_in(self, body: Json) -> Json:
        """The part of a request that holds its temperature."""
        return body

    def for_local_llm(self, turn: Turn) -> Json:
        """As a chat-completions request, of the text alone."""
        messages = [{"role": m.role, "content": m.text} for m in turn.messages if m.text]
        fields = {key: self.sampling_in(turn.body).get(key) for key in ("temperature", "top_p")}
        fields |= {"max_tokens": turn.max_tokens, "stop": list(turn.stops) or None}
        return {"messages": messages} | {k: each for k, each in fields.items() if each is not None}

    def upstream_in(self, upstream: Upstream) -> Upstream:
        """The policy's `upstream`, as it applies to this format."""
        return upstream

    def own_headers(self, key: str) -> dict[str, str]:
        """For a request that is the proxy's own."""
        return key_headers(key)

    def swapped_key(self, key: str, given: Sequence[str]) -> dict[str, str]:
        """Headers that put `key` in place of the caller's. `given`: its headers, in lower case."""
        present = {name: key for name in CREDENTIAL_HEADERS if name in given}
        return present | {"authorization": f"Bearer {key}"}
