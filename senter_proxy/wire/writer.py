"""What every format's writer does."""

from abc import ABC, abstractmethod

from senter_proxy.turn import Json, Reply, Turn
from senter_proxy.wire.sse import ServerSentEvents


class ReplyWriter(ABC):
    """A reply of our own, in the client's form: `whole`, or the other four in turn."""

    stream_type = ServerSentEvents.content_type

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self.content_type = self.stream_type if turn.stream else "application/json"

    @abstractmethod
    def whole(self, reply: Reply) -> bytes: ...

    @abstractmethod
    def opening(self, prompt_tokens: int) -> bytes: ...

    @abstractmethod
    def delta(self, delta: Json) -> bytes:
        """`delta` is in the form of chat completions, which the local LLM speaks."""

    @abstractmethod
    def keep_alive(self) -> bytes: ...

    @abstractmethod
    def ending(self, reply: Reply) -> bytes: ...


def usage(
    prompt_tokens: int,
    completion_tokens: int,
    cached: int | None = None,
    written: int | None = None,
) -> Json:
    """Inside the proxy, usage has the names that chat completions gives it."""
    cache = {"cached_tokens": cached} | ({"cache_write_tokens": written} if written else {})
    details = {} if cached is None else {"prompt_tokens_details": cache}
    return {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": completion_tokens,
        "total_tokens": prompt_tokens + completion_tokens,
    } | details


def cache_use(used: Json) -> tuple[int | None, int]:
    """Tokens read from the cache, if the upstream says, and written to it."""
    details = used.get("prompt_tokens_details") or {}
    read = used.get("prompt_cache_hit_tokens", details.get("cached_tokens"))  # DeepSeek's name
    written = details.get("cache_write_tokens")
    return read if isinstance(read, int) else None, written if isinstance(written, int) else 0


def counts(reply: Reply) -> tuple[int, int, int]:
    """Prompt, output and cached tokens."""
    used = reply.usage or {}
    cached = (used.get("prompt_tokens_details") or {}).get("cached_tokens")
    return used.get("prompt_tokens") or 0, used.get("completion_tokens") or 0, cached or 0
