"""Credentials that people paste into a chat, masked before anything is stored."""

from collections.abc import Callable, Iterable
from functools import cache

MASK = "[masked]"


def masked(text: str) -> str:
    # SQL functions end a text at NUL, which would misplace every passage after it.
    text = text.replace("\0", "\ufffd")
    raw = text.encode(errors="surrogatepass")
    pieces, copied = [], 0
    for start, end in sorted(span for find in finders() for span in find(raw)):
        if start >= copied:
            pieces += [raw[copied:start], MASK.encode()]
        copied = max(copied, end)
    return b"".join([*pieces, raw[copied:]]).decode(errors="surrogatepass") if pieces else text


@cache
def finders() -> tuple[Callable[[bytes], Iterable[tuple[int, int]]], ...]:
    """Imported at first use, since the libraries would add a tenth of a second to each start."""
    from senter_proxy.language.secret_forms import accounts, keys, labelled

    return keys.by_their_form, labelled.assigned, labelled.in_prose, accounts.ibans, accounts.cards
