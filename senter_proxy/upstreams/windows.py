"""Learning a model's window: from a refusal that is about tokens, or from silent truncation."""

import re
from collections.abc import Callable

from senter_proxy.upstreams.profiles import Profile

# These are protocol wordings, and tests/support/providers cites each. A limit on bytes or on
# max_tokens matches none of them.
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|prompt is too long|input is too long"
    r"|maximum (?:context|prompt) length|input token count|input tokens exceed"
    r"|exceeds? (?:the |this )?(?:model'?s |available |maximum )*"
    r"context (?:length|size|window|limit)"
    r"|longer than the (?:model's context|maximum model) length",
    re.I,
)
_STATED = re.compile(
    r"maximum (?:context|prompt|model) length (?:is|of) (\d{3,})|(\d{3,}) maximum context length"
    r"|tokens > (\d{3,})|limit of (\d{3,}) tokens|tokens allowed \((\d{3,})\)"
    r'|"n_ctx": ?(\d{3,})|context limit: [\d +]+> (\d{3,})'
)
SHRINK = 0.75  # of a refused prompt, where the refusal names no limit
SMALLEST_WINDOW = 256  # tokens


def is_overflow(complaint: str) -> bool:
    return bool(_OVERFLOW.search(complaint))


def learn_overflow(profile: Profile, complaint: str, sent: int, reply: int, now: float) -> None:
    """`sent` is the prompt in our tokens, and `reply` the room that was asked for beside it."""
    found = _STATED.search(complaint)
    stated = int(found[found.lastindex or 0]) if found else None
    counted = sent * profile.tokens_per_ours
    if stated is None:
        profile.learn_window(max(int(counted * SHRINK), SMALLEST_WINDOW), now)
    elif counted + reply <= stated:  # it should have fitted, so the upstream counts more than we do
        profile.learn_window(max(int(counted), SMALLEST_WINDOW), now)
    else:
        profile.learn_window(stated, now)


def window_if_truncated(
    profile: Profile, sent: int, read: int, fewest: Callable[[], int]
) -> int | None:
    """`read` is the reported prompt; `fewest`, the least that any tokenizer would make of it."""
    # A server that reports only what it had not cached would seem to cut every prompt.
    is_plausible = read >= max(SMALLEST_WINDOW, profile.largest_read // 2)
    if not is_plausible or read >= sent * SHRINK or read >= fewest():
        return None
    # Whole messages are dropped, so this is a lower bound. Windows are mostly powers of two.
    least = max(read, profile.largest_read)
    return max(least, min(1 << (least - 1).bit_length(), int(sent * SHRINK)))
