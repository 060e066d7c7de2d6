"""Commands that switch the mode, and empty the home folder."""

import shutil
from typing import Annotated

import typer

from senter_proxy.cli.options import (
    HomeOption,
    PoliciesOption,
    confirm,
    reports_mistakes,
    sources_from,
)
from senter_proxy.failure import Quotable
from senter_proxy.policy.modes import Mode

YesOption = Annotated[bool, typer.Option("--yes", "-y", "--acknowledge", help="Do not ask.")]


@reports_mistakes
def mode(
    new: Annotated[Mode | None, typer.Argument(metavar="[MODE]", case_sensitive=False)] = None,
    yes: YesOption = False,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """Show the mode, or set it: off, shadow, canary or active. A running proxy follows at once."""
    from senter_proxy.cli.running import ask_proxy
    from senter_proxy.policy.editing import write_mode

    sources = sources_from(home, policies)
    if new is not None:
        already = sources.user_policy.exists() or policies is None
        if new.acts and not yes and not (already and sources.load_policy().running_mode.acts):
            confirm(
                f"In {new}, the proxy answers in the upstream's place and stores conversations. "
                "Go on?"
            )
        sources.home.create()
        write_mode(sources.user_policy, new)
    policy = sources.load_policy()
    unacknowledged = f" ({policy.mode} is not acknowledged)" * (policy.mode != policy.running_mode)
    typer.echo(f"{policy.running_mode}{unacknowledged}")
    health = ask_proxy(sources.home, "/health")
    if health and health["mode"] != policy.running_mode:
        cause = health["problems"].get("policy", "it was started with --mode or other --policies")
        typer.echo(f"The running proxy is in {health['mode']}: {cause}", err=True)


@reports_mistakes
def purge(yes: YesOption = False, policies: PoliciesOption = None, home: HomeOption = None) -> None:
    """Delete the notebook, the decision log, dispatch.db and the admin token. Settings stay."""
    from senter_proxy.notebook.maintenance.purging import purge_servers, servers_of
    from senter_proxy.notebook.store.location import Location

    sources = sources_from(home, policies)
    folder = sources.home
    if folder.running_proxy():
        raise Quotable(f"a proxy is serving from {folder.path}; stop it first")
    # A policy that cannot be read stops this: it may name servers that hold the notebook.
    location = Location.of(folder, sources.load_policy().notebook)
    state, servers = folder.state_files(), servers_of(location)
    doomed = [f"{', '.join(path.name for path in state)} from {folder.path}"] * bool(state)
    doomed += [f"every replica's notebook from {' and '.join(servers)}"] * bool(servers)
    if doomed and not yes:
        confirm(f"This deletes {', and '.join(doomed)}. Go on?")
    removed = purge_servers(location) if servers else []
    for each in removed:
        typer.echo(f"removed {each}")
    for path in folder.state_files():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
        typer.echo(f"removed {path}")
    if not (state or removed):
        typer.echo(f"nothing to remove in {folder.path}")
