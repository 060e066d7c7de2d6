"""Everyday questions about percentages, as sums."""

import re
from typing import NamedTuple

from senter_proxy.answers.plugins.languages.language import Language
from senter_proxy.answers.plugins.wording import NUMBER

_P, _A, _B = (rf"(?P<{name}>{NUMBER})" for name in ("percent", "a", "b"))
_PERCENT = r"(?:percent(?:age)?|%)"
_TAX = r"(?:vat|gst|(?:sales )?tax|markup)"
# A sum, how it is restated, and the sign after its result.
_OF = ("{percent} / 100 * {a}", "", "")
_OFF = ("(100 - {percent}) / 100 * {a}", "{percent}% off {a}", "")
_LESS = ("(100 - {percent}) / 100 * {a}", "{a} - {percent}%", "")
_MORE = ("(100 + {percent}) / 100 * {a}", "{a} + {percent}%", "")
_SHARE = ("{a} / {b} * 100", "{a} ÷ {b}", "%")
_FORMS = {
    rf"(?:an? )?{_P}% (?:of|{_TAX} on) {_A}": _OF,
    rf"{_A} is {_P}% of what(?: number)?": ("{a} * 100 / {percent}", "{a} ÷ {percent}%", ""),
    rf"(?:take |an? )?{_P}% (?:off(?: of| on| from)?|discount (?:on|off|from)) {_A}": _OFF,
    rf"{_A} (?:with|at|after) (?:an? )?{_P}% (?:off|discount)": _OFF,
    rf"{_A}, {_P}% off": _OFF,
    rf"(?:decrease|reduce) {_A} by {_P}%": _LESS,
    rf"{_A} (?:minus|less|(?:decreased|reduced) by) {_P}%": _LESS,
    rf"(?:increase|raise) {_A} by {_P}%": _MORE,
    rf"{_A} (?:plus|increased by) {_P}%": _MORE,
    rf"{_A} (?:plus|\+) {_P}% {_TAX}": _MORE,
    rf"add {_P}%(?: {_TAX})? (?:to|on|onto) {_A}": _MORE,
    rf"{_PERCENT} of {_B} is {_A}": _SHARE,
    rf"{_PERCENT} is {_A} (?:out )?of {_B}": _SHARE,
    rf"{_A} is (?:what|how many) {_PERCENT} of {_B}": _SHARE,
    rf"{_A}(?: out of | of | ?/ ?){_B} (?:as an?|as|in|to|is what) {_PERCENT}": _SHARE,
    rf"{_A} as a {_PERCENT} of {_B}": _SHARE,
    rf"(?:the )?{_PERCENT} (?:change|increase|decrease|drop) from {_A} to {_B}": (
        "({b} - {a}) / {a} * 100",
        "The change from {a} to {b}",
        "%",
    ),
}


class Sum(NamedTuple):
    expression: str
    restated: str
    unit: str = ""


def as_sum(text: str, language: Language) -> Sum | None:
    for form, (expression, restated, unit) in _FORMS.items():
        if asked := re.fullmatch(form, text):
            numbers = asked.groupdict()
            if expression.startswith("(100 -") and float(numbers["percent"]) > 100:
                return None
            wording = restated or language.phrases.percent_of
            return Sum(
                expression.format(**numbers), wording.format(base=numbers["a"], **numbers), unit
            )
    return None
