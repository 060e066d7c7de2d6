"""The locks by which runs share a proxy, and it stops after the last, however that one ends."""

import contextlib
import fcntl
import os
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from senter_proxy.policy.home import Home


class Sharing:
    def __init__(self, home: Home) -> None:
        home.create()
        home.runs.mkdir(mode=0o700, exist_ok=True)
        self.log = home.runs / "proxy.log"
        self._turn = home.runs / "turn.lock"  # a run's, while it arrives or leaves
        self._use = home.runs / "use.lock"  # shared by the runs; the proxy takes it to stop
        self._life = home.runs / "life.lock"  # a started proxy's, until its process ends

    def turn(self) -> IO[str]:
        return _locked(self._turn, fcntl.LOCK_EX)

    @contextlib.contextmanager
    def using(self) -> Iterator[None]:
        """After the last use, it waits until a proxy that a run has started is gone."""
        with self.turn():
            use = _locked(self._use, fcntl.LOCK_SH)
        try:
            yield
        finally:
            with self.turn():
                use.close()
                if not self._is_in_use():
                    _locked(self._life, fcntl.LOCK_EX).close()

    def stop_after_the_last_run(self) -> None:
        """For the proxy's process. It keeps both locks, so that a new run waits for its end."""
        fcntl.flock(os.open(self._life, os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)

        def watch() -> None:
            fcntl.flock(os.open(self._use, os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=watch, daemon=True).start()

    def _is_in_use(self) -> bool:
        """By a run, and not by a proxy that is stopping."""
        return not _is_free(self._use, fcntl.LOCK_EX) and _is_free(self._use, fcntl.LOCK_SH)


def _locked(path: Path, kind: int) -> IO[str]:
    """Closing it unlocks. filelock has no shared lock that a process's end releases."""
    with contextlib.ExitStack() as unless_locked:
        file = unless_locked.enter_context(path.open("a+"))
        fcntl.flock(file, kind)
        unless_locked.pop_all()
    return file


def _is_free(path: Path, kind: int) -> bool:
    try:
        _locked(path, kind | fcntl.LOCK_NB).close()
    except BlockingIOError:
        return False
    return True
