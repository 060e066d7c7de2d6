"""The decision log as the dashboard reads it: once in full, and from then on only what is new."""

import contextlib
import os
import re
import time
from collections import defaultdict, deque
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from senter_proxy.notebook.content.requests import KEPT
from senter_proxy.policy.home import Home
from senter_proxy.replay.decision_log import NOT_A_RECORD, log_files
from senter_proxy.server.admin.tally import Tally, overview
from senter_proxy.turn import Json
from senter_proxy.wire.coding import parse_object

GRAIN_S = 300
REACH_S = 31 * 86_400  # no overview looks further back
TAIL_BYTES = KEPT * 2048  # of a file: read at any age, for the list of requests
LINES_PER_BREATH = 20
_OPENING = 64  # bytes, which hold a file's first time and so tell it from any other
_TIME = re.compile(rb'\{"time": (\d{1,12})')


class _LogFile:
    """What has been read of one file, whatever rotation has since named it."""

    def __init__(self) -> None:
        self.tallies: dict[int, Tally] = defaultdict(Tally)
        self.newest: deque[Json] = deque(maxlen=KEPT)
        self._read_to = 0

    def read_on(self, lines: BinaryIO) -> None:
        tail, oldest = os.fstat(lines.fileno()).st_size - TAIL_BYTES, time.time() - REACH_S
        lines.seek(self._read_to)
        for number, line in enumerate(lines, 1):
            if not line.endswith(b"\n"):
                return
            self._read_to += len(line)
            stamp = _TIME.match(line)
            if self._read_to < tail and stamp and int(stamp[1]) < oldest:
                continue
            self._count(line)
            if number % LINES_PER_BREATH == 0:
                time.sleep(0.0001)  # or the relay would wait 5 ms for the interpreter at each step

    def _count(self, line: bytes) -> None:
        with contextlib.suppress(*NOT_A_RECORD):
            record = parse_object(line)
            self.tallies[int(record["time"] // GRAIN_S) * GRAIN_S].count(record)
            if isinstance(record.get("id"), str):
                self.newest.append(record)


class Traffic:
    """Its methods read files, and are for one thread at a time."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._files: dict[bytes, _LogFile] = {}

    def overview(self, start: int, step: int, steps: int) -> Json:
        tallies = chain.from_iterable(file.tallies.items() for file in self._caught_up())
        return overview(tallies, start, step, steps)

    def newest(self) -> list[Json]:
        records = (reversed(file.newest) for file in reversed(self._caught_up()))
        return list(islice(chain.from_iterable(records), KEPT))

    def _caught_up(self) -> list[_LogFile]:
        present = [self._read(path) for path in log_files(self._home)]
        self._files = dict(filter(None, present))
        return list(self._files.values())

    def _read(self, path: Path) -> tuple[bytes, _LogFile] | None:
        with contextlib.suppress(FileNotFoundError), path.open("rb") as lines:
            opening = lines.read(_OPENING)
            file = self._files.get(opening) or _LogFile()
            file.read_on(lines)
            return opening, file
        return None
