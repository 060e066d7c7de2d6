"""Whether a recorded call uses something that the proxy had kept from the model."""

import re

_NAME = re.compile(r"[A-Za-z_][\w./-]{4,}\w")
_IS_NO_WORD = re.compile(r"[_./\d-]|[a-z][A-Z]")
SHORTEST_LINE = 20  # characters


def is_harmed(arguments, direct, proxied):
    """A name or line of its arguments is in the direct prompt, and not in the proxied one."""
    texts = list(_texts_in(arguments))
    names = {name for text in texts for name in _NAME.findall(text) if _IS_NO_WORD.search(name)}
    lines = {line.strip() for text in texts for line in text.splitlines()}
    used = names | {line for line in lines if len(line) >= SHORTEST_LINE}
    return any(each not in proxied and each in direct for each in used)


def _texts_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)
