"""The words with which people speak of themselves, and the courtesies around what they ask.

Each pattern takes only the words that are safe where it is used, which is why they differ.
Fragments are plain strings, for building into a longer pattern.
"""

import re

_SUBJECTS = ("i", "we")
_OBJECTS = ("me", "us")
_POSSESSIVES = ("my", "our")
_FIRST_PERSON = (*_SUBJECTS, *_POSSESSIVES, "me")  # without "us", which is also a country

_HAILS = ("hey", "hi")
_OKAYS = ("ok", "okay")
_PLEASES = ("please", "pls")
_LINKS = ("so", "and", "also")
_CAN = ("can", "could")


def _either(*words: str) -> str:
    return f"(?:{'|'.join(words)})"


def _any_word(*words: str) -> re.Pattern[str]:
    return re.compile(rf"\b{_either(*words)}\b", re.I)


# Speaking of oneself

FIRST_PERSON = _any_word(*_FIRST_PERSON, "mine")
FIRST_PERSON_PRONOUN = _any_word(*_SUBJECTS, *_OBJECTS)
FIRST_PERSON_POSSESSIVE = _any_word(*_POSSESSIVES)
# For one word, with what may be joined to it: "I've", "let's".
FIRST_PERSON_WORD = re.compile(
    _either(rf"{_either(*_SUBJECTS, 'let')}(?:['’]\w+)?", "im", "ive", *_FIRST_PERSON), re.I
)
DESCRIBES_ONESELF = _any_word(*_POSSESSIVES, "i am", "i.m", "i have", "i.ve")
OPENS_A_STATEMENT = re.compile(rf"(?i:{_either(*_SUBJECTS, *_POSSESSIVES, 'the')})\b|[A-Z]")
SECOND_STATEMENT = re.compile(
    rf"\b(?:and|but) (?={_either(*_SUBJECTS, *_POSSESSIVES, 'im')}\b)", re.I
)
# As the person, a reply or a summary names them. Stored marks of forgotten text depend on it.
NAMES_THE_PERSON = _any_word("i", "my", "me", "you", "your", "user")

# Courtesies

_QUICK_ONE = "quick(?: one| question| maths?)?"
_WOULD = _either(*_CAN, "would", "will")

BEFORE_A_REQUEST = re.compile(
    rf"(?:{_either(*_HAILS, *_OKAYS, *_PLEASES, 'hello', 'so', 'senter', _QUICK_ONE)}[,:!]? )*"
    rf"(?:{_WOULD} (?:you|u) )?(?:please |just |kindly )*",
    re.I,
)
AFTER_A_REQUEST = re.compile(
    rf"(?:,? {_either(*_PLEASES, 'plz', 'for me', 'thanks', 'thank you')})*[ ?.!]*$", re.I
)
BEFORE_A_TASK = re.compile(
    rf"(?:{_either(*_HAILS, *_OKAYS, *_PLEASES, 'now', 'just')}\W+"
    rf"|{_either(*_CAN, 'would')} you )*",
    re.I,
)
_ASIDES = ("fyi", "btw", "by the way", "for context", "for the record")
_SECOND_THOUGHTS = ("oh", "well", "but", "no", "sorry", "actually", "correction", "update")
BEFORE_A_STATEMENT = re.compile(
    rf"(?:{_either(*_HAILS, *_OKAYS, *_LINKS, *_ASIDES, *_SECOND_THOUGHTS, 'hello')}"
    r"\b(?!['’-]\w)[ ,:;!-]*)*",
    re.I,
)
ASKS_POLITELY = _any_word(f"{_WOULD} you", "please", "i need (?:a|an|the|you)")

# Fragments

CAN_YOU = f"{_either(*_CAN)} you"
TRAILING_PLEASE = "(?:,? please)?"
BEFORE_A_QUESTION = (
    rf"(?:{_either(*_HAILS, *_OKAYS, 'so', 'and', 'sorry', 'wait', 'quick question')}[,:]? )*"
)
BEFORE_A_FOLLOW_UP = (
    rf"(?:{_either(*_OKAYS, *_LINKS, 'now', 'then', 'next', 'great', 'thanks', 'good')}\W+)*"
)
BEFORE_TEACHING = (
    rf"(?:{_either(*_OKAYS, 'oh', 'hey', 'also', 'and', 'actually', 'please', 'senter')}[, ]+)*"
)
