"""Settings that follow their files."""

import os
import time
from pathlib import Path

import structlog

from senter_proxy.policy.documents import PolicyError
from senter_proxy.policy.loading import Settings, Sources

log = structlog.get_logger()

# Editors empty or remove a file for a moment while they save. That is not a wish for defaults.
SAVE_GRACE_S = 1.0
FULL_LOOK_S = 1.0  # the shipped files are looked at this often; the user's, on every request

Stamp = tuple[int, int, int]
Stamps = dict[Path, Stamp]


class LiveSettings:
    """Looks at the files on each use. A watcher's delay would let a request slip past an edit."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.problem: str | None = None
        self._stamps = self._read_stamps()
        self._settings = sources.load(hurry=True)
        self._vanished_at: float | None = None
        self._own: dict[str, Stamp | None] = {}
        self._next_full_look = 0.0
        self._warn_if_unacknowledged()

    def current(self) -> Settings:
        is_due = self._vanished_at or time.monotonic() >= self._next_full_look
        if not is_due and all(_stamp(path) == stamp for path, stamp in self._own.items()):
            return self._settings
        self._next_full_look = time.monotonic() + FULL_LOOK_S
        self._own = {path: _stamp(path) for path in self._own_paths()}
        stamps = self._read_stamps()
        if not self._is_mid_save(stamps) and stamps != self._stamps:
            self._stamps = stamps
            self._reload()
        return self._settings

    def finish_loading(self) -> None:
        """For a thread, once the proxy listens: check and compile what the start left out."""
        try:
            self.sources.load()
        except PolicyError as error:
            self.problem = str(error)
            log.error("the rules have a fault", problem=self.problem)

    def _reload(self) -> None:
        try:
            if self.sources.user_policy not in self._stamps and self._settings.policy.fails_closed:
                cause = (
                    "is missing or empty, and had private rules or budgets; to drop them, write {}"
                )
                raise PolicyError(f"{self.sources.user_policy} {cause}")
            self._settings = self.sources.load()
        except PolicyError as error:
            self.problem = str(error)
            log.error("policy refused; the last good one stays", problem=self.problem)
        else:
            self.problem = None
            log.info("policy reloaded", mode=self._settings.policy.running_mode.value)
            self._warn_if_unacknowledged()

    def _warn_if_unacknowledged(self) -> None:
        policy = self._settings.policy
        if policy.running_mode is not policy.mode:
            log.warning(
                f"{policy.mode} is not acknowledged, so the proxy runs as shadow",
                mend=f"senter-proxy mode {policy.mode}",
            )

    def _is_mid_save(self, stamps: Stamps) -> bool:
        if self._stamps.keys() <= stamps.keys():
            self._vanished_at = None
            return False
        self._vanished_at = self._vanished_at or time.monotonic()
        return time.monotonic() - self._vanished_at < SAVE_GRACE_S

    def _read_stamps(self) -> Stamps:
        stamps = {path: _stamp(path) for path in self.sources.files()}
        return {path: stamp for path, stamp in stamps.items() if stamp and stamp[2]}

    def _own_paths(self) -> list[str]:
        """The user's files, and their folders, whose stamps change when a file is added."""
        folders = self.sources.rule_folders[1:]
        inside = (path for folder in folders for path in folder.rglob("*"))
        return list(map(str, (self.sources.user_policy, *folders, *inside)))


def _stamp(path: Path | str) -> Stamp | None:
    try:
        status = os.stat(path)  # noqa: PTH116  (pathlib would take three times as long)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size
