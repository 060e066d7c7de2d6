"""The question in a message, without what people say around it."""

import re
from functools import lru_cache

from senter_proxy.answers.plugins.typos import corrected
from senter_proxy.answers.plugins.wording import LONGEST_QUESTION, bare

_ASIDES = (
    r"q|btw|by the way|also|and|but|oh+|u[mh]+|hm+|erm?|yo|anyways?|actually|now|meanwhile"
    r"|alexa|olly|siri|jarvis|ok(?:ay)?|so|hey|hi"
    r"|(?:totally |completely )?(?:unrelated|off[ -]topic|random),? but"
    r"|(?:an? )?(?:quick|random|dumb|silly|stupid|side|unrelated|different|another|one more|last)"
    r" (?:q|question|thing)|on another note|(?:just )?out of curiosity|real quick|before i forget"
)
# These are also a question's own words, as in "wait time in London" and "great time in Paris".
_REMARKS = (
    r"thanks?(?: you)?|thx|great|cool|nice|perfect|awesome|got it|alright|right|well|wait|sorry"
    r"|excuse me|question|unrelated|off[ -]topic|separately|google|computer|assistant"
    r"|(?:good )?morning|just (?:curious|wondering|checking)"
)
_OPENS = r"what|how|when|which|can|could|do|tell|convert|split|calculate|btw|also|and|one"
_LEAD_IN = re.compile(
    rf"(?:(?:{_ASIDES}|(?:{_REMARKS})(?=[,:;!.…]| [–—-] | (?:{_OPENS})))"
    r"(?:[,:;!.…]* (?:[–—-] (?=\D))?|[,:;!.…]+(?=[a-z])))+",
    re.I,
)
_AFTERTHOUGHT = re.compile(
    r"(?:[,?]? (?:btw|by the way|lol|real quick|quickly|roughly|approximately|thx|ty"
    r"|by any chance|tho(?:ugh)?|mate|buddy|dude|bro|:\))|[ ?]*[🙂😊🤔😅🙏])+$",
    re.I,
)
_WANTS_TO_KNOW = re.compile(
    r"(?:(?:any chance you (?:can|could) )?(?:tell|give|show|get|read) (?:me|us)|mind telling me"
    r"|let me know|remind me(?: of)?|inform me of|help me(?= calculate| convert| split| work)"
    r"|(?:(?:do|did|any chance) )?you (?:happen to )?(?:know|have|got)|happen to (?:know|have)"
    r"|have you(?: got)?|got(?= the)|any idea|look up|check|provide|share|display|say(?= the)"
    r"|find(?: out)?"
    r"|(?:can|could|may) i (?:please )?(?:get|have|know|ask)|i(?: was|'?m| am) wondering|i wonder"
    r"|i forg[eo]t|(?:i(?: need| want| wanna| would like|'?d like| am needing)|need)"
    r"(?: to know| to get| know| you to tell me| information on)?),? (?:please )?"
)
# The same openings ask for a reminder, a discount or some goods.
_WANTS_IT_DONE = re.compile(
    r"(?:remind me|let me know|check) (?!wh|how|if)(?:.* )?(?!the |current )\w+ "
    r"(?:minute|hour|day|week|month)s?\b"
    r"|(?!.*\b(?:know|what|how)\b).*\b(?:give me|get|have|got|need|want|like) (?:an? )?"
    r"\w+(?: ?x ?\d|(?:%| percent) (?:off|discount))"
)


def without_asides(words: str) -> str:
    text = bare(words)
    if lead_in := _LEAD_IN.match(text):
        text = bare(text[lead_in.end() :])
    tail = _AFTERTHOUGHT.search(text, max(0, len(text) - 24))
    return bare(text[: tail.start()]) if tail else text


@lru_cache(maxsize=8)
def question(words: str) -> str:
    """What is asked, in lower case and with "what is" spelled out. Empty if it is too long."""
    if len(words) > LONGEST_QUESTION:
        return ""
    text = without_asides(corrected(words.lower(), words))
    text = text.removesuffix(" again").rstrip(",")
    opening = None if _WANTS_IT_DONE.match(text) else _WANTS_TO_KNOW.match(text)
    return re.sub(
        r"\b(what|how|when|time(?='s it))'?s\b",
        r"\1 is",
        text[opening.end() :] if opening else text,
    )
