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


def masked(text: str) -> str:
    # SQL functions end a text at NUL, which would misplace every passage after it.
    text = _SECRETS.sub(MASK, text.replace("\0", "\ufffd"))
    for pattern in _LABELLED:
        text = pattern.sub(rf"\1{MASK}", text)
    return text
