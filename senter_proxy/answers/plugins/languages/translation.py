"""A message as an English question, and the language in which to answer it."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from senter_proxy.answers.plugins.languages.chinese import CHINESE
from senter_proxy.answers.plugins.languages.french import FRENCH
from senter_proxy.answers.plugins.languages.german import GERMAN
from senter_proxy.answers.plugins.languages.language import ENGLISH, Language
from senter_proxy.answers.plugins.languages.spanish import SPANISH
from senter_proxy.answers.plugins.question import question
from senter_proxy.language.dates import MONTHS, WEEKDAYS

LONGEST = 100  # characters of a question in another language
_CUES = {each: frozenset(each.cues.split()) for each in (GERMAN, SPANISH, FRENCH, CHINESE)}
_WORD = re.compile(r"[a-z]+|[\u4e00-\u9fff]")
_PLAIN = {wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)}
_PLAIN |= {ord("’"): "'", ord("，"): ", "}  # that comma never groups thousands
_SLOTS = {
    "day": ".+?",
    "sum": ".+?",
    "place": r"\D+?",
    "to": r"\D+?",
    "bill": r"[$€£]?[\d.]+(?: ?(?:[$€£元]|euros?))?",
    "people": r"\d+",
    "tip": r"[\d.]+",
}


class Asked(NamedTuple):
    text: str
    language: Language


@lru_cache(maxsize=8)
def asked_in(words: str) -> Asked:
    if len(words) <= LONGEST:
        text = words.lower() if words.isascii() else words.lower().translate(_PLAIN)
        found = _WORD.findall(_without_accents(text))
        for language, cues in _CUES.items():
            if not cues.isdisjoint(found) and (english := _in_english(text, language)):
                return Asked(english, language)
    return Asked(question(words), ENGLISH)


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))


def _in_english(text: str, language: Language) -> str | None:
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    text = _without_accents(language.in_digits(text))
    text = re.sub(r"[¿¡?!。]|,(?!\d)|(?<=[a-z])[-'](?=[a-z])", " ", text)
    text = " ".join(text.split()).rstrip(". ")
    if language is CHINESE:  # only between two numbers does a space mean anything
        text = re.sub(r"(?<![\d.]) | (?![\d.])", "", text)
    text = re.sub(rf"^(?:{language.before})+|(?:{language.after})+$", "", text)
    for form, english in _forms(language):
        if asked := form.fullmatch(text):
            slots = {
                name: _slot(name, said, language) for name, said in asked.groupdict("").items()
            }
            if None not in slots.values():
                return english.format(**slots)
    return None


@cache
def _forms(language: Language) -> list[tuple[re.Pattern[str], str]]:
    slots = _SLOTS | {"hour": language.hour}

    def group(slot: re.Match[str]) -> str:
        return f"(?P<{slot[1]}>{slots[slot[1]]})"

    return [
        (re.compile(re.sub(r"<(\w+)>", group, form)), en) for form, en in language.forms.items()
    ]


def _slot(name: str, said: str, language: Language) -> str | None:
    match name:
        case "day":
            return _word_for_word(said, _day_words(language))
        case "hour":
            return _word_for_word(said, language.hour_words)
        case "sum":
            return _word_for_word(re.sub(r"(?<![a-z])x(?![a-z])", "X", said), language.sum_words)
    return said


def _word_for_word(text: str, words: Mapping[str, str]) -> str | None:
    """What is translated goes into capitals, so that what is not can be seen."""
    for theirs, english in words.items():
        whole_words = rf"(?<![a-z])(?:{theirs})(?![a-z])"
        text = re.sub(whole_words, f" {english.upper()} ", text)
    if any(letter.isalpha() and not letter.isupper() for letter in text):
        return None
    return " ".join(text.lower().split())


@cache
def _day_words(language: Language) -> dict[str, str]:
    from babel.dates import get_day_names, get_month_names

    months, weekdays = get_month_names(locale=language.code), get_day_names(locale=language.code)
    names = {months[number]: name for number, name in enumerate(MONTHS.split(), 1)}
    names |= {weekdays[number]: name for number, name in enumerate(WEEKDAYS.split())}
    return {
        **language.day_words,
        **{_without_accents(name.lower()): en for name, en in names.items()},
    }
