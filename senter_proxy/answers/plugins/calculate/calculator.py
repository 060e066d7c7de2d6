"""The calculator plugin. It answers only when the whole message reads one way as arithmetic."""

import re

from senter_proxy.answers.plugins.calculate import bills, percentages
from senter_proxy.answers.plugins.calculate.arithmetic import SHOWN_DIGITS, NotComputable, evaluate
from senter_proxy.answers.plugins.calculate.money import SIGN, Currency, with_signs
from senter_proxy.answers.plugins.languages.language import Language
from senter_proxy.answers.plugins.languages.translation import asked_in
from senter_proxy.answers.plugins.wording import AMBIGUOUS_NUMBER, has_a_number, with_fractions
from senter_proxy.answers.plugins.wording import NUMBER as _N
from senter_proxy.plugin import Ask, Plugin, PluginSettings

PERCENT_DIGITS = 4
LARGEST_PRICE = 10**12
_MAY_BE_A_SUM = re.compile(
    r"[%+*/×÷^√−]|[\d)] ?[x-] ?[\d(]|\b(?:plus|minus|times|divi|multipl|subtract|add|sum|total"
    r"|product|per ?cent|root|sqrt|square|cube|power|factorial|half|third|quarter|fifth|sixth"
    r"|eighth|tenth|double|twice|triple|average|mean|take away|to the \w+(?:st|nd|rd|th)"
    r"|split|share|bill|check|tab|each|per )"
)
_ASKING = re.compile(
    r"(?P<verb>what is |what are |what does |what do you get (?:if|when) you |what "
    r"|how much (?:is|are) |calculate |compute |work out |solve )?"
    r"(?:the (?:answer to|result of|value of) )?"
    r"(?P<sum>.+?)(?: is(?: what| how much)?| equals?(?: to| what)?| makes?| come to"
    r"|(?P<equals> ?=))?"
)
# Forms that stand alone. Inside a longer sum, it would be unclear how far their words reach.
_WHOLE_FORMS = {
    rf"subtract ({_N}) from ({_N})": r"\2 - \1",
    rf"(?:the product of|multiply) ({_N}) (?:and|by) ({_N})": r"\1 * \2",
    rf"divide ({_N}) by ({_N})": r"\1 / \2",
    rf"(?:the )?(?:square root(?: of)? |sqrt |√ ?)({_N})": r"sqrt(\1)",
    rf"(?:the )?cubed? root of ({_N})": r"cbrt(\1)",
    r"(\d+) factorial": r"factorial(\1)",
    r"(?:the )?factorial of (\d+)": r"factorial(\1)",
    rf"(\d+/\d+) of ({_N})": r"(\1) * \2",
    r"(\d+/\d+) of (\d+/\d+)": r"(\1) * (\2)",
    r"(\d+/\d+) (?:as an?|as|in|to) decimals?": r"\1",
    rf"(?:1 |a )?half of ({_N})": r"\1 / 2",
    rf"(?:double|twice) (?!\d$|11$)({_N})": r"2 * \1",  # "double 11" and "triple 7" are names
    rf"triple (?!\d$)({_N})": r"3 * \1",
    rf"(?:the )?square of ({_N})": r"\1 ** 2",
    rf"how many times (?:does|can|will) ({_N}) go into ({_N})": r"\2 / \1",
}
_TOTAL = re.compile(
    rf"(?:(?:the )?(?:sum|total) of|add(?: up)?) {_N}(?:(?:, |,? and | plus | \+ | to ){_N})+"
)
_DIVISIBLE = re.compile(r"is ([1-9]\d{0,30}) divisible by ([1-9]\d{0,30})")
_AVERAGE = re.compile(rf"(?:the )?(?:average|mean) of {_N}(?:(?:, |,? and ){_N})+")
_WORDS = {
    r"\bplus\b": "+",
    r"\bminus\b|\btake away\b|−": "-",
    r"\bnegative ": "-",
    r"\btimes\b|\bmultiplied by\b|×|(?<=[\d)]) ?x ?(?=[\d(])": "*",
    r"\bdivided by\b|÷": "/",
    r"\b(?:raised )?to the power(?: of)?\b|\^": "**",
    r"\b(?:raised )?to the (\d+)(?:st|nd|rd|th)(?: power)?\b": r"** \1",
    r" squared\b": "**2",
    r" cubed\b": "**3",
}
_ONLY_ARITHMETIC = re.compile(r"(?:[\d. ()+*/-]|(?:sqrt|cbrt|factorial)\()+")
_AMBIGUOUS = re.compile(
    AMBIGUOUS_NUMBER.pattern
    + r"|(?:^|[(*/+-]) ?- ?[\d.]+ ?\*\*|\*\* ?[\d.]+ ?\*\*"  # -2^2 and 2^3^2
    r"|[\d)] ?\("  # 6/2(1+2)
)
# 9/11, 4.5/5, 555-1234, 1920x1080, 8.5x11
_NAME_OR_SCORE = re.compile(rf"{_N}(?:[/-]{_N})+|{_N}(?:x{_N})+|\+?\d+(?: ?- ?\d+){{2,}}")
# 2026-12-25, 12/25/2026, 0x10
_DATE_OR_CODE = re.compile(r"^\d{4}(?: ?[/-] ?\d\d?){2}$|^(?:\d\d? ?[/-] ?){2}\d{4}$|\b0x")
_RANGE = re.compile(rf"({_N}) - ({_N})")  # 1990 - 1995
# "5!" may be only emphasis, and "0.333..." goes on.
_TRAILING_SIGN = re.compile(r"[\d)] ?(?:[!！]|\.\.|…)")
# "The average of 100,200 and 300" may be that of three numbers.
_MAY_BE_A_LIST = re.compile(r"\b(?:average|mean|sum|total|add)\b.*\b\d{3},(?!000)\d{3}")
# 2^1/2, "5 plus minus 2" for 5 ± 2, and "minus 10 plus 5", which may go on from the last result
_UNCLEAR_REACH = re.compile(
    rf"(?:\^|\*\*|power of) ?{_N}/|\d/{_N} ?(?:\^|\*\*|to the|squared|cubed)|^(?:minus|- )"
    r"|plus minus"
)
_OUR_ANSWER = re.compile(r"(?:[\d.,()+×÷^√∛!% -]|off?)+ [=≈] -?[\d.,]+%?")


