"""The senter-proxy command. Commands import what they need as they run, to keep --help quick."""

import typer

from senter_proxy.cli import doctor, explain, home, notebook, replay, review, serve

app = typer.Typer(
    help="A transparent proxy that answers what needs no big model, and hands the rest on.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # rich would double the time of --help
)
for command in (serve.serve, home.init, explain.explain, home.mode, replay.replay, replay.report):
    app.command()(command)
notebook.app.add_typer(review.app)
app.add_typer(notebook.app, name="notebook")
app.command()(doctor.doctor)
app.command()(home.purge)
