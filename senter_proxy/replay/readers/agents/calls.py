"""An agent's calls as its log shows them, and as requests with the tools and marks it sends."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from senter_proxy.replay.readers.agents.blocks import with_marks
from senter_proxy.replay.readers.requests import Billed, Request
from senter_proxy.turn import Json
from senter_proxy.wire.writer import usage

Lines = Sequence[tuple[str, Any]]  # each with its place in the file
UNKNOWN_LINE = "a line of an unknown shape"

# An agent's usual provider, by the start of the model's name. It is only to look prices up.
_PROVIDERS = {"claude-": "https://api.anthropic.com/v1", "gpt-": "https://api.openai.com/v1"}


@dataclass(frozen=True)
class Call:
    key: Hashable  # the same in each file that holds a copy of it
    stretch: str  # calls with the same one extend the same opening
    time: float
    format: str
    body: Json  # with no cache marks, which logs do not keep
    reply: Json  # in the form of chat completions
    billed: Billed | None
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Log:
    calls: list[Call] = field(default_factory=list)
    asides: dict[Hashable, Billed] = field(default_factory=dict)  # billed, with no request to show


def requests_for(calls: Sequence[Call], session: str, owner: str) -> Iterator[Request]:
    stretches = defaultdict(list)
    for call in calls:
        stretches[call.stretch].append(call)
    # An agent can be told not to cache, and then its provider reads and writes nothing.
    caches = any(not c.billed or c.billed.cached or c.billed.written != 0 for c in calls)
    for stretch, alike in stretches.items():
        tools, is_long = _tool_names(alike), False
        for call in alike:
            model, billed = str(call.body["model"]), call.billed
            body = call.body | {"model": model}
            if "tools" not in body:
                body = body | {"tools": [_bare_tool(name, call.format) for name in tools]}
            if billed and billed.written:
                is_long = billed.written_for_an_hour > 0
            yield Request(
                session,
                owner,
                call.time,
                with_marks(body, is_long) if caches and call.format == "messages" else body,
                call.reply,
                usage=_as_usage(billed) if billed else None,
                headers=call.headers,
                upstream=next(
                    (url for at, url in _PROVIDERS.items() if model.startswith(at)), None
                ),
                format=call.format,
                billed=billed,
                stretch=f"{session} {stretch}",
            )


def _as_usage(billed: Billed) -> Json:
    return usage(billed.prompt, billed.output, billed.cached, billed.written)


def _tool_names(calls: Sequence[Call]) -> list[str]:
    """An agent always offers some, and the proxy treats a request with none as a chat."""
    made = (each for call in calls for each in call.reply.get("tool_calls") or ())
    return sorted({each["function"]["name"] for each in made}) or ["shell"]


def _bare_tool(name: str, wire_format: str) -> Json:
    schema = {"type": "object"}
    if wire_format == "messages":
        return {"name": name, "input_schema": schema}
    function = {"name": name, "parameters": schema}
    return {"type": "function"} | (
        function if wire_format == "responses" else {"function": function}
    )
