"""The escalation rules of policies.yaml."""

import re

from senter_proxy.language.text import edges
from senter_proxy.policy.schema import EscalationRule

EDGE = 2000  # of a long message, rules read this many characters at each end, where the request is

_LIST_ITEM = re.compile(r"(?:^|\s)(?:\d{1,2}[.)]|step \d{1,2}\W)\s|^[ \t]*[-*•]\s", re.I | re.M)
_NEXT_STEP = re.compile(
    r"\b(?:(?:then|after that|afterwards|finally|lastly)\b[, ]*)+"
    r"|[.,;] +(?:next|second(?:ly)?|third(?:ly)?|fourth)\b",
    re.I,
)


def first_match(rules: tuple[EscalationRule, ...], words: str) -> EscalationRule | None:
    text = edges(words, EDGE)
    for rule in rules:
        worded = rule.match is None or rule.match.found_in(text)
        if worded and (rule.min_steps is None or count_steps(text) >= rule.min_steps):
            return rule
    return None


def count_steps(text: str) -> int:
    return max(len(_LIST_ITEM.findall(text)), 1 + len(_NEXT_STEP.findall(text)))
