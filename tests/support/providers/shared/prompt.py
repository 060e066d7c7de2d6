"""A request as the model reads it: pieces in order, each with the digest of all up to its end."""

from typing import NamedTuple

from . import tokens
from .signatures import canonical, chained, digest

MEDIA = {"image", "image_url", "input_image", "document", "file", "input_file", "input_audio"}
MEDIA_TOKENS = 1000  # real counts go by pixels and pages, never by the length of the base64
FRAMING_TOKENS = 3


class Piece(NamedTuple):
    kind: str
    text: str
    before: str  # the digest of all up to its start
    digest: str
    end: int  # tokens up to here
    mark: dict | None
    opens: bool  # false for the later parts of a message


class Prompt:
    def __init__(self, scope, factor):
        """Prompts of different scopes share no digest, and so no cache."""
        self.factor, self.pieces = factor, []
        self.digest, self.tokens = digest(canonical(scope)), 0

    def add(self, kind, text, mark=None, size=None, opens=True):
        if size is None:
            size = tokens.count(text, self.factor) + FRAMING_TOKENS
        self.tokens += size
        before, self.digest = self.digest, chained(self.digest + kind, text)
        self.pieces.append(Piece(kind, text, before, self.digest, self.tokens, mark, opens))

    def add_content(self, kind, content, mark_field):
        """A string is the same as a list of one text part."""
        for index, part in enumerate(parts_of(content)):
            mark = part.get(mark_field)
            if "text" in part:
                self.add(kind, part["text"], mark, opens=not index)
            else:
                size = MEDIA_TOKENS if part["type"] in MEDIA else None
                self.add(kind, canonical(without(part, mark_field)), mark, size, opens=not index)

    def vary(self, *settings):
        """Settings that cost nothing, but that part the cache from here on."""
        self.digest = chained(self.digest, canonical(settings))


def parts_of(content):
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return content or []


def text_of(content):
    return "\n".join(part["text"] for part in parts_of(content) if "text" in part)


def without(fields, *names):
    return {name: value for name, value in fields.items() if name not in names}
