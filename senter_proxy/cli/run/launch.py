"""The steps of one run, in order."""

import contextlib
import os
import time
from collections.abc import Sequence
from pathlib import Path

import typer

from senter_proxy.cli.run.apis import Api, is_same_server, is_the_proxy
from senter_proxy.cli.run.clients import Aider, ClaudeCode, Client, given
from senter_proxy.cli.run.codex import Codex
from senter_proxy.cli.run.matching import (
    is_set_for_serve,
    kept_providers,
    objection,
    with_providers,
)
from senter_proxy.cli.run.program import check_program, run_program
from senter_proxy.cli.run.sharing import Sharing
from senter_proxy.cli.run.starting import start_proxy
from senter_proxy.cli.running import ask_proxy
from senter_proxy.failure import Quotable
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Sources
from senter_proxy.upstreams.destinations import Destination, destinations
from senter_proxy.wire.credentials import key_headers

CLIENTS = {"claude": ClaudeCode, "codex": Codex, "aider": Aider}


def launch(command: Sequence[str], sources: Sources, port: int) -> int:
    check_program(command[0])
    home, client = sources.home, CLIENTS.get(Path(command[0]).name, Client)(command)
    sharing = Sharing(home)
    with sharing.using():
        with sharing.turn():
            if home.running_proxy() is None:
                _start(client, sources, port, sharing.log)
            elif port or sources.policies or any(sources.flags.values()):
                raise Quotable(
                    f"a proxy is already serving from {home.path}, with settings of its own; "
                    "leave out --policies, --upstream, --mode and --port, or give another --home"
                )
        _point(client, sources)
        since = time.time()
        status = run_program(client.command, client.environment)
        with contextlib.suppress(Quotable):
            _ask_destinations(client, home)  # it answers once its log is complete
    from senter_proxy.cli.run.summary import summary_since  # slow to import

    with contextlib.suppress(OSError):  # the terminal may be gone
        _say(summary_since(home, since))
    return status


def _start(client: Client, sources: Sources, port: int, log: Path) -> None:
    policy = sources.load_policy()
    kept = kept_providers(client, sources, policy)
    _objections(client, destinations(with_providers(policy, kept)), None)  # refuse before the wait
    start_proxy(sources, port, kept, log)


def _point(client: Client, sources: Sources) -> None:
    ends, proxy = _ask_destinations(client, sources.home), str(sources.home.running_proxy())
    for api in client.apis:
        is_elsewhere = is_set_for_serve(client, api) and not is_the_proxy(proxy)
        if is_elsewhere and ends[api.format] != destinations(sources.load_policy())[api.format]:
            raise Quotable(f"the proxy at {proxy} has another upstream than the policy; see --home")
    objections = _objections(client, ends, proxy)
    for api in client.apis:
        to = ends[api.format]
        if objections[api]:
            _say(f"{api.title} is left as it is, and bypasses the proxy: {objections[api]}.")
            continue
        usual = client.chosen(api).values() or [api.provider]
        is_new = not all(is_same_server(url, to.url) for url in usual)
        if is_new:
            _say(f"requests to {api.title} go to {to.url}.")
        any_key_will_do = is_new and not to.needs_key and not client.chosen(api)
        client.point_at(api, f"{proxy}{api.path}", any_key_will_do)
    _bypass_forward_proxies(client.environment)


def _objections(
    client: Client, ends: dict[str, Destination], proxy: str | None
) -> dict[Api, str | None]:
    found = {api: objection(client, api, ends[api.format], proxy) for api in client.apis}
    if all(found.values()):
        raise Quotable(f"{client.command[0]} was not started: {found[client.apis[0]]}.")
    return found


def _ask_destinations(client: Client, home: Home) -> dict[str, Destination]:
    """Of the proxy itself, whose flags and variables may differ from ours."""
    names = [name for api in client.apis for name in api.key_variables]
    refusal = Quotable("it has stopped")
    for key in given(names, os.environ).values() or [""]:
        try:
            if answer := ask_proxy(home, "/senter/destinations", headers=key_headers(key)):
                return {name: Destination(**each) for name, each in answer.items()}
        except Quotable as error:
            refusal = error
    raise Quotable(f"cannot use the proxy of {home.path}: {refusal}")


def _bypass_forward_proxies(environment: dict[str, str]) -> None:
    """Many clients would send a request for loopback, and its key, through one."""
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in environment):
        listed = environment.get("no_proxy") or environment.get("NO_PROXY")
        if listed != "*":
            added = f"{listed},127.0.0.1" if listed else "127.0.0.1"
            environment |= {"no_proxy": added, "NO_PROXY": added}


def _say(line: str) -> None:
    typer.echo(f"senter-proxy: {line}", err=True)