class Calculator(Plugin[PluginSettings]):
    intent = "calculate"

    @classmethod
    def recognises(cls, words: str) -> bool:
        return answer(words) is not None

    async def read(self, ask: Ask) -> str | None:
        return answer(ask.words)


def answer(words: str) -> str | None:
    text, language = asked_in(words)
    if not has_a_number(text) or not _MAY_BE_A_SUM.search(text) or _TRAILING_SIGN.search(words):
        return None
    if _MAY_BE_A_LIST.search(text):
        return None
    text = re.sub(r"(?<=\d) ?(?:%|percent\b|per cent\b)", "%", with_signs(with_fractions(text)))
    text = re.sub(r"(?:(?<=% of )|(?<=[$€£])|(?<![\d.])(?=\d\dk))(\d\d?)k\b", r"\g<1>000", text)
    if bill := bills.answer(text, language):
        return bill
    if len(set(re.findall(SIGN, text))) > 1 or re.search(rf"{SIGN}(?![\d.]+(?: |$|[,+*/-]))", text):
        return None
    text = re.sub(
        rf"\ban? ({SIGN}{_N})(?: [a-z]+)?(?= (?:with|at|after) )", r"\1", text
    )  # an $80 coat
    is_money, asked = re.search(SIGN, text), _ASKING.fullmatch(re.sub(SIGN, "", text))
    if not asked or _may_be_no_sum(asked["sum"], asked["verb"] or asked["equals"]):
        return None
    # "$10-20" is a range of prices, and "$1 + 2" a shell's argument.
    if is_money and re.search(r"\d-\d|^\$\d [-+*/]", text):
        return None
    return _worked_out(asked["sum"], language, is_money[0] if is_money else "")


