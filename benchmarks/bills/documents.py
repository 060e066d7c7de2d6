"""The handoff documents in what a provider read, found without the proxy's own code."""

import functools
import re
from typing import NamedTuple

import yaml

# Opening comments, the mapping, and closing comments. A message may follow.
_DOCUMENT = re.compile(r"(?:#.*\n)*(notebook_handoff:\n(?: .*\n|\n(?=\n* ))*)((?:#.*\n)*)\n?")
_OF_A_CHECKPOINT = {"task", "session_summary", "recent_moments"}


class Document(NamedTuple):
    fields: dict
    carried: str  # the person's own message, as `question` or after the document
    is_checkpoint: bool


@functools.lru_cache(maxsize=1024)  # a document comes again with every request
def document_in(text):
    found = _DOCUMENT.match(text)
    if not found:
        if re.search(r"^notebook_handoff:$", text, re.M):
            raise ValueError(f"a handoff in a form that cannot be priced: {text[:200]!r}")
        return None
    fields = yaml.safe_load(found[1])["notebook_handoff"]
    carried = fields.get("question", "") + text[found.end() :]
    # A note is for one message, which it holds or announces in its closing comment.
    stands_alone = not (carried or found[2] or "expected_response" in fields)
    return Document(fields, carried, stands_alone and bool(_OF_A_CHECKPOINT & fields.keys()))


def notes_in(prompt, count):
    """Where the tokens that each note adds to the prompt start and end."""
    start = 0
    for piece in prompt.pieces:
        document = document_in(piece.text) if "notebook_handoff" in piece.text else None
        if document and not document.is_checkpoint:
            extra = count(piece.text) - count(document.carried)
            yield start, (start + extra if document.carried else piece.end)
        start = piece.end


def readable(texts):
    """All as one text, with the moments in a document freed of YAML's quoting."""
    found = list(texts)
    for document in filter(None, map(document_in, texts)):
        fields = document.fields
        moments = fields.get("recent_moments", []) + fields.get("relevant_moments", [])
        found += [document.carried, *(moment.get("text", "") for moment in moments)]
    return "\n".join(found)
