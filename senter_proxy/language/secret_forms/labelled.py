"""Secrets that only their label gives away, in code, in settings and in prose."""

import re
from collections.abc import Iterator

import re2
from detect_secrets.filters import heuristic
from detect_secrets.plugins.keyword import DENYLIST

_SECRET_NAME = "|".join(
    [
        *DENYLIST,
        "token|passphrase|_pass|_pw",
        "(?:api|access|secret|encryption|signing|master)[ _-]?key",
    ]
)
_NAMES_A_SECRET = re.compile(_SECRET_NAME, re.I)
_VALUE = r"""(?:"([^"\n]{4,})"|'([^'\n]{4,})'|([^\s"'`,;()\\=][^\s"'`,;()\\]{3,}\(?))"""
_ASSIGNED = re2.compile(
    rf"""(?i)(?:({_SECRET_NAME})|key(?:_base)?|salt|auth|credentials)"""
    rf"""(?:\\?["'])?\]?( *(?::=|=>|=|:) *)(?:\\?"([^"\n\\]{{4,}})\\"|{_VALUE})""".encode()
)
_TO_THE_END_OF_THE_WORD = re2.compile(rb"""[^\s"'`\\]*""")
_REFERENCE = re.compile(
    r"\$\{?[A-Z_]+\b.*|\$[a-z_]+|\$?\{\{.*|%\w+%|[~.]?/[a-z][\w.-]*/.*"
    r"|(?i:none|null|true|false)\W*"
)
_CODE = re.compile(r"[\w.$?:<>&*!-]*[(\[].*|[A-Za-z_]\w*(?:\??\.[A-Za-z_]+)+\W*", re.I)
_RANDOM = re.compile(r"\d[A-Za-z]+\d+[A-Za-z]|[A-Za-z\d+/]{20}=")
_DIGIT_OR_SIGN = re.compile(r"[\d!@#$%*]")

_SPOKEN_NAME = (
    r"pass(?:word|wd|phrase)|secret(?:[ _-]access)?(?:[ _-]key)?|(?:api|access)[ _-]?key|token"
)
# Each has one group, which is the secret.
_IN_PROSE = re2.compile(
    "|".join(
        [
            r"\b(?:PIN|(?i:my pin|cvv|cvc))(?: code| number)?(?: is|:)? (\d{3,8})\b",
            r"(?i:\bcard(?: number)?(?: is|:)?) ((?:\d[ -]?){12,18}\d)",
            r"://[^\s/:@]*:([^\s/]+)@",
            r"\b(?:Bearer|Basic) ([\w.~+/=-]{12,})",
        ]
    ).encode()
)
_SAID = re2.compile(
    rf"(?im)({_SPOKEN_NAME})(?: for [\w .-]{{1,30}}?)?( is(?: now)?:?|:) (\S{{6,}})($)?".encode()
)
_WORDS = re.compile(r"[A-Za-z][a-z]*(?:[/-][A-Za-z][a-z]*)*\.?")
_COMPLAINT = re.compile(r"(?:in)?correct|wrong|invalid|expired|required|missing", re.I)
SHORTEST_RANDOM = 12


def assigned(raw: bytes) -> Iterator[tuple[int, int]]:
    at = 0
    while found := _ASSIGNED.search(raw, at):
        at = found.end()
        group = next(each for each in (3, 4, 5, 6) if found[each])
        name, sign, value = (_text(found[each]) for each in (1, 2, group))
        is_quoted = group != 6
        if name.isupper() and sign == "=" and not is_quoted:  # a shell's value may hold any sign
            start, at = _TO_THE_END_OF_THE_WORD.match(raw, found.start(group)).span()
            if not (_stands_for_one(value) or raw.endswith((b"(", b"["), start, at)):
                yield start, at
        elif _is_secret(name, sign, value, is_quoted):
            yield found.end(2), found.end()


def in_prose(raw: bytes) -> Iterator[tuple[int, int]]:
    for found in _IN_PROSE.finditer(raw):
        group = next(each for each in (1, 2, 3, 4) if found[each])
        value = _text(found[group])
        if not (_stands_for_one(value) or (group == 4 and _WORDS.fullmatch(value))):
            yield found.span(group)
    for found in _SAID.finditer(raw):
        name, link, value = (_text(found[each]) for each in (1, 2, 3))
        # "The password is wrong" holds no secret, but a last word that is no complaint may be one.
        ends_it = name.lower().startswith("pass") and link == " is" and found[4] is not None
        has_signs = _DIGIT_OR_SIGN.search(value) or (link != ":" and re.search("[_-]", value))
        is_secret = has_signs or (ends_it and not _COMPLAINT.match(value))
        if is_secret and not (_stands_for_one(value) or (link == ":" and _CODE.fullmatch(value))):
            yield found.span(3)


def _is_secret(name: str, sign: str, value: str, is_quoted: bool) -> bool:
    """`name` is empty where it is one such as `key`, under which much is no secret."""
    if _stands_for_one(value) or (not is_quoted and _CODE.fullmatch(value)):
        return False
    if not name:
        return len(value) >= SHORTEST_RANDOM and " " not in value and bool(_RANDOM.search(value))
    if is_quoted or _DIGIT_OR_SIGN.search(value):
        return True
    if value.lower() == name.lower() or (_NAMES_A_SECRET.search(value) and not value.isalpha()):
        return False  # api_key=api_key
    is_a_password = "pass" in name.lower() and value not in ("string", "bool")
    return sign == "=" or (is_a_password and ":" in sign)


def _stands_for_one(value: str) -> bool:
    return bool(
        heuristic.is_templated_secret(value)
        or _REFERENCE.fullmatch(value)
        or not any(map(str.isalnum, value))
    )


def _text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")
