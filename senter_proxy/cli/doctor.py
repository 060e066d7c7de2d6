import json
from typing import Annotated

import typer

from senter_proxy.cli.options import (
    HomeOption,
    JsonOption,
    PoliciesOption,
    reports_mistakes,
    sources_from,
)

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@reports_mistakes
def doctor(
    upstream: Annotated[str | None, typer.Option(metavar="URL", help="As for serve.")] = None,
    as_json: JsonOption = False,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """Check the policy, models, store, plugins and upstreams. Status 1 if any of them fails."""
    import asyncio

    from senter_proxy.cli.checkup import examine

    checks = asyncio.run(examine(sources_from(home, policies, upstream=upstream)))
    if as_json:
        typer.echo(json.dumps([check._asdict() for check in checks], indent=2))
    else:
        for check in checks:
            state = typer.style(f"{check.state:4}", fg=_COLOURS[check.state])
            typer.echo(f"{state}  {check.part}: {check.detail}")
            if check.mend:
                typer.echo(f"      mend: {check.mend}")
    raise typer.Exit(any(check.state == "fail" for check in checks))
