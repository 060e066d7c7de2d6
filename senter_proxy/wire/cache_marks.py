"""A request's `cache_control` marks, and how many blocks its messages count as."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from senter_proxy.turn import Json, Message, Turn, once_per_message
from senter_proxy.wire.contents import parts_of

MOST_MARKS = 4
_MARK = "cache_control"
_MARKABLE = ("text", "tool_result", "tool_use", "image", "image_url", "document")


class RequestMarks(NamedTuple):
    """Those outside its messages."""

    tools: bool = False
    system: bool = False
    last: bool = False  # one at the top level stands for the last block
    are_long: bool = False  # its last mark asks for an hour


def request_marks(turn: Turn) -> RequestMarks:
    tools, system = list(_marks(turn.tools)), list(_marks(turn.body.get("system")))
    top = list(_marks([turn.body]))
    in_messages = next(filter(None, map(marks_in, reversed(turn.messages))), [])
    final = [*tools, *system, *in_messages, *top][-1:]
    are_long = any(mark.get("ttl") == "1h" for mark in final)
    return RequestMarks(bool(tools), bool(system), bool(top), are_long)


def count_marks(turn: Turn) -> int:
    outside = (*_marks(turn.tools), *_marks(turn.body.get("system")), *_marks([turn.body]))
    return len(outside) + sum(len(marks_in(message)) for message in turn.messages)


def marked(content: Any, is_long: bool) -> list[Json] | None:
    """With a mark on its last block. None if that can take none, as an empty text cannot."""
    *before, last = parts_of(content) or [{}]
    is_empty = last.get("type") == "text" and not last["text"].strip()
    if is_empty or last.get("type") not in _MARKABLE:
        return None
    mark = {"type": "ephemeral"} | ({"ttl": "1h"} if is_long else {})
    return [*before, last | {_MARK: last.get(_MARK) or mark}]


@once_per_message
def marks_in(message: Message) -> list[Json]:
    parts = [item.get("content") for item in message.items]
    blocks = (block for each in parts if isinstance(each, list) for block in each)
    in_results = (block.get("content") for block in blocks)
    return [mark for each in (message.items, *parts, *in_results) for mark in _marks(each)]


@once_per_message
def blocks_in(message: Message) -> int:
    """A run of tool calls, or of their results, counts once."""
    contents = [item.get("content") for item in message.items]
    kinds = [part.get("type") for each in contents if isinstance(each, list) for part in each]
    runs = (1 if str(kind).startswith("tool_") else len(list(run)) for kind, run in groupby(kinds))
    return max(1, sum(runs))


def _marks(parts: Any) -> Iterator[Json]:
    for part in parts if isinstance(parts, list | tuple) else ():
        if isinstance(part, dict) and isinstance(part.get(_MARK), dict):
            yield part[_MARK]
