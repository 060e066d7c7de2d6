"""Slips of the finger in the words that plugins look for. A real word is never changed."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

_KEYWORDS = """what whats the time date day days today todays tomorrow yesterday current right
until between many much how week weeks month months year hours minutes tell please from
christmas halloween january february march april august september october november december
monday tuesday wednesday thursday friday saturday sunday difference
plus minus times divided multiplied percent percentage square calculate split people dollars
convert celsius fahrenheit kilometers kilometres centimeters centimetres kilograms pounds inches"""
_AS_PEOPLE_SPELL = {
    "what": "wat wut wot",
    "what's": "wats wuts",
    "it": "ti",
    "is": "iz",
    "you": "u",
    "right now": "rn",
    "today": "2day",
    "tomorrow": "tmr tmrw tomoz tommorow tommorrow 2moro 2morrow",
    "forty": "fourty",
    "fahrenheit": "farenheight",
}
# Words, abbreviations and places that are one slip from a keyword. A test holds it complete.
_REAL = """aril centimeter concert covert currant dare das dat dats daye divide divides dollar form
fro fromm hors horus hour inched kilogram kilometer mach man manu marc match may mich minis mins
minuets minute minuted mont moth moths multiplies niches pease pleas plis pls ponds pound puls pus
slit spilt spit squire sunda tel thee tie ties tim timed tine tines toady tody tome tomes util wee
wees yar yea yer"""
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"
_VOWELS = "aeiou"


def corrected(text: str, as_typed: str) -> str:
    """`text` is in lower case. What was typed in capitals is a name, as in "the DTE"."""
    table, words = corrections(), re.findall(r"\w+", text)
    if table.keys().isdisjoint(words):
        return text
    names = {name.lower() for name in re.findall(r"\b[A-Z]{2,}\b", as_typed)}
    return re.sub(r"\w+", lambda w: w[0] if w[0] in names else table.get(w[0], w[0]), text)


@cache
def corrections() -> dict[str, str]:
    keywords = _KEYWORDS.split()
    slips = [(slip, word) for word in keywords for slip in set(_slips(word))]
    sources, real = Counter(slip for slip, _ in slips), {*_REAL.split(), *keywords}
    sure = {slip: word for slip, word in slips if sources[slip] == 1 and slip not in real}
    return sure | {way: word for word, ways in _AS_PEOPLE_SPELL.items() for way in ways.split()}


def _slips(word: str) -> Iterator[str]:
    """The shorter the word, the fewer kinds of slip leave it recognisable."""
    for at, letter in enumerate(word):
        before, after = word[:at], word[at + 1 :]
        yield before + after[:1] + letter + after[1:]
        yield before + letter * 2 + after
        if at and len(word) > 3:
            key = _KEYBOARD.index(letter)
            others = _KEYBOARD[max(key - 1, 0) : key + 2].strip()
            others += _VOWELS * (letter in _VOWELS and len(word) > 5)
            yield from (before + other + after for other in ("", *others))
