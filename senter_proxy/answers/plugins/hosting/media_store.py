"""What plugins make, in files whose names cannot be guessed."""

import contextlib
import os
import re
import secrets
from pathlib import Path

import filetype

from senter_proxy.failure import Unavailable

ROUTE = "/senter/media/"
_NAME = re.compile(r"[0-9a-f]{32}\.\w{2,5}")


def store(folder: Path, content: bytes, max_bytes: int) -> str:
    """The file's name. Its type is read from its content, so that no page or script is served."""
    kind = filetype.guess(content)
    if kind is None or not kind.mime.startswith(("image/", "video/", "audio/")):
        raise Unavailable("the service sent something that is no image, video or sound")
    if len(content) > max_bytes:
        raise Unavailable(f"the result has {len(content) / 2**20:.1f} MB; raise media.max_mb")
    name = f"{secrets.token_hex(16)}.{kind.extension}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _make_room(folder, max_bytes - len(content))
        with os.fdopen(os.open(folder / name, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(content)
    except OSError as error:
        with contextlib.suppress(OSError):
            (folder / name).unlink()
        raise Unavailable(f"cannot write to {folder}: {error.strerror}") from None
    return name


def find(folder: Path, name: str) -> Path | None:
    return folder / name if _NAME.fullmatch(name) and (folder / name).is_file() else None


def _make_room(folder: Path, room: int) -> None:
    with contextlib.suppress(FileNotFoundError):  # another job is making room too
        files = [(path.stat(), path) for path in folder.iterdir() if _NAME.fullmatch(path.name)]
        for status, path in sorted(files, key=lambda each: -each[0].st_mtime_ns):
            room -= status.st_size
            if room < 0:
                path.unlink()
