"""What the commands share: options, and how a mistake is reported."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ParamSpec

import typer

from senter_proxy.failure import Quotable
from senter_proxy.policy.modes import Mode

if TYPE_CHECKING:
    from senter_proxy.policy.loading import Sources

P = ParamSpec("P")

HomeOption = Annotated[
    Path | None, typer.Option("--home", help="Folder for state. Default: SENTER_HOME or ~/.senter.")
]
PoliciesOption = Annotated[
    Path | None,
    typer.Option("--policies", help="Laid over the defaults. Default: policies.yaml in the home."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def sources_from(home: Path | None, policies: Path | None, **flags: str | None) -> "Sources":
    from senter_proxy.policy.home import Home
    from senter_proxy.policy.loading import Sources

    named = {f"--{name.replace('_', '-')}": value for name, value in flags.items()}
    return Sources(Home.find(home), policies and policies.expanduser(), named)


def mode_names() -> list[str]:
    """For completion. The option stays text, so that the policy's own check words a mistake."""
    return list(Mode)


def confirm(question: str) -> None:
    try:
        typer.confirm(question, abort=True, err=True)
    except typer.Abort:
        hint = "" if sys.stdin.isatty() else "; pass --yes to go on without being asked"
        raise Quotable(f"nothing was changed{hint}") from None


def reports_mistakes(command: Callable[P, None]) -> Callable[P, None]:
    """One line and status 2, in place of a traceback."""

    @wraps(command)
    def run(*args: P.args, **named: P.kwargs) -> None:
        try:
            command(*args, **named)
        except BrokenPipeError:
            raise
        except (Quotable, OSError) as error:
            message = str(error)
            if isinstance(error, OSError) and error.filename:
                message = f"{error.filename}: {error.strerror}"
            typer.echo(f"senter-proxy: {message}", err=True)
            raise typer.Exit(2) from None

    return run
