from typing import Annotated

import typer

from senter_proxy.cli.options import (
    HomeOption,
    PoliciesOption,
    mode_names,
    reports_mistakes,
    sources_from,
)


@reports_mistakes
def run(
    command: Annotated[list[str], typer.Argument(help="The program and its arguments, after --.")],
    upstream: Annotated[str | None, typer.Option(metavar="URL", help="As for serve.")] = None,
    mode: Annotated[
        str | None, typer.Option(metavar="MODE", autocompletion=mode_names, help="As for serve.")
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="For a proxy that it starts. Default: a free one.")
    ] = 0,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """Run a program through the proxy, as in `run -- claude`. It ends with the bill and saving."""
    from senter_proxy.cli.run.launch import launch

    sources = sources_from(home, policies, upstream=upstream, mode=mode)
    raise typer.Exit(launch(command, sources, port))
