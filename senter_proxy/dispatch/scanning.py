"""Whether anything in a request fits a private rule's pattern or examples."""

import asyncio
import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from senter_proxy.dispatch import examples
from senter_proxy.dispatch.conditions import Request
from senter_proxy.language.text import well_formed
from senter_proxy.models.roster import Models
from senter_proxy.policy.patterns import Pattern
from senter_proxy.policy.wiring.rules import DispatchRule
from senter_proxy.turn import Message, once_per_message
from senter_proxy.wire.formats import format_of
from senter_proxy.wire.large.aside import is_large
from senter_proxy.wire.large.piecewise import SLICE

_NOT_SAID = ("type", "role", "model")
_DATA = ("input", "arguments", "variables")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[ntrbf/])")
_ENCODED = re.compile(r"(data:[^,]{0,100},)?[\w+/=-]{100,}", re.ASCII)
_MORE_OF_IT = re.compile(r"[\w+/=-]*", re.ASCII)


async def is_found(pattern: Pattern, request: Request) -> bool:
    def search() -> bool:
        if request.turn is None:
            return pattern.found_in_any_length(_text_in(request.body))
        # The tools' descriptions are the client's own, and the same for every conversation.
        read = (format_of(request.inbound).items_key, "tools", "system", "instructions")
        rest = {key: value for key, value in request.turn.body.items() if key not in read}
        said = (_holds(message, pattern) for message in request.turn.messages)
        return any(said) or pattern.found_in_any_length(_text_in(rest))

    return await asyncio.to_thread(search) if is_large(request.inbound) else search()


def _holds(message: Message, pattern: Pattern) -> bool:
    verdicts = _verdicts(message)
    if pattern.source not in verdicts:
        text = _text_in(message.items or message.text)
        # Its words too, for a pattern that is anchored at their start.
        verdicts[pattern.source] = any(map(pattern.found_in_any_length, {text, message.words}))
    return verdicts[pattern.source]


async def has_resembled(rule: DispatchRule, request: Request, models: Models) -> bool:
    if models.encoder:
        await models.encoder.settled()
    if request.turn is None:
        return await examples.resemble(rule, examples.all_of(_text_in(request.body)), models)
    for message in reversed(request.turn.spoken):
        verdicts, key = _verdicts(message), (rule.examples, rule.similarity)
        if message.role == "user" and key not in verdicts:
            verdicts[key] = await examples.resemble(rule, examples.all_of(message.words), models)
        if verdicts.get(key):
            return True
    return False


@once_per_message
def _verdicts(_: Message) -> dict[object, bool]:
    return {}


def _text_in(value: Any) -> str:
    """Every string, so that parts of a kind that we do not know are read too."""
    text = "\n".join(_strings(value, is_data=False))
    if "\\" in text:  # JSON inside a tool's result; a Windows path is found as it stands
        text += "\n" + _ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"'), text)
    return unicodedata.normalize("NFC", well_formed(text))


def _is_encoded(text: str) -> bool:
    """In slices, since one match over a whole file would hold up every thread."""
    rest = (_MORE_OF_IT.fullmatch(text, at, at + SLICE) for at in range(SLICE, len(text), SLICE))
    return bool(_ENCODED.fullmatch(text, 0, SLICE)) and all(rest)


def _strings(value: Any, is_data: bool) -> Iterator[str]:
    """In a tool's arguments, a key is as much the person's as a value."""
    if isinstance(value, str):
        if not _is_encoded(value):
            yield value
    elif isinstance(value, dict):
        yield from value if is_data else ()
        for key, each in value.items():
            if is_data or key not in _NOT_SAID:
                yield from _strings(each, is_data or (key in _DATA and isinstance(each, dict)))
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _strings(each, is_data)
