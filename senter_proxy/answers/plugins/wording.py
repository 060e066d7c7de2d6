"""What plugins share in reading a request and in writing a reply."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote

from text_to_num import alpha2digit

from senter_proxy.language import lexicon
from senter_proxy.language.text import excerpt, printable
from senter_proxy.plugin import Ask

LONGEST_QUESTION = 200  # characters; what is longer is more than one simple question
EXCHANGE_EDGE = 2000  # characters of an earlier message that are read for context
DIGIT = re.compile(r"\d")
NUMBER = r"\d+(?:\.\d+)?"
# 1.250 is 1250 in much of the world, and 007 is a code.
AMBIGUOUS_NUMBER = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?!\d)|(?<![\d.])0\d|\d,\d")
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9}
# Not after a fraction's line: "1/2 million" is no 1/2000000.
_SCALED = re.compile(rf"(?<![\d./])(\d+)(?:\.(\d\d?))? ({'|'.join(_SCALES)})\b")
_NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
ninety hundred thousand million billion first second third fourth fifth sixth seventh eighth ninth
tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth
twentieth thirtieth half quarter"""
_NUMBERS = frozenset(_NUMBER_WORDS.split())
_PARTS = dict(
    zip(["third", "quarter", "fifth", "sixth", "eighth", "tenth"], (3, 4, 5, 6, 8, 10), strict=True)
)
_FRACTION = re.compile(rf"\b(an?|one|two|three|four|five|seven|\d)[ -]({'|'.join(_PARTS)})s?\b")
_POINTS_BACK = re.compile(
    r"^(?:it|that|this|these|those|them|him|her|me|us|my|our|your|more|what)\b(?! (?:is|are|time))"
    r"|\b(?:of|about|on|from|for|like) (?:it|that|this|these|those|them|him|me|us)\b"
    r"(?! (?:week|year))"
    r"|\b(?:of|from) (?:my|our|your)\b"
    r"|\b(?:above|same|previous|attached|earlier)\b(?! (?:an?|the) )"
    r"|\b(?:you|we|i) (?:just )?(?:said|mentioned|described|discussed|wrote|told|talked)",
    re.I,
)
_MAY_POINT_BACK = re.compile(
    r"(?:^|\b(?:of|for|about) )the (?!latest|best|current|newest|price)(?-i:[a-z])"
    r"|\b(?:it|its|this|that|these|those|they|them|their|he|his|him|she|her|there|another|again)\b",
    re.I,
)
_MARKDOWN = re.compile(r"[\\`*_\[\]|~#$!]")


# Each plugin in turn reads the same words.
@lru_cache(maxsize=8)
def bare(words: str) -> str:
    """On one line, without the courtesies around it."""
    text = " ".join(words.replace("’", "'").split())
    opening = lexicon.BEFORE_A_REQUEST.match(text)
    text = text[opening.end() :] if opening else text
    return text[:-60] + lexicon.AFTER_A_REQUEST.sub("", text[-60:], count=1)


@lru_cache(maxsize=8)
def in_digits(text: str) -> str:
    def scaled(match: re.Match[str]) -> str:
        decimals = match[2] or ""
        return str(int(match[1] + decimals) * 10 ** (_SCALES[match[3]] - len(decimals)))

    if not has_a_number(text):
        return text
    text = _SCALED.sub(scaled, _GROUPED.sub(lambda number: number[0].replace(",", ""), text))
    text = re.sub(rf"\ba (?={'|'.join(_SCALES)})", "one ", text)
    pieces = re.split(r"(\bseconds?\b)", text)  # the unit, which would become "2nd"
    pieces[::2] = [alpha2digit(piece, "en", threshold=0) for piece in pieces[::2]]
    return "".join(pieces)


def has_a_number(text: str) -> bool:
    """Far quicker than `in_digits`."""
    return bool(DIGIT.search(text)) or not _NUMBERS.isdisjoint(re.findall("[a-z]+", text.lower()))


def with_fractions(text: str) -> str:
    """In digits, with "two thirds" as 2/3 and "two and a half" as 2.5."""
    text = re.sub(rf"/(?={_FRACTION.pattern})", " / ", text)  # "10/two thirds" is no 10/2/3
    text = in_digits(_FRACTION.sub(lambda part: f"{part[1]} ⁄{_PARTS[part[2]]}", text))
    text = re.sub(r"\b(?:an?|(\d+)) ⁄", lambda count: f"{count[1] or 1}/", text)
    return re.sub(r"(?<![\d./])(\d+) and (?:a )?half\b", r"\1.5", text)


def first_fitting(forms: Iterable[str], text: str) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(form, text) for form in forms)), None)


def as_text(text: str, length: int = 300) -> str:
    """Someone else's words, in a form that Markdown shows as they are."""
    escaped = _MARKDOWN.sub(r"\\\g<0>", printable(excerpt(text, length)))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def link(label: str, url: str) -> str:
    return f"[{as_text(label, 120)}]({quote(url, safe=':/?#@!&*+,;=%~')})"


def last_exchange(ask: Ask) -> str:
    return f"{ask.previous_words[:EXCHANGE_EDGE]}\n{ask.previous_reply[:EXCHANGE_EDGE]}"


def names_in(text: str) -> set[str]:
    """Words with a capital that no start of a sentence explains."""
    return set(re.findall(r"(?<=[\w,] )[*_]*([A-Z][^\W\d_]+)", text))


def stands_alone(subject: str, ask: Ask) -> bool:
    """Whether a service that sees only these words would know what they mean."""
    unquoted = re.sub(r'"[^"]*"|“[^”]*”', "", subject)
    if _POINTS_BACK.search(unquoted):
        return False
    return not (ask.previous_reply and _MAY_POINT_BACK.search(unquoted))
