"""Running a program as the shell would have: on the same terminal, with its signals and status."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import typer

NOT_RUNNABLE, NOT_FOUND = 126, 127
_TYPED = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_TYPED, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


def check_program(name: str) -> None:
    if shutil.which(name) is None:
        if os.sep in name and Path(name).exists():
            raise _refusal(name, "it is not a program that can be run", NOT_RUNNABLE)
        raise _refusal(name, "no such program", NOT_FOUND)


def run_program(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Signals stay caught afterwards, so that one more Ctrl-C does not cut the ending short."""
    process: subprocess.Popen[bytes] | None = None
    early = []

    def pass_on(number: int, _: object) -> None:
        if process is None:
            early.append(number)
        elif not (number in _TYPED and _is_in_the_foreground()):  # else it has had its own
            process.send_signal(number)

    for number in _PASSED_ON:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, pass_on)
    try:
        process = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        raise _refusal(command[0], str(error.strerror), NOT_RUNNABLE) from None
    for each in early:
        process.send_signal(each)
    status = process.wait()
    return status if status >= 0 else 128 - status


def _is_in_the_foreground() -> bool:
    try:
        with Path(os.ctermid()).open("rb") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _refusal(name: str, cause: str, status: int) -> typer.Exit:
    typer.echo(f"senter-proxy: {name}: {cause}", err=True)
    return typer.Exit(status)
