"""The files that a path stands for: itself, a folder's or a zip's, and unpacked."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from senter_proxy.failure import Quotable
from senter_proxy.replay.readers.problems import Problems
from senter_proxy.wire.coding import Unreadable, decompress

MAX_FILE_BYTES = 2**31
_DATA = re.compile(r"\.jsonl?(\.gz|\.zst)?$", re.I)
_ARCHIVE = re.compile(r"\.(tar|tgz|tar\.\w+|7z|rar)$", re.I)
# OpenAI's privacy portal packs ChatGPT's export into another zip.
_INNER_EXPORT = re.compile(r"(^|/)conversations[^/]*\.zip$", re.I)
# What macOS, Claude Code and the exports keep beside the conversations.
_BESIDE = re.compile(
    r"(^|/)(\._|tool-results/)|\.meta\.json$|(^|/)(sessions-index|users?|user_settings|projects"
    r"|memories|message_feedback|model_comparisons|shared_conversations|export_manifest)\.json$"
)
# zipfile raises RuntimeError for a password, and for a method that it does not know.
_DAMAGED = (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile, RuntimeError, Unreadable)


class File(NamedTuple):
    label: str  # its path inside what was given
    raw: bytes
    problems: Problems


def files_at(path: Path, found: list[str]) -> Iterator[File]:
    """What cannot be opened joins `found`."""
    path.stat()  # a wrong path is a mistake in the command, and raises
    root = path if path.is_dir() else path.parent
    # Claude Code keeps a session's sub-agents in a folder of the session's name.
    folder = path if path.is_dir() else root / path.stem / "subagents"
    inside = [
        each
        for each in sorted(folder.rglob("*"))
        if each.is_file() and (each.suffix.lower() == ".zip" or _is_data(each.relative_to(root)))
    ]
    for each in inside if path.is_dir() else [path, *inside]:
        problems = Problems(found, str(each))
        try:
            yield from _opened(each, each.relative_to(root).as_posix(), problems)
        except _DAMAGED:
            problems.add("cannot be unpacked: it is damaged, cut off or has a password")
        except OSError as error:
            problems.add(error.strerror)
        except Quotable as error:
            problems.add(error)


def _is_data(path: Path | PurePosixPath) -> bool:
    return bool(_DATA.search(path.name)) and not _BESIDE.search(path.as_posix())


def _opened(path: Path, label: str, problems: Problems) -> Iterator[File]:
    if _ARCHIVE.search(label):
        raise Quotable("unpack it, and give the folder")
    if path.suffix.lower() != ".zip":
        with path.open("rb") as stream:
            yield File(label, _unpacked(stream, label), problems)
        return
    yield from _members(path, label, problems)


def _members(source: Path | IO[bytes], label: str, problems: Problems) -> Iterator[File]:
    with zipfile.ZipFile(source) as archive:
        for name in sorted(archive.namelist()):
            inner = Problems(problems.found, f"{problems.where}/{name}")
            if _is_data(PurePosixPath(name)):
                with archive.open(name) as member:
                    yield File(f"{label}/{name}", _unpacked(member, name), inner)
            elif _INNER_EXPORT.search(name) and isinstance(source, Path):
                with archive.open(name) as member:
                    yield from _members(member, f"{label}/{name}", inner)


def _unpacked(stream: IO[bytes], name: str) -> bytes:
    packing = PurePosixPath(name).suffix.lower()
    source = gzip.GzipFile(fileobj=stream) if packing == ".gz" else stream
    raw = bytearray()
    while piece := source.read(2**24):
        raw += piece
        if len(raw) > MAX_FILE_BYTES:
            raise Quotable("larger than the limit of 2 GB; split it")
    return decompress(bytes(raw), "zstd" if packing == ".zst" else None, MAX_FILE_BYTES)
