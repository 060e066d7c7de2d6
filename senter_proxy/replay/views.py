"""Showing a report: on a terminal, or as one HTML page that needs nothing else."""

from pathlib import Path

import jinja2
import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from senter_proxy.language.text import excerpt, printable
from senter_proxy.replay.figures import BILLINGS
from senter_proxy.replay.summary import remarks_on, summary_of
from senter_proxy.replay.tables import Table, both_bills, tables_of
from senter_proxy.turn import Json

CELL = 300  # characters on a terminal; the page and --json show all


def print_report(report: Json) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = 140
    summary = Text(printable("\n".join(summary_of(report))), "bold")
    console.print(summary, soft_wrap=True)
    for line in (*remarks_on(report), ""):
        console.print(Text(line), soft_wrap=True)
    for table in (*both_bills(report), *tables_of(report)):
        _print_table(console, table)
    if console.is_terminal:  # where the opening has scrolled away
        console.print(summary, soft_wrap=True)


def _print_table(console: Console, table: Table) -> None:
    shown = rich.table.Table(
        title=Text(table.title, "bold"), title_justify="left", box=rich.box.SIMPLE_HEAD
    )
    for index, column in enumerate(table.columns):
        is_number = table.numeric and index >= table.words
        shown.add_column(column, justify="right" if is_number else "left", overflow="fold")
    for row in table.rows:
        shown.add_row(*(Text(printable(excerpt(cell, CELL))) for cell in row))
    console.print(shown)
    if table.note:
        console.print(Text(f"{table.note}\n"))


def write_page(report: Json, path: Path) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("senter_proxy.replay", ""), autoescape=True, trim_blocks=True
    )
    page = templates.get_template("report.html").render(
        report=report,
        summary=summary_of(report),
        both_bills=both_bills(report),
        remarks=remarks_on(report),
        tables=tables_of(report),
        billings=BILLINGS,
    )
    path.touch(mode=0o600)
    path.write_text(page, encoding="utf-8", errors="replace")
