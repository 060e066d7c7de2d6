"""Settings that a format has but that some of its models or servers refuse.

A client cannot avoid them, since it does not know which upstream it has, so they are given up.
"""

import re

from senter_proxy.turn import Json

# Each with what a refusal of it says. None changes what is being asked.
_DISPENSABLE = {
    "temperature": "temperature",
    "top_p": "top_p",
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


def conceded(body: Json, refusal: str) -> tuple[Json, list[str]] | None:
    """The request without what the refusal names, and those names. None if it names nothing."""
    names = [k for k, said in _DISPENSABLE.items() if k in body and re.search(said, refusal, re.I)]
    rest = {key: value for key, value in body.items() if key not in names}
    if "max_completion_tokens" in rest and "max_completion_tokens" in refusal:
        rest["max_tokens"] = rest.pop("max_completion_tokens")
    config = dict(rest.get("output_config") or {})
    if "effort" in config and ("thinking" in names or "effort" in refusal):
        del config["effort"], rest["output_config"]
        rest |= {"output_config": config} if config else {}
        names.append("output_config.effort")
    return (rest, names) if rest.keys() != body.keys() or names else None
