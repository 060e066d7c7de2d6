"""Unit conversion, in exact fractions. A unit that reads two ways is left to the upstream."""

import asyncio
import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

from senter_proxy.answers.plugins.calculate.arithmetic import NotComputable, Number
from senter_proxy.answers.plugins.convert.units import Unit, form_one_amount, names_a_unit, readings
from senter_proxy.answers.plugins.question import question
from senter_proxy.answers.plugins.wording import (
    AMBIGUOUS_NUMBER,
    DIGIT,
    NUMBER,
    with_fractions,
)
from senter_proxy.plugin import Ask, Plugin, PluginSettings

SHOWN_DIGITS = 6
_TEMPERATURES = ("degC", "degF", "kelvin")
_PAIRS = (("ft", "in"), ("st", "lb"), ("lb", "oz"), ("h", "min"), ("min", "s"))
_AMOUNT = rf"\d+ \d/[1-9]\d?|\d+/[1-9]\d?|-?{NUMBER}|\.\d+"
_GIVEN = rf"(?P<given>(?:{_AMOUNT}) ?\D.*?)"
_WANTED = r"(?P<wanted>[a-z°][a-z°²³/.^23 -]*?)"
_HOW_MANY = (
    rf"(?:how many|how much|(?:what (?:is )?)?(?:the )?(?:\w+ )?(?:amount|number) of) {_WANTED}"
)
_FORMS = [
    re.compile(form)
    for form in (
        r"(?:convert |change |what (?:is |are |would |does )?"
        r"|how (?:much|far|long|tall|high|heavy|hot|cold|warm|fast|big) (?:is|are) )?"
        rf"{_GIVEN}(?: is| be| converted| equals?)? "
        rf"(?:in(?! to | in )|to|into|as|->|→|=) {_WANTED}(?: is)?",
        rf"{_HOW_MANY} (?:(?:are |is )?(?:there )?in|(?:is |are )?(?:equivalent |equal )?to|is|are"
        rf"|makes?(?: up)?(?: in)?|equals?|per) {_GIVEN}",
        rf"(?:if i have )?{_GIVEN},? (?:is |are )?(?:equal to |equals )?{_HOW_MANY}(?: is that)?",
    )
]
_FACTOR = re.compile(
    r"(?:convert|(?:what is )?(?:the )?conversion (?:from|of|for|between)) "
    r"(?P<given>[a-z ]+?) (?:to|into|and) (?P<wanted>[a-z ]+)"
)
_MAY_CONVERT = re.compile(r"how m|conver|(?:number|amount) of|(?: in| into| to| as|[>→=]) ")
# The smaller unit often goes without saying: 5 foot 10, 11 stone 4.
_UNSAID = {
    r"\b(\d) ?(?:foot|feet|ft|') ?(\d|1[01])"
    r"(?= (?:in (?!to |in )|to |into |is )|$)": r"\1 ft \2 inches",
    r"\b(\d+) ?(?:stone|st) (\d|1[0-3])(?= (?:in|to|into|is) |$)": r"\1 st \2 lb",
    r"\b(?:1 )?(\d\d?)k(?= (?:in|to) miles$)": r"\1 km",
    r"^(how many miles (?:is|in)) (?:1 )?(\d\d?)k$": r"\1 \2 km",
}
_PART = re.compile(rf"({_AMOUNT}) ?(.+?)(?:,? (?:and )?(?=\d)|(?<=')(?=\d)|$)")
_TOLD_BY_CASE = re.compile(r"(?<![A-Za-z])(?:M[mgsLl]|N[mM]|[KMGT]ib)\b")  # mega, newton, bit
_READS_TWO_WAYS = re.compile(
    r"\b[4-7]\.(?:\d|1[01]) ?f(?:ee|oo)?t|\.(?:[1-5]0|15|45) ?h(?:ou)?r"  # 5'11" and 1:30?
    r"|^(?=.*(?<![a-z])nm\b).*(?:mile|\bmi\b|km|kilomet)"  # nautical miles?
    r"|^how many .*\b(?:in|per) 1 (?:degree|°|celsius|fahrenheit|kelvin|[cfk]$)"  # a difference?
)


@dataclass(frozen=True)
class _Request:
    given: list[tuple[str, str]]  # amounts with their units, as in 5 feet 10 inches
    wanted: list[str]  # one unit, or two as in feet and inches
    is_factor: bool = False  # no amount was given


