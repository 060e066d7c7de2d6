"""Anthropic's cache: https://platform.claude.com/docs/en/build-with-claude/prompt-caching.

The rules are from that page. The wordings of the refusals are recalled.
"""

from ..shared.answers import Refusal
from ..shared.caches import BreakpointCache

MAX_MARKS = 4
LOOKBACK = 20  # positions, of which the mark is the first
RUNS = ("tool_use", "tool_result", "call", "tool")  # a run of any of these is one position
UNMARKABLE = ("thinking", "reminder")  # not confirmed for a system message with `clear_at`


def new(minimum):
    return BreakpointCache(minimum, 300, 3600, long_renews=True)


def marks(prompt, body):
    """Whether the lifetime is an hour, by the index of each marked piece."""
    found = {n: _is_long(p.mark) for n, p in enumerate(prompt.pieces) if p.mark is not None}
    if body.get("cache_control"):
        long = _is_long(body["cache_control"])
        eligible = [n for n, piece in enumerate(prompt.pieces) if piece.kind not in UNMARKABLE]
        if eligible and found.setdefault(eligible[-1], long) != long:
            raise Refusal("cache_control: the top-level ttl differs from the last block's.")
    if len(found) > MAX_MARKS:
        limit = f"maximum of {MAX_MARKS} blocks with cache_control may be provided"
        if body.get("thread"):
            raise Refusal(
                f"thread: a {limit} when `thread` is set. Found {len(found)}.",
                details={
                    "error_code": "thread_unsupported_request",
                    "unsupported": ["cache_control"],
                },
            )
        raise Refusal(f"A {limit}. Found {len(found)}.")
    lifetimes = [found[index] for index in sorted(found)]
    if lifetimes != sorted(lifetimes, reverse=True):
        raise Refusal(
            "cache_control.ttl: a ttl='1h' cache_control block must not come after a ttl='5m' "
            "cache_control block. Note that blocks are processed in the following order: "
            "`tools`, `system`, `messages`."
        )
    return found


def _is_long(mark):
    if mark["type"] != "ephemeral" or mark.get("ttl", "5m") not in ("5m", "1h"):
        raise Refusal("cache_control: type should be 'ephemeral', and ttl '5m' or '1h'")
    return mark.get("ttl") == "1h"


def use(cache, prompt, marked, now):
    lookups = [piece for index in marked for piece in _looking_back(prompt.pieces, index)]
    return cache.use(lookups, [(prompt.pieces[n], long) for n, long in marked.items()], now)


def _looking_back(pieces, start):
    positions, after = 0, None
    for index in range(start, -1, -1):
        kind = pieces[index].kind
        positions += not (kind in RUNS and kind == after)
        if positions > LOOKBACK:
            return
        yield pieces[index]
        after = kind
