"""What the proxy saves: on recorded sessions, or on what it has seen."""

import json
import os
import shlex
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from senter_proxy.cli.options import (
    HomeOption,
    JsonOption,
    PoliciesOption,
    reports_mistakes,
    sources_from,
)
from senter_proxy.failure import Quotable
from senter_proxy.turn import Json

if TYPE_CHECKING:
    from senter_proxy.policy.loading import Settings
    from senter_proxy.replay.readers import Reading
    from senter_proxy.replay.report import Thresholds

HtmlOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an HTML page.")]
MaxCostOption = Annotated[
    float | None, typer.Option(help="Exit 1 if the bill is above this share of no proxy's.")
]
MinLocalOption = Annotated[
    float | None, typer.Option(help="Exit 1 if less than this share is answered locally.")
]


@reports_mistakes
def replay(
    sessions: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE_OR_FOLDER]", help="Default: choose among your agents' logs."),
    ] = None,
    as_json: JsonOption = False,
    html: HtmlOption = None,
    compare: Annotated[
        Path | None, typer.Option(metavar="POLICIES", help="Show what this policy would change.")
    ] = None,
    live: Annotated[
        bool,
        typer.Option("--live", help="Send each changed request both ways. This is billed."),
    ] = False,
    upstream: Annotated[
        str | None, typer.Option(metavar="URL", help="For --live and prices.")
    ] = None,
    max_cost_ratio: MaxCostOption = None,
    max_session_ratio: Annotated[
        float | None, typer.Option(help="The same, for any session.")
    ] = None,
    min_local_share: MinLocalOption = None,
    max_changes: Annotated[
        int | None, typer.Option(help="Exit 1 if --compare changes more turns.")
    ] = None,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """Run recorded sessions through the pipeline, with no upstream, and report the saving."""
    import asyncio
    import logging

    from senter_proxy.logs import configure_logging
    from senter_proxy.replay.readers import read_sessions
    from senter_proxy.replay.report import Thresholds, compared

    if max_changes is not None and compare is None:
        raise Quotable("--max-changes needs --compare")
    thresholds = Thresholds(max_cost_ratio, max_session_ratio, min_local_share, max_changes)
    # A script that has lost its argument must not pass for want of a report.
    sessions = sessions or _chosen(needs_one=as_json or bool(html) or thresholds != Thresholds())
    _check_page(html, sessions, compare, sources_from(home, policies).user_policy)
    configure_logging(logging.WARNING)
    settings = sources_from(home, policies, upstream=upstream).load()
    other = compare and sources_from(home, compare, upstream=upstream).load()
    reading = read_sessions(sessions)
    for problem in reading.problems:
        typer.echo(f"skipped {problem}", err=True)
    if not reading.requests:
        raise Quotable(f"{sessions} holds no session that can be read")
    result = asyncio.run(_replayed(reading, settings, live))
    for problem in result["problems"][len(reading.problems) :]:
        typer.echo(f"skipped {problem}", err=True)
    if other:
        changed = asyncio.run(_replayed(reading, other, live=False))
        result["comparison"] = compared(result, changed, str(compare))
    _show(result, as_json, html, thresholds)


@reports_mistakes
def report(
    days: Annotated[float | None, typer.Option(min=0, help="Only the last so many days.")] = None,
    as_json: JsonOption = False,
    html: HtmlOption = None,
    max_cost_ratio: MaxCostOption = None,
    min_local_share: MinLocalOption = None,
    home: HomeOption = None,
) -> None:
    """Report what the proxy has saved, or in shadow would have, from its decision log."""
    from senter_proxy.replay.report import Thresholds, of_log

    folder = sources_from(home, None).home
    _check_page(html, folder.decision_log, folder.policies)
    result = of_log(folder, since=0 if days is None else time.time() - days * 86_400)
    for problem in result["problems"]:
        typer.echo(f"skipped {problem}", err=True)
    if not result["requests"]:
        raise Quotable(f"no requests are logged in {folder.path}; serve in any mode but off first")
    _show(result, as_json, html, Thresholds(max_cost_ratio, min_local_share=min_local_share))


def _check_page(page: Path | None, *inputs: Path | None) -> None:
    """Before the work, which may take minutes."""
    if page is None:
        return
    if page.is_dir():
        raise Quotable(f"--html: {page} is a folder; name a file")
    if not page.parent.is_dir():
        raise Quotable(f"--html: {page} cannot be written, as there is no folder {page.parent}")
    if page.exists() and any(each and each.exists() and page.samefile(each) for each in inputs):
        raise Quotable(f"--html: {page} is an input, and would be overwritten")
    if page.exists():
        if not os.access(page, os.W_OK):
            raise Quotable(f"--html: {page} may not be written")
    elif not page.is_symlink():
        page.touch(exist_ok=False)
        page.unlink()


def _chosen(needs_one: bool) -> Path:
    """On a terminal, the log that the person picks. Elsewhere it lists them, and exits."""
    from senter_proxy.replay.nearby import offers, places

    found = offers()
    if not found:
        raise Quotable(f"give a file or a folder; there is no agent's log in {places()}")
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        for what, path in found:
            typer.echo(f"# {what}\nsenter-proxy replay {shlex.quote(str(path))}", err=needs_one)
        raise typer.Exit(2 if needs_one else 0)
    paths = {str(number): offer.path for number, offer in enumerate(found, 1)}
    for number, offer in enumerate(found, 1):
        typer.echo(f"{number}. {offer.what}", err=True)
    while (answer := typer.prompt("Replay which", default="1", err=True).strip()) not in paths:
        typer.echo(f"Give a number from 1 to {len(paths)}.", err=True)
    return paths[answer]


async def _replayed(reading: "Reading", settings: "Settings", live: bool) -> Json:
    from dataclasses import replace

    from senter_proxy.cli.progress import progress_bars
    from senter_proxy.replay.live import both_answers
    from senter_proxy.replay.logged_bill import beside_the_log
    from senter_proxy.replay.replayer import Step, replaying
    from senter_proxy.replay.report import of_replay
    from senter_proxy.wire.formats import FORMATS

    steps: list[Step] = []
    answers = {}
    async with replaying(settings) as replayer:
        with progress_bars() as progress:
            task = progress.add_task("replaying", total=len(reading.requests))
            async for step in replayer.steps(reading.requests):
                if live and step.versions:
                    wire = FORMATS[step.request.format]
                    answers[len(steps)] = await both_answers(settings.policy, wire, *step.versions)
                steps.append(replace(step, rewritten=None, versions=None))
                progress.advance(task)
    result = of_replay(steps, list(reading.problems))
    result["problems"] += [
        f"{turn['session']}: turn {turn['turn']} is no request that the proxy can read"
        for turn in result["turns"]
        if turn["reason"] == "unreadable"
    ]
    if logged := beside_the_log(steps, reading.asides):
        result["logged"] = logged
    if live:
        result["live"] = [result["turns"][index] | both for index, both in answers.items()]
    return result


def _show(result: Json, as_json: bool, html: Path | None, thresholds: "Thresholds") -> None:
    from senter_proxy.replay.views import print_report, write_page

    try:
        if as_json:
            typer.echo(json.dumps(result, indent=2))
        else:
            print_report(result)
    finally:  # a pager or `head` may close the pipe first
        if html:
            write_page(result, html)
    if broken := thresholds.broken_by(result):
        typer.echo("\n".join(broken), err=True)
        raise typer.Exit(1)
