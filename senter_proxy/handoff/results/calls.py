"""Each tool result with the call that it answers."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from senter_proxy.language.text import excerpt, well_formed
from senter_proxy.turn import Message, ToolCall, once_per_message
from senter_proxy.wire.coding import Unreadable, parse_object
from senter_proxy.wire.results import results_in

LONG = 800  # characters, from which a result is worth a stub
LONGEST_NOTICE = 500
# What clients return in place of a file that the model has already been shown.
_UNCHANGED = re.compile(
    r"file[ _]unchanged|\b(unchanged|not (been )?(changed|modified)) since\b", re.I
)
_NO_CALL = ToolCall("", "a tool", "")


class Answered(NamedTuple):
    name: str  # by which it is fetched
    at: int  # its message
    call: ToolCall
    text: str  # empty where it is not plain text

    @property
    def origin(self) -> str:
        return f"{self.call.name} {excerpt(self.call.arguments, 100)}".strip()

    @property
    def subjects(self) -> set[str]:
        """What its call names, such as a file."""
        try:
            given = parse_object(self.call.arguments).values()
        except Unreadable:
            return set()
        return {each for each in given if isinstance(each, str)}

    @property
    def says_unchanged(self) -> bool:
        return len(self.text) <= LONGEST_NOTICE and bool(_UNCHANGED.search(self.text))


def results_of(spoken: Sequence[Message], start: int = 0) -> Iterator[tuple[Answered, ...]]:
    """Those of each message that has any."""
    calls: tuple[ToolCall, ...] = ()
    answered = 0
    for at, message in enumerate(spoken):
        if message.role == "assistant":
            calls, answered = message.tool_calls, 0
        elif message.role == "tool" and message.items:
            own = _answered(message, at, calls, answered)
            answered += len(own)
            if at >= start:
                yield own


def arrived(spoken: Sequence[Message]) -> list[int]:
    """The messages with results that the model has yet to see."""
    reply = next((at for at in reversed(range(len(spoken))) if spoken[at].role == "assistant"), 0)
    return [at for at in range(reply, len(spoken)) if spoken[at].role == "tool"]


def named(spoken: Sequence[Message], name: str) -> str | None:
    return next((e.text for own in results_of(spoken) for e in own if e.name == name), None)


def meant_by(notice: Answered, earlier: Sequence[Answered]) -> list[Answered]:
    """What a "file unchanged" may point to, the likeliest last."""
    subjects = notice.subjects
    alike = [
        (len(subjects & each.subjects), each)
        for each in earlier
        if each.at < notice.at and each.call.name == notice.call.name and not each.says_unchanged
    ]
    most = max((shared for shared, _ in alike), default=0)
    closest = (
        each
        for shared, each in alike
        if shared == most and (shared or each.call.arguments == notice.call.arguments)
    )
    return sorted(closest, key=lambda each: each.call.arguments == notice.call.arguments)


@once_per_message
def _answered(
    message: Message, at: int, calls: tuple[ToolCall, ...], before: int
) -> tuple[Answered, ...]:
    """Ollama's calls have no ids, so they go by their order."""
    by_id, found = {call.id: call for call in calls if call.id}, []
    for number, (call_id, text) in enumerate(results_in(message.items[0])):
        call = by_id.get(call_id) or next(iter(calls[before + number :]), _NO_CALL)
        name = f"r{at}.{number}" if number else f"r{at}"
        found.append(Answered(name, at, call, well_formed(text or "")))
    return tuple(found)
