"""The senter-proxy command. Commands import what they need as they run, to keep --help quick."""

from typing import Annotated

import typer

from senter_proxy import __version__
from senter_proxy.cli import doctor, explain, home, notebook, replay, review, serve
from senter_proxy.cli.importing.command import import_
from senter_proxy.cli.init.command import init as init_command
from senter_proxy.cli.run.command import run as run_command

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # rich would double the time of --help
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"senter-proxy {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A transparent proxy that answers what needs no big model, and hands the rest on."""


app.command()(init_command)
app.command(context_settings={"allow_interspersed_args": False})(run_command)
for command in (serve.serve, explain.explain, home.mode, replay.replay, replay.report):
    app.command()(command)
notebook.app.command("import")(import_)
notebook.app.add_typer(review.app)
app.add_typer(notebook.app, name="notebook")
app.command()(doctor.doctor)
app.command()(home.purge)
