"""Ollama's replies, plain and streamed: reading another's and writing our own."""

import time
from collections.abc import Iterable
from datetime import UTC, datetime

from senter_proxy.language.text import well_formed
from senter_proxy.turn import Json, Reply, ToolCall, Turn
from senter_proxy.wire.coding import Unreadable, parse_object, serialise
from senter_proxy.wire.ollama.json_lines import KEEP_ALIVE, JsonLines, line
from senter_proxy.wire.ollama.ollama_request import calls_in
from senter_proxy.wire.retexting import Retexter
from senter_proxy.wire.writer import ReplyWriter, cache_use, usage

PROMPT, OUTPUT = "prompt_eval_count", "eval_count"
# Ours. Without them, a translated reply's cached tokens would be priced as fresh ones.
CACHED, WRITTEN = "prompt_eval_cached_count", "prompt_eval_cache_write_count"


def read_reply(body: bytes, streamed: bool) -> Reply:
    lines = body.split(b"\n") if streamed else [body]
    return assembled(parse_object(each) for each in lines if each.strip() or not streamed)


def assembled(pieces: Iterable[Json]) -> Reply:
    text, thinking = [], []
    calls: list[ToolCall] = []
    last: Json = {}
    for last in pieces:
        if last.get("error"):
            raise Unreadable
        message = last.get("message") or {}
        text.append(message.get("content") or "")
        thinking.append(message.get("thinking") or "")
        calls += calls_in(message)
    return Reply(
        text=well_formed("".join(text)),
        finish_reason=finish_reason(last, bool(calls)),
        reasoning="".join(thinking),
        tool_calls=tuple(calls),
        usage=usage_in(last),
        model=last.get("model"),
    )


def finish_reason(piece: Json, has_calls: bool) -> str | None:
    """As chat completions names it."""
    if not piece.get("done"):
        return None
    if (reason := piece.get("done_reason")) in ("length", "content_filter"):
        return str(reason)
    return "tool_calls" if has_calls else "stop"


def usage_in(piece: Json) -> Json | None:
    """Ollama leaves out a count of zero."""
    if PROMPT not in piece and OUTPUT not in piece:
        return None
    return usage(piece.get(PROMPT, 0), piece.get(OUTPUT, 0), piece.get(CACHED), piece.get(WRITTEN))


def recount(piece: Json, prompt_tokens: int) -> None:
    if PROMPT in piece:
        piece[PROMPT] = prompt_tokens


def with_text(piece: Json, text: str) -> Json:
    return piece | {"message": piece["message"] | {"content": text}}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def loaded(body: Json) -> Json:
    """The reply to a request with no messages, where there is no model to load or unload."""
    unloads = body.get("keep_alive") in (0, "0", "0s", "0m", "0h")
    reason = {"done": True, "done_reason": "unload" if unloads else "load"}
    return Pieces(str(body.get("model") or "")).saying({}) | reason


class Pieces:
    """Those of one reply. It is timed, since apps divide by its durations to show a speed."""

    def __init__(self, model: str, began: float | None = None) -> None:
        self._model, self._began = model, began or time.time()
        self._first_word: float | None = None

    def saying(self, message: Json) -> Json:
        self._first_word = self._first_word or time.time()
        return self._piece(message) | {"done": False}

    def untimed(self) -> None:
        """The words came all at once, so all of the time counts as writing."""
        self._first_word = None

    def last(self, message: Json, finish: str | None, used: Json | None) -> Json:
        now, first_word = time.time(), self._first_word or self._began
        seconds = {
            "total_duration": now - self._began,
            "load_duration": 0,
            "prompt_eval_duration": first_word - self._began,
            "eval_duration": now - first_word,
        }
        reason = finish if finish in ("length", "content_filter") else "stop"
        return (
            self._piece(message)
            | {"done": True, "done_reason": reason}
            | {name: max(1, round(each * 1e9)) for name, each in seconds.items()}
            | (_counts(used) if used else {})
        )

    def _piece(self, message: Json) -> Json:
        given = {key: value for key, value in message.items() if value}
        return {
            "model": self._model,
            "created_at": timestamp(time.time()),
            "message": {"role": "assistant", "content": ""} | given,
        }


def _counts(used: Json) -> Json:
    cached, written = cache_use(used)
    counts = {PROMPT: used.get("prompt_tokens"), OUTPUT: used.get("completion_tokens")}
    counts |= {CACHED: cached, WRITTEN: written or None}
    return {name: count for name, count in counts.items() if count is not None}


class Writer(ReplyWriter):
    stream_type = JsonLines.content_type

    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._pieces = Pieces(turn.model, turn.inbound.received_at)

    def whole(self, reply: Reply) -> bytes:
        message = {"content": reply.text, "thinking": reply.reasoning}
        last = self._pieces.last(message, reply.finish_reason, reply.usage)
        if not self._turn.stream:
            return serialise(last)
        # Some apps take no text from the last line, where Ollama itself puts none.
        return line(self._pieces.saying(message)) + line(
            last | {"message": {"role": "assistant", "content": ""}}
        )

    def opening(self, prompt_tokens: int) -> bytes:
        return b""

    def delta(self, delta: Json) -> bytes:
        message = {"content": delta.get("content"), "thinking": delta.get("reasoning_content")}
        return line(self._pieces.saying(message))

    def keep_alive(self) -> bytes:
        return KEEP_ALIVE

    def ending(self, reply: Reply) -> bytes:
        return line(self._pieces.last({}, reply.finish_reason, reply.usage))


class OllamaRetexter(Retexter):
    def _parted(self, event: Json) -> tuple[str, Json | None]:
        message = event.get("message") or {}
        if not (text := message.get("content")):
            return "", event
        if event.get("done"):  # it must follow the text, even where it is the only line
            self._after.append(with_text(event, ""))
            return text, None
        has_more = any(value for key, value in message.items() if key not in ("role", "content"))
        return text, with_text(event, "") if has_more else None

    def _delta(self, like: Json, text: str) -> Json:
        envelope = {key: like[key] for key in ("model", "created_at") if key in like}
        return envelope | {"message": {"role": "assistant", "content": text}, "done": False}
