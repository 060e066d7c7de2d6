"""Learning a model's window: from a refusal that is about tokens, or from silent truncation."""

import re
from collections.abc import Callable

from senter_proxy.upstreams.profiles import Observed, Profile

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


def learn_overflow(
    profile: Profile, complaint: str, sent: int | None, reply: int, now: float
) -> None:
    """`sent` is the prompt in our tokens, or None if it holds what we cannot count, such as a file.

    `reply` is the room that was asked for beside it.
    """
    found = _STATED.search(complaint)
    stated = int(found[found.lastindex or 0]) if found else None
    counted = int((sent or 0) * profile.tokens_per_ours)
    if stated is not None:
        # Where it should just have fitted, the upstream counts more tokens than we do.
        is_miscounted = stated / 2 < counted <= stated - reply
        profile.learn_window(counted if is_miscounted else stated, now)
    elif sent is not None:
        refused = counted + reply if reply > counted else counted
        profile.learn_window(max(int(refused * SHRINK), profile.largest_read, SMALLEST_WINDOW), now)


def window_if_truncated(profile: Profile, seen: Observed, fewest: Callable[[], int]) -> int | None:
    """`fewest` gives the least that any tokenizer would make of the prompt."""
    sent, read = seen.sent, seen.prompt
    # Some servers report only what they had not cached, and some a constant.
    may_be_the_uncached = read < profile.largest_read // 2 or (
        seen.expected_hit and read <= 2 * (sent - seen.expected_hit)
    )
    if read < SMALLEST_WINDOW or may_be_the_uncached or read == profile.overstated:
        return None
    if read >= sent * SHRINK or read >= fewest():
        return None
    # Whole messages are dropped, so this is a lower bound. Windows are mostly powers of two.
    least = max(read, profile.largest_read)
    return max(least, min(1 << (least - 1).bit_length(), int(sent * SHRINK)))
