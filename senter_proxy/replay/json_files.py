"""The values in a file of JSON or of JSON lines, whichever it turns out to be."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MAX_FILE_BYTES = 2**31


def values_in(file: Path, problems: list[str]) -> Iterator[tuple[str, Any]]:
    """Each with its line, or its place in the file's one list. What is no JSON joins `problems`."""
    if file.stat().st_size > MAX_FILE_BYTES:
        problems.append(f"{file}: larger than the limit of 2 GB; split it")
        return
    raw = file.read_bytes()
    try:
        whole = json.loads(raw)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and _is_a_broken_list(error):
            problems.append(f"{file}:{error.lineno}: not JSON: {error.msg}")
            return
    else:
        if isinstance(whole, list):
            yield from ((f"item {number}", item) for number, item in enumerate(whole, 1))
        else:
            yield "1", whole
        return
    yield from _line_by_line(file, raw, problems)


def _is_a_broken_list(error: json.JSONDecodeError) -> bool:
    return error.doc.lstrip().startswith("[") and error.msg != "Extra data"


def _line_by_line(file: Path, raw: bytes, problems: list[str]) -> Iterator[tuple[str, Any]]:
    if b"\0" in raw[:4]:
        problems.append(f"{file}:1: not UTF-8 text; save the file as UTF-8")
        return
    for number, line in enumerate(raw.splitlines(), 1):
        try:
            if line.strip():
                yield str(number), json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "not UTF-8 text")
            if line.lstrip().startswith((b"```", b"#", b"//")):
                cause = "a comment or a Markdown fence"
            problems.append(f"{file}:{number}: not JSON: {cause}")
