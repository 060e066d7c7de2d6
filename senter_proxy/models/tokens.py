"""Token counts, estimated until tiktoken has its vocabulary."""

import hashlib
import inspect
import json
import re
import threading
from collections import deque
from itertools import takewhile

import structlog
import tiktoken

from senter_proxy.turn import Json, Message, Turn, once_per_message

log = structlog.get_logger()

PIECE = 2000  # tiktoken is quadratic on a long run of one character, and panics on a huge one
MAX_COUNTED = 200_000  # characters of one text; the rest is taken to be like them
CACHED_COUNTS = 50_000
PER_MESSAGE = 4
PER_ATTACHMENT = 800
# No token of these encodings joins a line's end to the indented text after it.
COUNTED_BY_LINE = ("cl100k", "o200k")
_BEFORE_AN_INDENT = re.compile(r"\n(?=  [!-~])")


class TokenCounter:
    def __init__(self, encoding: str | None = None) -> None:
        self.problem: str | None = None
        self._encoding: tiktoken.Encoding | None = None
        self._counts: dict[int, int] = {}  # by hash, so that the texts are not kept
        self._tool_lists: deque[tuple[tuple[Json, ...], tuple[str, int]]] = deque(maxlen=16)
        # A daemon, because tiktoken downloads with no timeout.
        self._loading = threading.Thread(target=self._load, args=[encoding], daemon=True)
        if encoding:
            self._loading.start()

    @property
    def ready(self) -> bool:
        return self._encoding is not None

    def wait(self, seconds: float) -> None:
        if self._loading.is_alive():
            self._loading.join(seconds)

    def count(self, text: str) -> int:
        if self._encoding is None:
            # High for prose, so that a budget holds.
            return -(-len(text.encode(errors="replace")) // 3)
        if (count := self._counts.get(hash(text))) is None:
            count = self._count_new(self._encoding, text)
        return count

    def of_message(self, message: Message) -> int:
        return _kept_count(message, self, self.ready)

    def _of_message(self, message: Message) -> int:
        if not (message.tool_calls or message.attachments):
            return PER_MESSAGE + self.count(message.text)
        calls = sum(self.count(call.name + call.arguments) for call in message.tool_calls)
        attached = sum(PER_ATTACHMENT for each in message.attachments if each.part)
        return PER_MESSAGE + self.count(message.text) + calls + attached

    def uncounted(self, turn: Turn) -> int:
        """About how many characters it has that the conversation's last request did not."""
        new = takewhile(lambda each: _KEPT not in each.derived, reversed(turn.messages))
        return sum(len(each.text) + PER_MESSAGE for each in new)

    def of_prompt(self, turn: Turn) -> int:
        return self.of_tools(turn.tools)[1] + sum(map(self.of_message, turn.messages))

    def of_tools(self, tools: tuple[Json, ...]) -> tuple[str, int]:
        """A digest and a count. An agent sends the same list each time, and comparing is quick."""
        for known, measured in tuple(self._tool_lists):
            if known == tools:
                return measured
        text = json.dumps(tools) if tools else ""
        measured = hashlib.sha256(text.encode()).hexdigest(), self.count(text)
        if self.ready:
            self._tool_lists.appendleft((tools, measured))
        return measured

    def _count_new(self, encoding: tiktoken.Encoding, text: str) -> int:
        """Handoffs share most of their lines, so each of those is counted once."""
        lines = []
        if len(text) <= PIECE and encoding.name.startswith(COUNTED_BY_LINE):
            *lines, last = _BEFORE_AN_INDENT.split(text)
        if lines:
            count = sum([self.count(f"{line}\n") for line in lines]) + self.count(last)
        else:
            sample = text[:MAX_COUNTED]
            pieces = (sample[start : start + PIECE] for start in range(0, len(sample), PIECE))
            count = sum(len(encoding.encode_ordinary(piece)) for piece in pieces)
            count = count * len(text) // max(1, len(sample))
        if len(self._counts) >= CACHED_COUNTS:
            self._counts = {}  # which, unlike evicting some, needs no lock against other threads
        self._counts[hash(text)] = count
        return count

    def _load(self, name: str) -> None:
        try:
            self._encoding = tiktoken.get_encoding(name)
            # A second copy of the vocabulary, of 24 MB, which counting does not read.
            vars(self._encoding).pop("_mergeable_ranks", None)
        except Exception as error:
            known = name in tiktoken.list_encoding_names()
            cause = f"could not be downloaded ({type(error).__name__})" if known else "is unknown"
            self.problem = f"tokens.encoding {name} {cause}"
            log.warning("token counts are estimates", cause=self.problem)


@once_per_message
def _kept_count(message: Message, counter: TokenCounter, _is_exact: bool) -> int:
    return counter._of_message(message)


_KEPT = inspect.unwrap(_kept_count)  # its key in `Message.derived`
