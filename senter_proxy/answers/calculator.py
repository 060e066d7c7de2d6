"""The calculator plugin. It answers only when the whole message reads one way as arithmetic."""

import re

from text_to_num import alpha2digit

from senter_proxy.answers.arithmetic import NotComputable, evaluate

_N = r"\d+(?:\.\d+)?"
_ASKING = re.compile(
    r"(?:(?:hey|hi|ok|okay|so|please|quick(?: one| question| maths?)?)[,:!]? )*"
    r"(?:(?:can|could|would) you (?:please )?)?(?:tell me |i need to know |do you know )?"
    r"(?P<verb>what'?s |what is |what are |what does |what do you get (?:if|when) you |what "
    r"|how much is |calculate |compute |work out )?(?:the (?:answer to|result of|value of) )?"
    r"(?P<sum>.+?)(?: is| equals?| make| ?=)?(?: for me)?(?:,? please)?[ ?.]*"
)
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
# Forms that stand alone. Inside a longer sum, it would be unclear how far their words reach.
_WHOLE_FORMS = {
    rf"(?:the )?sum of ({_N}) (?:and|plus|\+) ({_N})": r"\1 + \2",
    rf"add ({_N}) (?:and|to) ({_N})": r"\1 + \2",
    rf"subtract ({_N}) from ({_N})": r"\2 - \1",
    rf"(?:the product of|multiply) ({_N}) (?:and|by) ({_N})": r"\1 * \2",
    rf"divide ({_N}) by ({_N})": r"\1 / \2",
    rf"(?:the )?square root of ({_N})": r"sqrt(\1)",
}
_PERCENTAGE = re.compile(rf"({_N}) ?(?:%|percent|per cent) (of|off) ({_N})")
_WORDS = {
    r"\bplus\b": "+",
    r"\bminus\b|−": "-",
    r"\bnegative ": "-",
    r"\btimes\b|\bmultiplied by\b|×|(?<=[\d)]) ?x ?(?=[\d(])": "*",
    r"\bdivided by\b|÷": "/",
    r"\bto the power of\b|\^": "**",
    r" squared\b": "**2",
    r" cubed\b": "**3",
}
_ONLY_ARITHMETIC = re.compile(r"(?:[\d. ()+*/-]|sqrt\()+")
_AMBIGUOUS = re.compile(
    r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?!\d)"  # 1.250 is 1250 in much of the world
    r"|(?<![\d.])0\d"  # a code, a date or a phone number
    r"|(?:^|[(*/+-]) ?- ?[\d.]+ ?\*\*|\*\* ?[\d.]+ ?\*\*"  # -2^2 and 2^3^2
    r"|[\d)] ?\("  # 6/2(1+2)
)
# 9/11, 24/7, 555-1234, 50/50, 1920x1080, 4x4, 0x10
_NAME_OR_DATE = re.compile(r"\d+(?:[/-]\d+)+|\d+(?:x\d+)+|\+?\d+(?: ?- ?\d+){2,}")
# 2^1/2, and "minus 10 plus 5", which may go on from the last result
_UNCLEAR_REACH = re.compile(
    rf"(?:\^|\*\*|power of) ?{_N}/|\d/{_N} ?(?:\^|\*\*|to the|squared|cubed)|^minus"
)
_OUR_ANSWER = re.compile(r"(?:[\d.,()+×÷^√% -]|off?)+ [=≈] -?[\d.,]+")


def answer(words: str) -> str | None:
    asked = _ASKING.fullmatch(" ".join(words.lower().replace("’", "'").split()))
    if not asked:
        return None
    text = asked["sum"]
    if re.search(r"\b0x", text) or (
        _NAME_OR_DATE.fullmatch(text) and asked["verb"] not in ("calculate ", "compute ")
    ):
        return None
    text = _in_digits(text)
    if _UNCLEAR_REACH.search(text):
        return None
    if re.search("÷|divided by", text):
        text = re.sub(rf"{_N}/{_N}", r"(\g<0>)", text)
    if percentage := _PERCENTAGE.fullmatch(text):
        share, relation, base = percentage.groups()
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


def _in_digits(text: str) -> str:
    text = _GROUPED.sub(lambda number: number[0].replace(",", ""), text)
    # Digits beside a scale word ("2 million") are left alone, and so are refused later.
    if re.search(r"\d (?:hundred|thousand|[mb]illion)", text):
        return text
    text = re.sub(r"\ba (?=hundred|thousand|[mb]illion)", "one ", text)
    return str(alpha2digit(text, "en", threshold=0))


def _as_expression(text: str) -> str:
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
    return re.sub(r"√\(([\d.]+)\)", r"√\1", text)
