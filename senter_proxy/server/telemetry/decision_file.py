"""The decision log on disk: JSON lines in a few files, limited by size and by age."""

import contextlib
import json
import logging
import os
import shutil
from logging.handlers import RotatingFileHandler
from pathlib import Path

import structlog

from senter_proxy.policy.home import Home
from senter_proxy.replay.decision_log import log_files
from senter_proxy.turn import Json

log = structlog.get_logger()

FILES = 4


class DecisionFile(RotatingFileHandler):
    def __init__(self, home: Home) -> None:
        super().__init__(home.decision_log, backupCount=FILES - 1, delay=True)
        self._home, self._failing = home, False

    def append(self, record: Json, max_bytes: int) -> None:
        self.maxBytes = max_bytes // FILES
        self.handle(logging.makeLogRecord({"msg": json.dumps(record)}))

    def erase_before(self, limit: float) -> None:
        """For a thread. Only files that are no longer appended to are rewritten."""
        assert self.lock
        try:
            with self.lock:
                if _expired_bytes(self._home.decision_log, limit, most_lines=1):
                    self.doRollover()
            for file in log_files(self._home):
                if file != self._home.decision_log and (expired := _expired_bytes(file, limit)):
                    self._cut(file, expired)
        except OSError:
            self._report_failure()

    def handleError(self, record: logging.LogRecord) -> None:
        self._report_failure()

    def _cut(self, file: Path, start: int) -> None:
        assert self.lock
        draft = file.with_name(f"{self._home.decision_log.name}.0")  # a name that purge knows
        try:
            with file.open("rb") as old, draft.open("wb") as new:
                old.seek(start)
                shutil.copyfileobj(old, new)
                read, is_empty = os.fstat(old.fileno()), new.tell() == 0
            with self.lock:
                if not os.path.samestat(read, file.stat()):
                    return  # rotated meanwhile; the next round finds it
                if is_empty:
                    file.unlink()
                else:
                    shutil.copymode(file, draft)
                    draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)

    def _report_failure(self) -> None:
        if not self._failing:
            log.error("the decision log cannot be written", file=self.baseFilename)
        self._failing = True


def _expired_bytes(file: Path, limit: float, most_lines: int | None = None) -> int:
    """Up to the end of the last record before the first that is young enough."""
    expired = read = found = 0
    with contextlib.suppress(FileNotFoundError), file.open("rb") as lines:
        for line in lines:
            read += len(line)
            with contextlib.suppress(ValueError, KeyError, TypeError):
                if json.loads(line)["time"] >= limit or found == most_lines:
                    break
                expired, found = read, found + 1
    return expired
