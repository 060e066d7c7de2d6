"""The calculator plugin. It answers only when the whole message reads one way as arithmetic."""

import re

from senter_proxy.answers.plugins.calculate.arithmetic import NotComputable, evaluate
from senter_proxy.answers.plugins.wording import AMBIGUOUS_NUMBER, DIGIT, in_digits, question
from senter_proxy.answers.plugins.wording import NUMBER as _N
from senter_proxy.plugin import Ask, Plugin, PluginSettings

_ASKING = re.compile(
    r"(?P<verb>what is |what are |what does |what do you get (?:if|when) you |what "
    r"|how much is |calculate |compute |work out )?(?:the (?:answer to|result of|value of) )?"
    r"(?P<sum>.+?)(?: is| equals?| make| ?=)?"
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
    rf"half of ({_N})": r"\1 / 2",
    rf"how many times (?:does|can|will) ({_N}) go into ({_N})": r"\2 / \1",
}
_TOTAL = re.compile(
    rf"(?:(?:the )?(?:sum|total) of|add(?: up)?) {_N}(?:(?:, |,? and | plus | \+ | to ){_N})+"
)
_DIVISIBLE = re.compile(r"is ([1-9]\d{0,30}) divisible by ([1-9]\d{0,30})")
_PERCENTAGE = re.compile(
    rf"(?:an? )?({_N}) ?(?:%|percent|per cent) (?:(off)(?: of)?|of|tip on) [$€£]?({_N})"
    r"(?: dollars| euros)?"
)
_WORDS = {
    r"\bplus\b": "+",
    r"\bminus\b|−": "-",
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
_TRAILING_SIGN = re.compile(r"[\d)] ?(?:!|\.\.|…)")
# 2^1/2, and "minus 10 plus 5", which may go on from the last result
_UNCLEAR_REACH = re.compile(
    rf"(?:\^|\*\*|power of) ?{_N}/|\d/{_N} ?(?:\^|\*\*|to the|squared|cubed)|^(?:minus|- )"
)
_OUR_ANSWER = re.compile(r"(?:[\d.,()+×÷^√∛!% -]|off?)+ [=≈] -?[\d.,]+")


class Calculator(Plugin[PluginSettings]):
    intent = "calculate"

    @classmethod
    def recognises(cls, words: str) -> bool:
        return answer(words) is not None

    async def read(self, ask: Ask) -> str | None:
        return answer(ask.words)


def answer(words: str) -> str | None:
    asked = _ASKING.fullmatch(question(words))
    if not asked or _TRAILING_SIGN.search(words) or _may_be_no_sum(asked["sum"], asked["verb"]):
        return None
    text = in_digits(asked["sum"])
    if not DIGIT.search(text) or _UNCLEAR_REACH.search(text):
        return None
    if divisible := _DIVISIBLE.fullmatch(text):
        times, left = divmod(int(divisible[1]), int(divisible[2]))
        division = f"{divisible[1]} ÷ {divisible[2]} = {times:,}"
        return f"No: {division}, remainder {left:,}." if left else f"Yes: {division}."
    if re.search("÷|divided by", text):
        text = re.sub(rf"{_N}/{_N}", r"(\g<0>)", text)
    if percentage := _PERCENTAGE.fullmatch(text):
        share, relation, base = percentage.groups("of")
        if relation == "off" and float(share) > 100:
            return None
        factor = share if relation == "of" else f"(100 - {share})"
        expression, restated = f"{factor} / 100 * {base}", f"{share}% {relation} {base}"
    else:
        expression = _as_expression(text)
        restated = _typeset(expression)
    if not _ONLY_ARITHMETIC.fullmatch(expression) or _AMBIGUOUS.search(expression):
        return None
    try:
        result, exact = evaluate(expression).shown()
    except NotComputable:
        return None
    # The sum is restated, so that the person sees how it was read.
    return f"{restated} {'=' if exact else '≈'} {result}"


def could_have_written(text: str) -> bool:
    return _OUR_ANSWER.fullmatch(text) is not None


def _may_be_no_sum(text: str, verb: str | None) -> bool:
    if _DATE_OR_CODE.search(text):
        return True
    if not verb and (ends := _RANGE.fullmatch(text)):
        return float(ends[1]) < float(ends[2])
    return verb not in ("calculate ", "compute ") and bool(_NAME_OR_SCORE.fullmatch(text))


def _as_expression(text: str) -> str:
    if _TOTAL.fullmatch(text) and (" to " not in text or re.fullmatch(r"add \S+ to \S+", text)):
        return " + ".join(re.findall(_N, text))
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
