"""Numbers of bank accounts and payment cards, told from other numbers by their check digits."""

from collections.abc import Iterator

import re2
from stdnum import iban, luhn

_IBAN = re2.compile(rb"\b[A-Za-z]{2}\d\d(?:\w{11,30}|(?: \w{4}){2,7}(?: \w{1,3})?)\b")
_CARD = re2.compile(
    rb"(?:^|[^\w.-])([3-6]\d{3}(?:\d{11,12}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{5}))\b"
)
SHORTEST_IBAN = 15


def ibans(raw: bytes) -> Iterator[tuple[int, int]]:
    at = 0
    while found := _IBAN.search(raw, at):
        number = found[0].decode()
        # Short words after it look like more of its groups.
        while len(number) >= SHORTEST_IBAN and not iban.is_valid(number, check_country=False):
            number = number.rpartition(" ")[0]
        is_valid = len(number) >= SHORTEST_IBAN
        at = found.start() + len(number) if is_valid else found.end()
        if is_valid:
            yield found.start(), at


def cards(raw: bytes) -> Iterator[tuple[int, int]]:
    for found in _CARD.finditer(raw):
        if luhn.is_valid(found[1].translate(None, b" -").decode()):
            yield found.span(1)