class Convert(Plugin[PluginSettings]):
    intent = "convert"

    @classmethod
    def recognises(cls, words: str) -> bool:
        return _request(words) is not None

    async def start(self) -> None:
        await asyncio.to_thread(_registry)

    async def read(self, ask: Ask) -> str | None:
        if ask.has_tools and question(ask.words).startswith("change "):
            return None  # an agent is being told to edit something
        request = _request(ask.words)
        if request and request.is_factor and (ask.previous_reply or ask.has_tools):
            return None  # the amounts may be in the last reply, or in a file
        try:
            return _converted(request, ask.units) if request else None
        except NotComputable:
            return None


@cache
def _registry() -> Any:
    import pint  # a second to load

    units: Any = pint.UnitRegistry(non_int_type=Fraction)
    units.define("international_acre = 43560 * foot ** 2")  # pint's acre is the US survey's
    return units


def _request(words: str) -> _Request | None:
    text = question(words)
    if not _MAY_CONVERT.search(text) or not names_a_unit(text) or _TOLD_BY_CASE.search(words):
        return None
    if factor := _FACTOR.fullmatch(text):
        units = [readings(name, None) for name in factor.groups()]
        if all(units):
            is_a_scale = units[0][0].pint in _TEMPERATURES
            return None if is_a_scale else _Request([("1", factor[1])], [factor[2]], True)
    text = with_fractions(re.sub(r"(?<!and )\b(?:a )?half (?:of )?an? ", "0.5 ", text))
    text = re.sub(r"(?<=/\d) (?:of )?an? ", " ", text)
    text = re.sub(r"\b(in|is|make|makes|to|convert) an? (?=[a-z\d])", r"\1 1 ", text)
    text = re.sub(r"\b(?:minus|negative) (?=\d)|−", "-", text)
    for short, full in _UNSAID.items():
        text = re.sub(short, full, text)
    if not DIGIT.search(text) or AMBIGUOUS_NUMBER.search(text) or _READS_TWO_WAYS.search(text):
        return None
    for form in _FORMS:
        if (match := form.fullmatch(text)) and not _PART.sub("", match["given"]):
            request = _Request(_PART.findall(match["given"]), match["wanted"].split(" and ", 1))
            names = [*request.wanted, *(name for _, name in request.given)]
            if all(readings(name, None) for name in names):
                return request
    return None


def _converted(request: _Request, system: str | None) -> str:
    """Where a name has two readings, both must give the same figure, as for pints in a gallon."""
    names = [*(name for _, name in request.given), request.wanted[-1]]
    options = [readings(name, system) for name in names]
    if len(options) == 2 and any("oz" in each[0].label for each in options):
        options = _ounces_by_volume(options, system)
    amounts = [sum(map(Fraction, amount.split()), Fraction()) for amount, _ in request.given]
    ways = [[each[0] for each in options], [each[-1] for each in options]]
    results = {_value(amounts, units[:-1], units[-1]) for units in ways}
    *given, wanted = ways[0]
    if len(results) > 1 or given == [wanted] or not form_one_amount(given):
        raise NotComputable
    if len(request.wanted) == 2:
        result, exact = _in_two_units(results.pop(), readings(request.wanted[0], system)[0], wanted)
    else:
        figures, exact = Number(results.pop()).shown(SHOWN_DIGITS)
        result = wanted.counted(figures)
    parts = (unit.counted(amount) for (amount, _), unit in zip(request.given, given, strict=True))
    return f"{' '.join(parts)} {'=' if exact else '≈'} {result}"


def _in_two_units(amount: Fraction, large: Unit, small: Unit) -> tuple[str, bool]:
    if (large.label, small.label) not in _PAIRS:
        raise NotComputable
    rounded = round(amount, 1)
    whole, rest = divmod(rounded, _value([Fraction(1)], [large], small))
    return f"{large.counted(f'{whole:,}')} {small.counted(f'{float(rest):g}')}", rounded == amount


def _ounces_by_volume(options: list[list[Unit]], system: str | None) -> list[list[Unit]]:
    if not any(_registry()(each[0].pint).check("[volume]") for each in options):
        return options
    return [readings("fl oz", system) if each[0].label == "oz" else each for each in options]


def _value(amounts: list[Fraction], given: list[Unit], wanted: Unit) -> Fraction:
    units = _registry()
    try:
        if wanted.pint in _TEMPERATURES and len(given) == 1:
            warmth = units.Quantity(amounts[0], given[0].pint)
            if warmth.to("kelvin").magnitude < 0:
                raise NotComputable
            return Fraction(warmth.to(wanted.pint).magnitude)
        if min(amounts) < 0:
            raise NotComputable
        total = sum(amount * units(unit.pint) for amount, unit in zip(amounts, given, strict=True))
        return Fraction((total / units(wanted.pint)).to("dimensionless").magnitude)
    except TypeError:  # pint's errors for units of different kinds
        raise NotComputable from None
