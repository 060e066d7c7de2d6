"""Amounts of money, as they are typed and as they are paid."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from senter_proxy.answers.plugins.languages.language import Language
from senter_proxy.answers.plugins.wording import NUMBER

SIGN = "[$€£¥₹元]"
_NAMES = {
    "$": "dollars?|bucks|usd",
    "€": "euros?|eur",
    "£": "quid|gbp",
    "¥": "yen",
    "₹": "rupees",
    "元": "yuan",
}
_CENTS = re.compile(r"(?<![\d.])(\d+) (dollars|euros) (?:and )?(\d\d?) cents\b")


def with_signs(text: str) -> str:
    """Each currency as its sign, before the number."""
    text = _CENTS.sub(lambda said: f"{said[1]}.{int(said[3]):02} {said[2]}", text)
    if re.search(r"\b(?:bill|tip|pay|vat|discount)\b", text):  # else they may be a weight
        text = re.sub(r"(?<=\d )pounds\b", "gbp", text)
    for sign, names in _NAMES.items():
        after = (
            rf"{re.escape(sign)}?(?<![\d.])({NUMBER}) ?(?:(?:{names})\b|{re.escape(sign)}(?!\d))"
        )
        text = re.sub(after, rf"{sign}\1", text)
    return text


@dataclass(frozen=True)
class Currency:
    sign: str  # empty if none was named
    language: Language

    @property
    def coin(self) -> Decimal:
        return Decimal(1 if self.sign == "¥" else "0.01")

    def rounded(self, amount: Decimal) -> Decimal:
        return amount.quantize(self.coin, ROUND_HALF_UP)

    def shown(self, amount: Decimal) -> str:
        figures = self.language.figures(f"{amount:,.2f}".removesuffix(".00"))
        return self.language.phrases.money.format(sign=self.sign, amount=figures).strip()

    def equals(self, amount: Decimal) -> str:
        rounded = self.rounded(amount)
        return f"{'=' if rounded == amount else '≈'} {self.shown(rounded)}"
