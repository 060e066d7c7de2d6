"""What a format allows, but some of its models or servers refuse.

A client cannot avoid these, since it does not know which upstream it has. So a refusal that names
one is answered with a request that does without it. None changes what is being asked.
"""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from senter_proxy.turn import Json
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.chat.chat_request import with_reasoning_repaired
from senter_proxy.wire.messages import thinking

# Each with what a refusal of it says.
_DISPENSABLE = {
    "temperature": "temperature",
    "top_p": "top_p",
    "top_k": "top_k",
    "reasoning_effort": "reasoning.?effort|does not support thinking",
    "reasoning": r"reasoning\.(effort|summary)",
    "thinking": r"adaptive|thinking\.type",
    "think": "think",
    "include": "encrypted content is not supported",
    "cache_control": r"(?<![\w.])cache_control",
    "prompt_cache_key": "prompt_cache_key",
    "parallel_tool_calls": "parallel_tool_calls",
    "stream_options": "stream_options",
}
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_MOST_OUTPUT = re.compile(
    r"at most (\d+) completion tokens|max_tokens: \d+ > (\d+), which"
    r"|max_output_tokens'.{0,80}<= (\d+)|valid range of max_tokens is \[1, (\d+)\]"
)
_NO_SIGNATURE = "skip_thought_signature_validator"
_UNKNOWN = re.compile(r"extra_forbidden|unsupported|unknown|not permitted", re.I)


@dataclass(frozen=True)
class Concession:
    change: Callable[[Json], Json]
    left_out: str | None = None  # none where the same is said in another way
    headers: Mapping[str, str] = field(default_factory=dict)


def called_for(refusal: str, body: Json, upstream: Format) -> list[Concession]:
    return [each for each in _named_in(refusal, upstream) if each.change(body) != body]


def _named_in(refusal: str, upstream: Format) -> Iterator[Concession]:
    for name, said in _DISPENSABLE.items():
        if re.search(said, refusal, re.I):
            yield Concession(partial(_without, name), name)
    if re.search(f"effort|{_DISPENSABLE['thinking']}", refusal):
        yield Concession(_without_effort, "output_config.effort")
    if "max_completion_tokens" in refusal:
        yield Concession(_with_newer_limit)
    if most := _MOST_OUTPUT.search(refusal):
        yield Concession(partial(_within, int(most[most.lastindex or 0])), "max_tokens.above_limit")
    if "bound to a different conversation" in refusal:
        headers = {"anthropic-beta": thinking.BINDING_BETA}
        yield Concession(partial(_dropping_stale, upstream), "reasoning.stale", headers)
    if upstream.name == "chat":
        yield from _about_messages(refusal)


def _about_messages(refusal: str) -> Iterator[Concession]:
    if "reasoning_content" in refusal and _UNKNOWN.search(refusal):
        yield Concession(_without_reasoning, "reasoning")
    elif "reasoning_content" in refusal:  # DeepSeek wants it on every reply
        yield Concession(lambda body: with_reasoning_repaired(body) or body)
    if "missing a thought_signature" in refusal:
        yield Concession(_with_unchecked_calls)
    # These two are Mistral's.
    if "with a length of 9" in refusal:
        yield Concession(_with_short_ids)
    if "role 'user' after role 'tool'" in refusal:
        yield Concession(_with_replies_to_results)


def _without(name: str, fields: Json) -> Json:
    return {key: value for key, value in fields.items() if key != name}


def _without_effort(body: Json) -> Json:
    config = _without("effort", body.get("output_config", {}))
    return _without("output_config", body) | ({"output_config": config} if config else {})


def _with_newer_limit(body: Json) -> Json:
    return {"max_completion_tokens" if k == "max_tokens" else k: each for k, each in body.items()}


def _within(most: int, body: Json) -> Json:
    return body | {key: min(most, body[key]) for key in _LIMITS if key in body}


def _dropping_stale(upstream: Format, body: Json) -> Json:
    lenient = upstream.dropping_stale(body, {})
    return lenient[0] if lenient else body


def _without_reasoning(body: Json) -> Json:
    return body | {"messages": [_without("reasoning_content", each) for each in body["messages"]]}


def _with_unchecked_calls(body: Json) -> Json:
    """Gemini has a stand-in for the signature of a call that another model made."""
    unchecked = {"extra_content": {"google": {"thought_signature": _NO_SIGNATURE}}}

    def signed(message: Json) -> Json:
        calls = message.get("tool_calls")
        return message | {"tool_calls": [unchecked | calls[0], *calls[1:]]} if calls else message

    return body | {"messages": list(map(signed, body["messages"]))}


def _with_short_ids(body: Json) -> Json:
    def shortened(fields: Json, key: str) -> Json:
        if key not in fields or re.fullmatch("[a-zA-Z0-9]{9}", fields[key]):
            return fields
        return fields | {key: hashlib.sha256(fields[key].encode()).hexdigest()[:9]}

    messages = []
    for message in body["messages"]:
        calls = [shortened(call, "id") for call in message.get("tool_calls") or ()]
        messages.append(
            shortened(message, "tool_call_id") | ({"tool_calls": calls} if calls else {})
        )
    return body | {"messages": messages}


def _with_replies_to_results(body: Json) -> Json:
    messages: list[Json] = []
    for message in body["messages"]:
        if messages and (messages[-1]["role"], message["role"]) == ("tool", "user"):
            messages.append({"role": "assistant", "content": "…"})
        messages.append(message)
    return body | {"messages": messages}
