"""Comparing what a turn recalls with what the upstream has been told already."""

import re
from collections.abc import Iterable

from senter_proxy.turn import Json

_SPEAKER = re.compile(r"\n(?=(?:user|assistant|tool): )")


def unseen(memory: Json, earlier: Iterable[Json]) -> Json:
    """The memory's fields, less each line that an earlier document holds."""
    seen = {line for fields in earlier for line in _lines(fields)}
    kept: Json = {
        name: [text for text in memory.get(name, ()) if text not in seen]
        for name in ("facts", "decisions_summary")
    }
    kept["relevant_moments"] = [
        entry | {"text": "\n".join(new)}
        for entry in memory.get("relevant_moments", ())
        if (new := [line for line in _SPEAKER.split(entry["text"]) if line not in seen])
    ]
    return {name: values for name, values in kept.items() if values}


def says_the_same(one: Json, other: Json) -> bool:
    """Of the person. A reply that is being regenerated has itself been stored since."""

    def theirs(fields: Json) -> set[str]:
        said = (line for line in _lines(fields) if line.startswith("user: "))
        return {*fields.get("facts", ()), *said}

    return theirs(one) == theirs(other)


def _lines(fields: Json) -> list[str]:
    moments = (entry.get("text", "") for entry in fields.get("relevant_moments", ()))
    said = (line for text in moments for line in _SPEAKER.split(text))
    return [*fields.get("facts", ()), *fields.get("decisions_summary", ()), *said]
