import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from senter_proxy.cli.options import HomeOption, confirm, reports_mistakes, sources_from

if TYPE_CHECKING:
    from senter_proxy.policy.home import Home

_ONLY_THE_MODE = rb"((mode|acknowledged): [a-z]+\n)*"  # all that `mode` writes into a new file
_OWN_RULES = """\
# Your own rules, added to the shipped ones. Saved edits apply to the next request.
# To mend a misroute, put the message under the intent that it should have had.
intents:
  other:                # only the upstream can answer
    examples:
      # - good morning vietnam
  thanks:
    examples:
      # - you're a gem
  # An intent of your own needs examples and a reply:
  # office-wifi:
  #   examples: [what's the wifi password]
  #   replies: ['It is on the card by the door.']
"""


@reports_mistakes
def init(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Write the proposal unasked.")] = False,
    probe: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Look for a server here, and not on the usual ports."),
    ] = None,
    budget: Annotated[float, typer.Option(min=0, help="Dollars a month; 0: no budget.")] = 20,
    defaults: Annotated[
        bool,
        typer.Option("--defaults", help="Write every default instead, as it does in a script."),
    ] = False,
    home: HomeOption = None,
) -> None:
    """Propose a policy for your local servers and providers' keys."""
    from senter_proxy.policy.loading import DEFAULTS

    folder = sources_from(home, None).home
    text, mode = (DEFAULTS / "policies.yaml").read_text(encoding="utf-8"), _mode_set_in(folder)
    proposes = not defaults and (yes or bool(probe) or (sys.stdin.isatty() and sys.stderr.isatty()))
    if proposes:
        text = _proposal(folder, probe, budget)
        typer.echo(f"\n{text}")
        if mode is None:
            typer.echo("You have a policy already. Copy what you want from this one.")
        elif not yes:
            confirm(f"Write this to {folder.policies}?")
    for line in mode or ():
        text, found = re.subn(rf"(?m)^{line.partition(':')[0]}: .*", line, text)
        text += "" if found else f"{line}\n"
    folder.create()
    folder.rules.mkdir(mode=0o700, exist_ok=True)
    _write(folder.policies, text, is_kept=mode is None)
    _write(own := folder.rules / "mine.yaml", _OWN_RULES, is_kept=own.exists())
    if proposes:
        typer.echo("Next: `senter-proxy doctor`, then `senter-proxy run -- PROGRAM` or `serve`.")


def _proposal(folder: "Home", probe: list[str] | None, budget: float) -> str:
    from senter_proxy.cli.init.finding import find_providers, find_servers
    from senter_proxy.cli.init.proposal import proposal

    servers, providers = find_servers(probe), find_providers(folder.running_proxy())
    for each in (*servers, *providers):
        typer.echo(f"found   {each.name} at {each.url}, {each.evidence}")
    if not (servers or providers):
        typer.echo("found   no local server, and no provider's key")
    return proposal(servers, providers, budget)


def _mode_set_in(folder: "Home") -> list[str] | None:
    """None if the policy holds more than that, and so must stay."""
    written = folder.policies.read_bytes() if folder.policies.exists() else b""
    return written.decode().splitlines() if re.fullmatch(_ONLY_THE_MODE, written) else None


def _write(path: Path, text: str, is_kept: bool) -> None:
    from senter_proxy.policy.editing import replace_text

    if not is_kept:
        replace_text(path, text)
    typer.echo(f"{'kept' if is_kept else 'created':7} {path}")
