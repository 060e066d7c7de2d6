"""The policy file as it is on disk, and an edit of it that has been checked."""

import codecs
import contextlib
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from senter_proxy.policy.documents import MAX_FILE_BYTES, PolicyError, parse_document, read_text
from senter_proxy.policy.loading import Sources
from senter_proxy.policy.schema import Policy
from senter_proxy.server.admin.policy.changes import (
    Change,
    changes_between,
    overridden_changes,
    warnings_about,
)
from senter_proxy.server.admin.policy.hiding import Hidden
from senter_proxy.turn import Json


def version_of(path: Path) -> str:
    """Not a hash of the text, against which the keys in it could be guessed."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return "absent"
    stamp = (status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size)
    return hashlib.sha256(repr(stamp).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Draft:
    text: str  # for the file
    policy: Policy
    changes: list[Change]
    warnings: list[str]
    hidden: Hidden

    @property
    def guarded(self) -> list[Change]:
        return [change for change in self.changes if change.guard]

    def as_dict(self) -> Json:
        changes = [each.as_dict() for each in self.changes]
        for each in changes:
            each |= {
                side: each[side] and self.hidden.scrubbed(each[side])
                for side in ("before", "after")
            }
        return {"changes": changes, "warnings": self.warnings}


@dataclass(frozen=True)
class PolicyFile:
    sources: Sources
    running: Policy
    version: str
    text: str
    hidden: Hidden
    has_bom: bool

    @classmethod
    def read(cls, sources: Sources, running: Policy) -> Self:
        path = sources.user_policy
        version, text, has_bom = version_of(path), "", False
        if path.exists():
            text, has_bom = read_text(path), path.read_bytes().startswith(codecs.BOM_UTF8)
        known = filter(None, (*running.access.keys, running.access.token))
        return cls(sources, running, version, text, Hidden.of(path.name, text, known), has_bom)

    def edited(self, typed: str) -> Draft:
        """Raises a `PolicyError` that names the line."""
        name = self.hidden.name
        if len(typed.encode()) > MAX_FILE_BYTES:
            raise PolicyError(f"{name}: larger than the limit of {MAX_FILE_BYTES // 1024} KB")
        try:
            text = self._as_the_file_is_saved(self.hidden.restored(typed.removeprefix("\ufeff")))
            document = parse_document(name, text.removeprefix("\ufeff"))
            policy = self.sources.load_policy(document)
        except PolicyError as error:
            raise PolicyError(self.hidden.scrubbed(str(error))) from None
        if len(text.encode()) > MAX_FILE_BYTES:
            raise PolicyError(f"{name}: with its keys, it is over {MAX_FILE_BYTES // 1024} KB")
        on_disk: Json = {}
        with contextlib.suppress(PolicyError):
            on_disk = parse_document(name, self.text).data
        changes = changes_between(self.running, policy)
        changes += overridden_changes(self.sources, on_disk, document.data)
        return Draft(text, policy, changes, list(warnings_about(self.running, policy)), self.hidden)

    def _as_the_file_is_saved(self, text: str) -> str:
        """A browser drops carriage returns. An empty file would be taken for one being saved."""
        if "\r\n" in self.text and "\r" not in text:
            text = text.replace("\n", "\r\n")
        return "\ufeff" * self.has_bom + (text or "\n")
