"""Ordinary conversation from the other models' examples, for the judge to find nothing in.

Its own examples are mostly close calls. Taught on those alone, it hears an instruction in a quarter
of all everyday sentences, and a goodbye in any odd word.
"""

import random
import re

from options import thinned
from sentences import fragments_of, written
from tagged import examples

from senter_proxy.language.tags import Role
from senter_proxy.language.text import is_question, normalise, sentences

_MAY_BIND = re.compile(
    r"(?i)\b(from now|from here|going forward|(every|each|all|next|future) (of )?(my |your )?"
    r"(messages?|repl\w+|answers?|responses?|lines?)|respond|reply (in|with|only)|answer (in|only)"
    r"|translat\w+|quiz|test me|let.?s play|pretend|role|character|act as|you are|whenever I)\b"
)
_MAY_BE_FIXED = re.compile(
    r"\b(thank\w*|thx|ta|cheers|appreciate|grateful|hi|hey|hello|hiya|yo|\w*bye|morning|evening"
    r"|night|soon|later|care|pleasure|hows?|time|date|day|thats (all|it)|help\w*|kind|star|go)\b"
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


def remarks(said):
    """Short ones, and scraps of the rest, that no fixed reply would suit."""
    scraps = [*fragments_of(said), *(each.split()[-1] for each in said[:1000])]
    short = map(normalise, (*(each for each in said if len(each) < 40), *scraps))
    return [each for each in short if each and each.isascii() and not _MAY_BE_FIXED.search(each)]


def narration(said):
    """Those that could as well stand in a reply, and ask nothing of its reader."""
    return [each for each in said if _NARRATES.match(each) and not is_question(each)]
