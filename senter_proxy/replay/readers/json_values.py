"""The values in a file of JSON or of JSON lines, whichever it turns out to be."""

import json
from collections.abc import Iterator
from typing import Any

from senter_proxy.replay.readers.problems import Problems


def values_in(raw: bytes, problems: Problems) -> Iterator[tuple[str, Any]]:
    """Each with its line, or its place in the file's one list. What is no JSON joins `problems`."""
    try:
        whole = json.loads(raw)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and _is_one_broken_value(error):
            problems.at(error.lineno).add(f"not JSON: {error.msg}")
            return
    else:
        if isinstance(whole, list):
            yield from ((f"item {number}", item) for number, item in enumerate(whole, 1))
        else:
            yield "1", whole
        return
    yield from _line_by_line(raw, problems)


def _is_one_broken_value(error: json.JSONDecodeError) -> bool:
    return error.doc.lstrip().startswith(("[", "{\n", "{\r")) and error.msg != "Extra data"


def _line_by_line(raw: bytes, problems: Problems) -> Iterator[tuple[str, Any]]:
    if b"\0" in raw[:4]:
        problems.at(1).add("not UTF-8 text; save the file as UTF-8")
        return
    for number, line in enumerate(raw.splitlines(keepends=True), 1):
        try:
            if line.strip():
                yield str(number), json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "not UTF-8 text")
            if line.lstrip().startswith((b"```", b"#", b"//")):
                cause = "a comment or a Markdown fence"
            elif line.startswith(b'{"') and not line.endswith((b"\n", b"\r", b"}")):
                cause = "the last line is cut off"
            problems.at(number).add(f"not JSON: {cause}")
