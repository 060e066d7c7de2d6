"""Credentials that people paste into a chat, masked before anything is stored."""

import re

MASK = "[masked]"

_SECRETS = re.compile(
    r"""
      -----BEGIN[A-Z ]{0,30}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----[\s\S]*?(?:-----END[A-Z ]+-----|\Z)
    | \b(?:sk|rk|gsk|xai|pplx)[-_](?=[\w-]{0,200}?[A-Z\d])[\w-]{16,}
    | \b(?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|pypi-|whsec_|xox[a-z]-|AIza|ya29\.)[\w-]{20,}
    | \b(?:AKIA|ASIA)[A-Z\d]{16}\b
    | \beyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]{8,}
    """,
    re.VERBOSE,
)
_NAME = r"pass(?:word|wd|phrase)|secret(?:[ _-]access)?(?:[ _-]key)?|(?:api|access)[ _-]?key|token"
# Each keeps its first group, which says what was there.
_LABELLED = [
    re.compile(r"(\b(?:PIN|(?i:my pin|cvv|cvc))(?: code| number)?(?: is|:)? )\d{3,8}\b"),
    re.compile(r"(\bcard(?: number)?(?: is|:)? )(?:\d[ -]?){12,18}\d", re.I),
    re.compile(r"(://[^\s/:@]{0,100}:)[^\s/]{1,200}(?=@)"),
    re.compile(r"(\b(?:Bearer|Basic) )(?=[a-zA-Z]*[\d=._-]\w)[\w.~+/=-]{12,}"),
    re.compile(rf"""((?:{_NAME})["']? ?[=:] ?)(?:"[^"\n]{{4,}}"|'[^'\n]{{4,}}')""", re.I),
    re.compile(rf"((?:{_NAME})=|pass(?:word|wd|phrase): ?)[^\s\"',;()]{{4,}}(?![\w(])", re.I),
    # In prose, only a value with a digit or a sign: "the password is wrong" holds no secret.
    re.compile(
        rf"((?:{_NAME})(?: for [\w .-]{{1,30}}?)?(?: is(?: now)?:?|:) )"
        rf"(?=\S*[\d_!@#$%*-]\w*)\S{{6,}}",
        re.I,
    ),
    re.compile(
        r"(\bpass(?:word|phrase) is )(?!(?:in)?correct|wrong|invalid|expired|required"
        r"|missing)\S{6,}(?=$|\n)",
        re.I,
    ),
]


# How a match of each pattern can begin, in lower case. Trying a pattern only at those places is
# ten times quicker than letting it search.
_SECRET_STARTS = (
    *("-----begin", "akia", "asia", "aiza", "eyj", "ya29.", "xox", "github_pat_", "glpat-"),
    *("hf_", "npm_", "pypi-", "whsec_", "gsk", "xai", "pplx", "sk-", "sk_", "rk-", "rk_"),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
)
_NAME_STARTS = ("pass", "secret", "api", "access", "token")
_LABEL_STARTS = (
    ("pin", "my pin", "cvv", "cvc"),
    ("card",),
    ("://",),
    ("bearer ", "basic "),
    _NAME_STARTS,
    _NAME_STARTS,
    _NAME_STARTS,
    ("pass",),
)
_RULES = [(_SECRETS, _SECRET_STARTS), *zip(_LABELLED, _LABEL_STARTS, strict=True)]


def masked(text: str) -> str:
    # SQL functions end a text at NUL, which would misplace every passage after it.
    text = text.replace("\0", "\ufffd")
    folded = _folded(text)
    for pattern, starts in _RULES:
        present = [start for start in starts if start in folded]
        if present and (changed := _masked_at(pattern, text, _places(folded, present))) != text:
            text, folded = changed, _folded(changed)
    return text


def _folded(text: str) -> str:
    """In lower case as `re.I` sees it, and of the same length."""
    return text.replace("İ", "i").replace("ı", "i").replace("ſ", "s").lower()


def _places(text: str, starts: list[str]) -> list[int]:
    places = []
    for start in starts:
        at = -1
        while (at := text.find(start, at + 1)) >= 0:
            places.append(at)
    return sorted(places)


def _masked_at(pattern: re.Pattern[str], text: str, places: list[int]) -> str:
    pieces, end = [], 0
    for at in places:
        if at >= end and (found := pattern.match(text, at)):
            pieces += [text[end : found.end(1) if pattern.groups else at], MASK]
            end = found.end()
    return "".join([*pieces, text[end:]])
