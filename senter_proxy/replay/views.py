"""Showing a report: on a terminal, or as one HTML page that needs nothing else."""

from pathlib import Path

import jinja2
import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from senter_proxy.language.text import excerpt, printable
from senter_proxy.replay.figures import BILLINGS
from senter_proxy.replay.logged_bill import in_words
from senter_proxy.replay.tables import headline, tables_of
from senter_proxy.turn import Json

CELL = 300  # characters on a terminal; the page and --json show all


def print_report(report: Json) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = 140
    # The figures come last, where the eye is when the output ends.
    for table in sorted(tables_of(report), key=lambda each: each.numeric):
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
    console.print(Text(headline(report), "bold"))
    for line in _remarks(report):
        console.print(Text(line), soft_wrap=True)


def _remarks(report: Json) -> list[str]:
    lines = in_words(report["logged"]) if "logged" in report else []
    if (saved := report.get("pointers_would_save", 0)) > 0:
        share = saved / report["cost"]["with_cache"]["no_proxy"]
        lines.append(
            f"`handoff.repeats: pointer` would save about ${saved:,.2f} more, or {share:.1%} of "
            "the bill with no proxy."
        )
    return lines


def write_page(report: Json, path: Path) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("senter_proxy.replay", ""), autoescape=True, trim_blocks=True
    )
    page = templates.get_template("report.html").render(
        report=report,
        headline=headline(report),
        remarks=_remarks(report),
        tables=tables_of(report),
        billings=BILLINGS,
    )
    path.touch(mode=0o600)
    path.write_text(page, encoding="utf-8", errors="replace")
