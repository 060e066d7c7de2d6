"""Starting a proxy in the background."""

import json
import subprocess
import sys
import time
from pathlib import Path

import typer

from senter_proxy.cli.running import ask_proxy
from senter_proxy.failure import Quotable
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Sources

PATIENCE_S = 15  # for the models. A first start downloads them, and relays meanwhile.


def start_proxy(sources: Sources, port: int, kept: dict[str, str], log: Path) -> None:
    """Returns once it listens. It has a session of its own, so Ctrl-C does not reach it."""
    asked = {"home": sources.home.path, "policies": sources.policies, "flags": sources.flags}
    argument = json.dumps(asked | {"port": port, "kept": kept}, default=str)
    log.touch(mode=0o600)
    with log.open("w") as stderr:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "senter_proxy.cli.run.proxy_main", argument],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
            text=True,
        )
    assert process.stdout
    try:
        with process.stdout:
            link = process.stdout.readline().strip()
    except KeyboardInterrupt:
        process.terminate()
        process.wait()
        raise
    if not link:
        process.wait()
        cause = log.read_text().strip().rpartition("\n")[2] or "it was killed"
        raise Quotable(f"the proxy did not start: {cause}")
    if sys.stderr.isatty():  # it holds the admin token
        typer.echo(link, err=True)
    _wait_for_models(sources.home)


def _wait_for_models(home: Home) -> None:
    """A program may send its only request at once."""
    until = time.monotonic() + PATIENCE_S
    while (health := ask_proxy(home, "/health")) and time.monotonic() < until:
        if health["ready"] or "encoder" in health["problems"]:
            return
        time.sleep(0.05)
