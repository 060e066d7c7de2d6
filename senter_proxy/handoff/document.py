"""The notebook_handoff document."""

import json
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import lru_cache
from itertools import groupby

from senter_proxy.notebook.content.items import Passage
from senter_proxy.turn import Json, Message
from senter_proxy.wire import yaml_text

SCHEMA_VERSION = "1.0"
ORDER = (
    "task",
    "session_summary",
    "facts",
    "decisions_summary",
    "recent_moments",
    "relevant_moments",
    "past_escalations",
    "question",
    "expected_response",
    "constraints",
)
PER_ENTRY = 22  # tokens that YAML, an id and a date add to a moment
PER_LINE = 4
LONG_TOKEN = 8  # characters; prose averages about half that

_RECORD = "# A record of earlier conversation, for reference.\n"
_ANOTHER_RECORD = "# A record\n"
_ANSWER_IN_PROSE = "# Reply to the question directly, as you normally would, not in YAML.\n"
_ANSWER_WITH_DECISION = "# Reply to this one question with a YAML mapping named hermes_response.\n"
_MESSAGE_FOLLOWS = "# End of the record. The user's message follows.\n"

DECISION_REQUEST: Json = {
    "expected_response": {
        "format": "yaml",
        "schema": "hermes_decision_v1",
        "fields": {
            "decision": "the recommendation",
            "steps": ["one per step"],
            "confidence": "0.0-1.0",
            "needs_clarification": ["questions, if any"],
        },
    },
    "constraints": {"max_response_tokens": 500},
}


def render(
    fields: Json,
    messages: Sequence[Message] = (),
    before_message: bool = False,
    brief: bool = False,
) -> str:
    """Empty parts are left out. The person's text is only ever a YAML value.

    `brief` leaves out the comments that an earlier document has already given.
    """
    parts = {name: fields[name] for name in ORDER if fields.get(name)}
    for name in ("recent_moments", "relevant_moments"):
        if name in parts:
            parts[name] = [_with_text(entry, messages) for entry in parts[name]]
    closing = _MESSAGE_FOLLOWS if before_message else _ANSWER_IN_PROSE * ("question" in parts)
    if brief and not before_message:
        closing = ""
    if "expected_response" in parts:
        closing = _ANSWER_WITH_DECISION + _MESSAGE_FOLLOWS * before_message
    return (_ANOTHER_RECORD if brief else _RECORD) + _dump(json.dumps(parts)) + closing


@lru_cache(maxsize=512)  # each note is sent again with every later request
def _dump(parts: str) -> str:
    fields = {"schema_version": SCHEMA_VERSION} | json.loads(parts)
    return yaml_text.dump_under("notebook_handoff", fields)


def _with_text(entry: Json, messages: Sequence[Message]) -> Json:
    text = {}
    if "index" in entry:
        message = messages[entry["index"]]
        text = {"text": f"{message.role}: {message.as_record}"}
    elif "quotes" in entry:
        quoted = ((messages[index], start, end) for index, start, end in entry["quotes"])
        text = {
            "text": "\n".join(f"{m.role}: {m.as_record[start:end]}" for m, start, end in quoted)
        }
    whole = entry | text
    keys = ("id", "when", "text", "multimodal_summary")
    return {key: whole[key] for key in keys if whole.get(key)}


def merged(*documents: Json) -> Json:
    """Lists are joined, and of anything else the last one stands."""
    fields: Json = {}
    for document in documents:
        for name, value in document.items():
            fields[name] = [*fields.get(name, ()), *value] if isinstance(value, list) else value
    return fields


def entry_for(passage: Passage, dated: bool = True) -> Json:
    """A moment's id, date and attachments. One that is not stored yet has no id."""
    return {
        "id": passage.moment_id and f"m_{passage.moment_id}",
        "when": date.fromtimestamp(passage.time).isoformat() if dated else None,
        "multimodal_summary": passage.multimodal_summary,
    }


def entries_for(passages: Iterable[Passage], messages: Sequence[Message] = ()) -> list[Json]:
    """Oldest first. Neighbours share an entry, which leaves more of a budget for what was said.

    Passages of the request's own `messages` are given by their places, which are safe to store.
    """
    ordered = sorted(
        passages,
        key=lambda p: (p.time if p.message_index is None else 0, p.session_id or 0, p.position),
    )
    entries = []
    for _, numbered in groupby(enumerate(ordered), lambda pair: _run_of(*pair)):
        run = [passage for _, passage in numbered]
        lines = [
            (role, index, "".join(piece.text for piece in pieces).strip())
            for (role, _, index), pieces in groupby(
                run, lambda p: (p.role, p.moment_id, p.message_index)
            )
        ]
        if messages:
            said: Json = {
                "quotes": [_quote(messages, index or 0, text) for _, index, text in lines]
            }
        else:
            said = {"text": "\n".join(f"{role}: {text}" for role, _, text in lines)}
        attached = "; ".join(dict.fromkeys(filter(None, (p.multimodal_summary for p in run))))
        entries.append(entry_for(run[0]) | said | {"multimodal_summary": attached})
    return entries


def _quote(messages: Sequence[Message], index: int, text: str) -> list[int]:
    record = messages[index].as_record
    start = record.find(text)
    return [index, start, start + len(text)] if start >= 0 else [index, 0, len(record)]


def text_of(entry: Json, messages: Sequence[Message]) -> str:
    return str(_with_text(entry, messages).get("text", ""))


def _run_of(order: int, passage: Passage) -> tuple[object, ...]:
    origin = passage.session_id or (passage.moment_id if passage.message_index is None else None)
    return origin, passage.position - order, date.fromtimestamp(passage.time)


def fitting(
    ranked: Iterable[Passage],
    budget: int,
    count: Callable[[str], int],
    messages: Sequence[Message] = (),
) -> list[Json]:
    """Entries for the best passages that fit in `budget` tokens, YAML included."""
    chosen: list[Passage] = []
    spots: set[tuple[int | None, int]] = set()
    left = budget
    for passage in ranked:
        touching = sum((passage.session_id, passage.position + step) in spots for step in (-1, 1))
        around = PER_LINE + PER_ENTRY * (1 - touching)
        may_fit = around + len(passage.text) // LONG_TOKEN <= left  # spares counting most of them
        if may_fit and (cost := around + count(passage.text)) <= left:
            left -= cost
            chosen.append(passage)
            spots.add((passage.session_id, passage.position))
    # Escapes and indentation are known only once it is written.
    while chosen:
        entries = entries_for(chosen, messages)
        excess = count(render({"relevant_moments": entries}, messages)) - count(render({})) - budget
        if excess <= 0:
            return entries
        while chosen and excess > 0:
            excess -= count(chosen.pop().text) + PER_LINE
    return []
