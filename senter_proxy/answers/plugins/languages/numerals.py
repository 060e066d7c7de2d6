"""Numbers as other languages write them, in plain digits with a decimal point."""

import re

from text_to_num import alpha2digit

_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
_D = "[一二两三四五六七八九]"
_NO_NUMBER = r"百分|一下|一加 ?\d"  # 一加12 is a telephone
_UNITS = {"十": 10, "百": 100, "千": 1000}
_BELOW_A_MYRIAD = re.compile(
    rf"(?:{_D}千)?(?:零?{_D}百)?(?:零?{_D}?十)?(?:(?<![百千]){_D}|零{_D})?"
)


def european(text: str, code: str, percent: str, grouped: str) -> str:
    """`percent` and `grouped` are patterns: for the word, and for 1.000 where it is a thousand."""
    if re.search("bill?i[oó]n", text):  # a thousand times the English one
        return ""
    text = re.sub(rf" ?\b(?:{percent})\b", "%", text)
    whole = rf"(?<![\d.,])[1-9]\d{{0,2}}(?:(?: \d{{3}})+|{grouped})(?!\d|\.\d)"
    text = re.sub(whole, lambda number: re.sub(r"\D", "", number[0]), text)
    return re.sub(r"(?<=\d),(?=\d)", ".", alpha2digit(text, code, threshold=0))


def chinese(text: str) -> str:
    """Clipped forms stay as they are: 一万二 is 12,000, but may be meant as 10,002."""
    text = re.sub(f"(?<=打){_D}(?={_D}折)", r"\g<0>.", text)  # 九五折 is 9.5 tenths
    text = re.sub(r"(?<![\d.])(\d+)万(?![\d零一二两三四五六七八九])", r"\g<1>0000", text)
    return re.sub(
        rf"(?<![\d万])(?<!星期|礼拜)(?<!周)(?:(?!{_NO_NUMBER})[零一二两三四五六七八九十百千万])++(?!\d)",
        lambda number: _chinese(number[0]) or number[0],
        text,
    )


def _chinese(numeral: str) -> str | None:
    if numeral == "零":
        return "0"
    myriads, has_myriads, rest = numeral.rpartition("万")
    if has_myriads and (not myriads or re.fullmatch(_D, rest)):
        return None
    if not all(map(_BELOW_A_MYRIAD.fullmatch, (myriads, rest))):
        return None
    return str(_sum_of(myriads) * 10_000 + _sum_of(rest))


def _sum_of(numeral: str) -> int:
    terms = re.findall(rf"(?=[^零])({_D}?)([十百千]?)", numeral)
    return sum(_DIGITS.get(digit, 1) * _UNITS.get(unit, 1) for digit, unit in terms)
