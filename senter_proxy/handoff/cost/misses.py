"""Naming a cache miss: tokens that a conversation had sent before, and paid for in full again."""

from enum import StrEnum

from pydantic import BaseModel

from senter_proxy.handoff.cost.outlines import Outline
from senter_proxy.handoff.cost.prompt_cache import Prompt
from senter_proxy.handoff.cost.sending import Sending

# Tokens. Providers round their hits down, so a shortfall with no cause has to be larger to count.
LEAST, LEAST_UNEXPLAINED = 256, 1024


class Cause(StrEnum):
    PAUSE = "pause"
    INSTRUCTIONS = "instructions"
    TOOLS = "tools"
    MARK = "mark"
    MODEL = "model"
    HISTORY = "history"
    UPSTREAM = "upstream"
    PROXY = "proxy"
    UNEXPLAINED = "unexplained"


class Miss(BaseModel):
    cause: str  # a `Cause`; a later release's log may hold another
    tokens: int
    cost: float  # over a hit


def miss_in(sending: Sending, now: Outline, before: Outline, new_messages: int) -> Miss | None:
    use, price = sending.use, sending.price
    if sending.target.is_hermes_agent or (sending.is_silent and not now.has_hit):
        return None  # its usage is of all its inner calls; or it may have no cache at all
    is_comparable = before.is_reported == now.is_reported
    if is_comparable and before.tokens - use.cached < LEAST:
        return None
    goes_on = _holds(sending.prompt, before.sent)
    seen = _tokens_before(sending.prompt, new_messages)
    owed = round(seen * use.tokens / sending.prompt.tokens)
    if is_comparable:
        owed = min(before.tokens, use.tokens if goes_on else owed)
    missed = owed - use.cached
    if missed < LEAST or owed < sending.cache.rules.smallest:
        return None
    on_a_hit = price.of_prompt(use.tokens, owed, max(0, use.written - missed))
    cost = round(price.of_prompt(*use) - on_a_hit, 9)
    cause = _cause(sending, now, before, missed, goes_on)
    if cause is None and now.is_reported and missed >= LEAST_UNEXPLAINED:
        cause = Cause.UNEXPLAINED
    return Miss(cause=cause.value, tokens=missed, cost=cost) if cause and cost > 0 else None


def _cause(
    sending: Sending, now: Outline, before: Outline, missed: int, goes_on: bool
) -> Cause | None:
    """Of several, the first: it would have lost the cache without those that follow."""
    idle_s = now.time - before.time
    suspects = (
        (Cause.MARK, before.unmarked > missed / 2),
        (Cause.PAUSE, idle_s >= before.lifetime_s),
        (Cause.UPSTREAM, now.upstream != before.upstream),
        (Cause.MODEL, now.model != before.model),
        (Cause.TOOLS, now.tools != before.tools),
        (Cause.INSTRUCTIONS, now.instructions != before.instructions),
        (Cause.HISTORY, not _holds(sending.original, before.history)),
        (Cause.PROXY, not goes_on or now.is_gated != before.is_gated),
        (Cause.MARK, _is_out_of_reach(sending, before)),
        (Cause.PAUSE, idle_s >= before.assured_s),
    )
    return next((cause for cause, applies in suspects if applies), None)


def _is_out_of_reach(sending: Sending, before: Outline) -> bool:
    """A provider looks back only so far from a mark for what it holds."""
    cache, held = sending.cache, {before.sent: before.time}
    return bool(cache.rules.lookback) and not cache.use(sending.prompt, held, before.time).cached


def _holds(prompt: Prompt, prefix: str) -> bool:
    return any(digest == prefix for digest, _ in reversed(prompt.prefixes))


def _tokens_before(prompt: Prompt, last_messages: int) -> int:
    at = len(prompt.messages) - 1
    while at and last_messages > 0:
        message = prompt.messages[at]
        last_messages -= bool(message and message.is_spoken)
        at -= 1
    return prompt.prefixes[at][1]
