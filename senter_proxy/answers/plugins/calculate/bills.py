"""Tips, and a bill split so that the shares add up to it."""

import re
from decimal import Decimal

from senter_proxy.answers.plugins.calculate.money import SIGN, Currency
from senter_proxy.answers.plugins.languages.language import Language

MOST_PEOPLE = 100
_AMOUNT = r"\d{1,9}(?:\.\d\d?)?"
_BILL = (
    r"(?:(?:dinner|lunch|restaurant|bar|total) )?"
    r"(?:bill|check|cheque|tab|total|dinner|lunch|meal|rent)"
)
_PEOPLE = r"(?:people|persons|ppl|friends|guests|roommates|flatmates|of us)"
# The parts of such a message, by the letters that stand for them in the shapes below.
_PARTS = {
    "T": rf"(?:(?:with|plus|\+|add(?:ing)?) )?(?:an? )?(?:(?P<percent>\d\d?(?:\.\d\d?)?)%"
    rf"|(?P<tip>{SIGN}{_AMOUNT})) (?:tip|gratuity|service(?: charge)?)(?: on top| added)?"
    r"|(?:tip(?:ping)?|(?:with )?a tip of|at) (?P<rate>\d\d?(?:\.\d\d?)?)%",
    "P": rf"(?:(?:between|among(?:st)?|across|by|for|into|in|we are|we'?re|there are|there'?s) )?"
    rf"(?:the )?"
    rf"(?P<people>\d+)[ -](?:{_PEOPLE}|ways?)"
    r"|(?:between|among(?:st)?) (?P<among>\d+)",
    "N": r"(?:by|in|into) (?P<parts>\d+)",
    "A": rf"(?:(?:the|an?|our|my|it'?s|it is|it was) )?"
    rf"(?:{_BILL}(?:'s| of| is| was| came to| comes to| for|:)? )?"
    rf"(?P<bill>{SIGN}?{_AMOUNT})(?![ -](?:ways?|{_PEOPLE}))(?: {_BILL})?",
    "S": r"(?:(?:how do (?:i|we)|if (?:i|we)|let'?s) )?(?:split(?:ting)?|divided?|shared?)(?: up)?",
    "I": rf"it|that|the {_BILL}",
    "E": r"(?:(?:how much|what)(?: is it| is that| is| does| do| should| will)? )?"
    r"(?:(?:we )?each(?: person| of us)?|everyone|per (?:person|head))(?: (?:pays?|owes?))?",
    "Q": r"(?:(?:what|how much) is )?(?:the )?(?:total|tip)|how much (?:should|do) i tip",
    "O": r"on|for",
    "": r"(?:what|how much)(?: is)?|calculate|work out|evenly|equally|and|so|if|is$",
}
_PART = {letter: re.compile(rf"(?:{part})(?:[,.:;?]? |$)") for letter, part in _PARTS.items()}
_SPLIT = re.compile(r"E?(?:ST?AT?[PN]|T?AT?SI?[PN]|SIPT?A|SPA|AT?P|PAT?(?:SI?)?|TOASI?P)T?E?")
_IS_SHARED = re.compile(
    rf"\b(?:bill|check|tab)\b|(?:how much|what) .*\b(?:each|per)\b|{SIGN}[\d.]+ between"
)
_PRICE_EACH = re.compile(
    r"(?:(?<!between )(?<!by )(?<![\d.])[\d.]+"
    r"|\d (?:tip|gratuity|service(?: charge)?)(?: on top| added)?) (?:each|per )"
)
# In "it came to $118 with 18% tip" the tip may be in the sum, and "dinner for 4" counts guests.
_MAY_BE_NO_BILL = re.compile(
    rf"\b(?:total(?:'s| of| is|:)?|was|came to|comes to) {SIGN}?{_AMOUNT},? with (?:an? )?\S+ "
    r"(?:tip|gratuity|service)|\b(?:dinner|lunch|meal) for \d"
)
_TIP = re.compile(r"Q?(?:TOA|O?AT)Q?")


def answer(text: str, language: Language) -> str | None:
    shape, said = _parts(text)
    is_split = _SPLIT.fullmatch(shape)
    # "4 people, $20" may be a price each, and "$20 each" or "$5 tip each" is one.
    if is_split and (_PRICE_EACH.search(text) or not ("S" in shape or _IS_SHARED.search(text))):
        return None
    if not (is_split or _TIP.fullmatch(shape)) or shape.count("T") > 1:
        return None
    if _MAY_BE_NO_BILL.search(text):
        return None
    # "80 at 18%" may be a loan, and 007 is a code.
    if ("rate" in said and "tip" not in text) or re.search(r"\b0\d", re.sub(r"\.\d+", "", text)):
        return None
    # "Divide 10 by 3" is a sum, and wants more than two decimals.
    signs = set(re.findall(SIGN, text))
    if len(signs) > 1 or ("N" in shape and "split" not in text):
        return None
    currency = Currency("".join(signs), language)
    bill = Decimal(said["bill"].lstrip(currency.sign))
    if not bill or currency.rounded(bill) != bill:
        return None
    percent = said.get("percent") or said.get("rate")
    tip = bill * Decimal(percent) / 100 if percent else Decimal(said.get("tip", " 0")[1:])
    total = bill + currency.rounded(tip)
    if not is_split:
        of_bill = f"{percent}% of {currency.shown(bill)} {currency.equals(tip)}"
        return f"Tip: {of_bill}. Total: {currency.shown(total)}." if percent else None
    people = int(said.get("people") or said.get("among") or said["parts"])
    # Spoken, "eighty four fifty, three ways" comes out as "84 53 ways".
    if not 2 <= people <= (19 if re.search(rf"\d {people}\b", text) else MOST_PEOPLE):
        return None
    added = language.phrases.tip.format(currency.shown(total - bill))
    rate = language.figures(f" ({percent}%)") if percent else ""
    with_tip = f"{currency.shown(bill)} + {added}{rate} = {currency.shown(total)}. " if tip else ""
    return with_tip + _shares(total, people, currency)


def _parts(text: str) -> tuple[str, dict[str, str]]:
    """The letters of its parts in order, and their numbers. Nothing, if a word fits no part."""
    said: dict[str, str] = {}
    shape, position = "", 0
    while position < len(text):
        found = [(m, letter) for letter, part in _PART.items() if (m := part.match(text, position))]
        if not found:
            return "", {}
        longest, letter = max(found, key=lambda each: each[0].end())
        said |= {name: value for name, value in longest.groupdict().items() if value}
        shape, position = shape + letter, longest.end()
    return shape, said


def _shares(total: Decimal, people: int, currency: Currency) -> str:
    say = currency.language.phrases
    each = say.each.format(f"{currency.shown(total)} ÷ {people} {currency.equals(total / people)}")
    coins, more = divmod(int(total / currency.coin), people)
    if not more:
        return each
    larger, smaller = (currency.shown(share * currency.coin) for share in (coins + 1, coins))
    return f"{each} {say.uneven.format(f'{more} × {larger} + {people - more} × {smaller}')}"
