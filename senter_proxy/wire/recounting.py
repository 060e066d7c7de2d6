"""Giving a reply the prompt size that the client sent, in place of that of a shorter rewrite."""

import contextlib

from senter_proxy.wire.base_format import Format
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable, parse_object, serialise


class Recounter:
    def __init__(self, wire: Format, prompt_tokens: int, streamed: bool) -> None:
        self._wire, self._prompt_tokens, self._streamed = wire, prompt_tokens, streamed
        self._held = bytearray()

    def feed(self, chunk: bytes) -> bytes:
        """What can be sent now: a stream's whole lines, and nothing of a plain reply."""
        self._held += chunk
        if not self._streamed or b"\n" not in chunk:
            return b""
        lines, _, self._held = self._held.rpartition(b"\n")
        return b"".join(self._line(bytes(line)) + b"\n" for line in lines.split(b"\n"))

    def rest(self) -> bytes:
        held, self._held = bytes(self._held), bytearray()
        return self._line(held) if self._streamed else self._recounted(held)

    def _line(self, line: bytes) -> bytes:
        prefix = self._wire.framing.data_prefix
        data = line.removeprefix(prefix).rstrip(b"\r")
        return line.replace(data, self._recounted(data)) if line.startswith(prefix) else line

    def _recounted(self, data: bytes) -> bytes:
        if self._wire.usage_mark in data:
            with contextlib.suppress(Unreadable, *OTHER_SHAPE):
                value = parse_object(data)
                self._wire.recount(value, self._prompt_tokens)
                return b" " * data.startswith(b" ") + serialise(value)
        return data
