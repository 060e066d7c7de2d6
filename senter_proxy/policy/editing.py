"""Writing a user's policy file: all of it, or the mode and nothing else."""

import os
import shutil
from pathlib import Path

import yaml

from senter_proxy.policy.documents import PolicyError, parse_document, read_text
from senter_proxy.policy.loading import over_defaults
from senter_proxy.policy.modes import Mode


def write_mode(path: Path, mode: Mode) -> None:
    """Entering canary or active records the acknowledgement, and leaving them revokes it."""
    path = path.resolve()
    text = read_text(path) if path.exists() else ""
    for key, value in (("acknowledged", str(mode.acts).lower()), ("mode", mode.value)):
        text = _with_key(str(path), text, key, value)
    try:
        over_defaults(parse_document(str(path), text))
    except PolicyError as error:
        raise PolicyError(f"{error}. The mode is unchanged until that is mended.") from None
    replace_text(path, text)


def replace_text(path: Path, text: str) -> None:
    """In one step, so that a running proxy never reads half a file."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.new")
    draft.touch(mode=0o600)
    try:
        with draft.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave an empty file under the name
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _with_key(name: str, text: str, key: str, value: str) -> str:
    root = parse_document(name, text).root
    newline = "\r\n" if "\r\n" in text else "\n"
    entry = f"{key}: {value}"
    if not isinstance(root, yaml.MappingNode):
        return text + (newline if text and not text.endswith("\n") else "") + entry + newline
    for old_key, old_value in root.value:
        if old_key.value == key:
            return text[: old_key.start_mark.index] + entry + text[old_value.end_mark.index :]
    start = root.start_mark.index
    if root.flow_style:
        return f"{text[: start + 1]}{entry}, {text[start + 1 :]}"
    return text[:start] + entry + newline + " " * root.start_mark.column + text[start:]