def _worked_out(text: str, language: Language, sign: str) -> str | None:
    if _UNCLEAR_REACH.search(text):
        return None
    if divisible := _DIVISIBLE.fullmatch(text):
        times, left = divmod(int(divisible[1]), int(divisible[2]))
        division = f"{divisible[1]} ÷ {divisible[2]} = {times:,}"
        return f"No: {division}, remainder {left:,}." if left else f"Yes: {division}."
    if re.search("÷|divided by| / ", text):
        text = re.sub(rf"{_N}/{_N}", r"(\g<0>)", text)
    if percentage := percentages.as_sum(text, language):
        expression, restated, unit = percentage
    else:
        expression = _as_expression(text)
        restated, unit = _typeset(expression), ""
    if not _ONLY_ARITHMETIC.fullmatch(expression) or _AMBIGUOUS.search(expression):
        return None
    try:
        number = evaluate(expression)
        result, exact = number.shown(PERCENT_DIGITS if unit else SHOWN_DIGITS)
    except NotComputable:
        return None
    # The sum is restated, so that the person sees how it was read.
    worked_out = language.figures(f"{restated} {'=' if exact else '≈'} {result}{unit}")
    is_a_price = sign and percentage and not unit and number.value < LARGEST_PRICE
    if is_a_price and (number.value * 100).denominator != 1:
        return f"{worked_out} {Currency(sign, language).equals(number.as_decimal())}"
    return worked_out


def could_have_written(text: str) -> bool:
    return _OUR_ANSWER.fullmatch(text) is not None


def _may_be_no_sum(text: str, verb: str | None) -> bool:
    if _DATE_OR_CODE.search(text):
        return True
    if not verb and (ends := _RANGE.fullmatch(text)):
        return float(ends[1]) < float(ends[2])
    if verb in ("calculate ", "compute ") or not _NAME_OR_SCORE.fullmatch(text):
        return False
    pair = re.fullmatch(r"(\d+)([/x-])(\d+)", text)
    return not (verb and pair) or _is_a_known_pair(int(pair[1]), pair[2], int(pair[3]))


def _is_a_known_pair(first: int, sign: str, second: int) -> bool:
    """Even after "what is", these name something."""
    if sign == "x":  # 2x4, 24x7, 640x480
        return min(first, second) < 6 or min(first, second) >= 200 or (first, second) == (24, 7)
    is_a_date_or_score = first <= max(31, second) or 1900 <= first <= 2100
    is_a_blood_pressure = sign == "/" and 80 <= first <= 250 and 40 <= second <= 140
    is_a_number_to_call = sign == "-" and second >= 1000
    return is_a_date_or_score or first + second == 100 or is_a_blood_pressure or is_a_number_to_call


def _as_expression(text: str) -> str:
    if _TOTAL.fullmatch(text) and (" to " not in text or re.fullmatch(r"add \S+ to \S+", text)):
        return " + ".join(re.findall(_N, text))
    if _AVERAGE.fullmatch(text):
        terms = re.findall(_N, text)
        return f"({' + '.join(terms)}) / {len(terms)}"
    for form, expression in _WHOLE_FORMS.items():
        if match := re.fullmatch(form, text):
            return match.expand(expression)
    for wording, sign in _WORDS.items():
        text = re.sub(wording, sign, text)
    return text.strip()


def _typeset(expression: str) -> str:
    """With proper signs, since Markdown reads a pair of asterisks as emphasis."""
    text = expression.replace(" ", "").replace("**", "^").replace("sqrt", "√")
    text = re.sub(r"(?<=[\d)])([-+*/])", r" \1 ", text).replace("*", "×").replace("/", "÷")
    text = re.sub(r"factorial\((\d+)\)", r"\1!", text.replace("cbrt", "∛"))
    return re.sub(r"([√∛])\(([\d.]+)\)", r"\1\2", text)
