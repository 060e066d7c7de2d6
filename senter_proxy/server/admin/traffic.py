"""The decision log as the dashboard reads it: once in full, and from then on only what is new."""

import contextlib
import os
import re
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from cachetools import LRUCache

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
BYTES_PER_BREATH = 2**18  # where lines are only searched
_OPENING = 64  # bytes, which hold a file's first time and so tell it from any other
_TIME = re.compile(rb'\{"time": (\d{1,12})')
_ID = re.compile(r"[0-9a-f]{16}")


def _breathe() -> None:
    time.sleep(0.0001)  # or the relay would wait 5 ms for the interpreter at each step


class _LogFile:
    """What has been read of one file, whatever rotation has since named it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.tallies: dict[int, Tally] = defaultdict(Tally)
        self.newest: deque[Json] = deque(maxlen=KEPT)
        self._read_to = 0
        self._spans: dict[int, tuple[int, int]] = {}  # of each grain's lines, in bytes
        self._by_second: LRUCache[tuple[int, int], dict[int, Tally]] = LRUCache(4)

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
                _breathe()

    def tallies_since(self, since: int) -> Iterator[tuple[int, Tally]]:
        """Each with the time at which it begins."""
        yield from (each for each in self.tallies.items() if each[0] >= since)
        if since % GRAIN_S and (span := self._spans.get(grain := since - since % GRAIN_S)):
            if span not in self._by_second:
                self._by_second[span] = self._read_by_second(*span)
            seconds = self._by_second[span].items()
            yield from (each for each in seconds if since <= each[0] < grain + GRAIN_S)

    def find(self, request_id: str) -> Json | None:
        mark = f'"id": "{request_id}"'.encode()
        with contextlib.suppress(FileNotFoundError), self.path.open("rb") as lines:
            while batch := lines.readlines(BYTES_PER_BREATH):
                for line in (line for line in batch if mark in line):
                    with contextlib.suppress(*NOT_A_RECORD):
                        Tally().count(record := parse_object(line))
                        return record
                _breathe()
        return None

    def _read_by_second(self, start: int, end: int) -> dict[int, Tally]:
        seconds: dict[int, Tally] = defaultdict(Tally)
        with contextlib.suppress(FileNotFoundError), self.path.open("rb") as lines:
            lines.seek(start)
            for number, line in enumerate(lines.read(end - start).splitlines(), 1):
                with contextlib.suppress(*NOT_A_RECORD):
                    record = parse_object(line)
                    seconds[int(record["time"])].count(record)
                if number % LINES_PER_BREATH == 0:
                    _breathe()
        return seconds

    def _count(self, line: bytes) -> None:
        with contextlib.suppress(*NOT_A_RECORD):
            record = parse_object(line)
            grain = int(record["time"] // GRAIN_S) * GRAIN_S
            self.tallies[grain].count(record)
            start, _ = self._spans.get(grain, (self._read_to - len(line), 0))
            self._spans[grain] = start, self._read_to
            if isinstance(record.get("id"), str):
                self.newest.append(record)


class Traffic:
    """Its methods read files, and are for one thread at a time."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._files: dict[bytes, _LogFile] = {}

    def overview(self, start: int, step: int, steps: int, since: int = 0) -> Json:
        """`since` leaves out the beginning of the first step."""
        tallies = chain.from_iterable(file.tallies_since(since) for file in self._caught_up())
        return overview(tallies, start, step, steps)

    def newest(self) -> list[Json]:
        records = (reversed(file.newest) for file in reversed(self._caught_up()))
        return list(islice(chain.from_iterable(records), KEPT))

    def find(self, request_id: str) -> Json | None:
        """At any age."""
        known = (record for record in self.newest() if record["id"] == request_id)
        files = reversed(self._files.values()) if _ID.fullmatch(request_id) else ()
        return next(filter(None, chain(known, (file.find(request_id) for file in files))), None)

    def _caught_up(self) -> list[_LogFile]:
        present = [self._read(path) for path in log_files(self._home)]
        self._files = dict(filter(None, present))
        return list(self._files.values())

    def _read(self, path: Path) -> tuple[bytes, _LogFile] | None:
        with contextlib.suppress(FileNotFoundError), path.open("rb") as lines:
            opening = lines.read(_OPENING)
            file = self._files.get(opening) or _LogFile(path)
            file.path = path
            file.read_on(lines)
            return opening, file
        return None
