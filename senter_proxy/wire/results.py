"""The tool results in a message, in whichever format it came."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from senter_proxy.turn import Json
from senter_proxy.wire.contents import only_text, with_only_text


class Result(NamedTuple):
    call_id: str
    text: str | None  # None where it is more than one text, such as a picture


def results_in(item: Json) -> list[Result]:
    holders = [block for block in _blocks(item) if _is_result(block)] or [item]
    return [Result(_call_id(each), _text_of(each)) for each in holders]


def with_results(item: Json, texts: Sequence[str | None]) -> Json:
    """One for each of `results_in`. None leaves that result as it is."""
    if not any(map(_is_result, _blocks(item))):
        return _with_text(item, texts[0])
    new = iter(texts)
    blocks = [_with_text(each, next(new)) if _is_result(each) else each for each in _blocks(item)]
    return item | {"content": blocks}


def _blocks(item: Json) -> list[Any]:
    return content if isinstance(content := item.get("content"), list) else []


def _is_result(block: Json) -> bool:
    return block.get("type") == "tool_result"


def _call_id(holder: Json) -> str:
    named = map(holder.get, ("tool_use_id", "tool_call_id", "call_id"))
    return str(next(filter(None, named), ""))


def _key(holder: Json) -> str:
    return "output" if "output" in holder else "content"


def _text_of(holder: Json) -> str | None:
    content = holder.get(_key(holder))
    is_parts = isinstance(content, list) and all("type" in part for part in content)
    if holder.get("images") or not (is_parts or isinstance(content, str)):
        return None
    return only_text({"content": content})


def _with_text(holder: Json, text: str | None) -> Json:
    if text is None:
        return holder
    key = _key(holder)
    return holder | {key: with_only_text({"content": holder[key]}, text)["content"]}
