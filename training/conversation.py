"""Ordinary conversation from the other models' examples, for the judge to find nothing in.

Its own examples are mostly close calls. Taught on those alone, it hears an instruction in a quarter
of all everyday sentences.
"""

import random
import re

from options import thinned
from sentences import written
from tagged import examples

from senter_proxy.language.tags import Role
from senter_proxy.language.text import is_question, sentences

_MAY_BIND = re.compile(
    r"(?i)\b(from now|from here|going forward|(every|each|all|next|future) (of )?(my |your )?"
    r"(messages?|repl\w+|answers?|responses?|lines?)|respond|reply (in|with|only)|answer (in|only)"
    r"|translat\w+|quiz|test me|let.?s play|pretend|role|character|act as|you are|whenever I)\b"
)
_NARRATES = re.compile(r"(?!.*\b([Yy]ou|your)\b)(The|An?|It|That|We|Our|My|He|She|They|There)\b")


def everyday_sentences(scale):
    """In a fixed, shuffled order. Any that may set a style or a game is left out."""
    said = [text.replace("\\n", "\n") for text, _ in written("need", scale)]
    said += [
        each.text
        for each in thinned(examples(), scale)
        if all(
            role not in (Role.PASTED, Role.SUPPOSED) and topic != "style"
            for role, topic, _ in each.segments
        )
    ][::2]
    found = sorted({s for text in said if not _MAY_BIND.search(text) for s in sentences(text)})
    return random.Random(0).sample(found, len(found))


def narration(said):
    """Those that could as well stand in a reply, and ask nothing of its reader."""
    return [each for each in said if _NARRATES.match(each) and not is_question(each)]
