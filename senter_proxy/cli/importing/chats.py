"""Importing another assistant's conversations: reading all, choosing owners, storing, learning."""

import asyncio
import contextlib
import logging
import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import typer
from rich.progress import Progress, TaskID

from senter_proxy.cli.importing.learning import learn, models_for
from senter_proxy.cli.importing.owners import Recipient, client_keys, recipients
from senter_proxy.cli.importing.transcribing import transcript_of
from senter_proxy.cli.notebook_basics import admin_of, one_line
from senter_proxy.cli.progress import progress_bars
from senter_proxy.cli.running import ask_proxy
from senter_proxy.failure import Quotable
from senter_proxy.logs import configure_logging
from senter_proxy.models.roster import Models
from senter_proxy.notebook.maintenance.transcripts import Transcript, storing
from senter_proxy.notebook.store.database import Database
from senter_proxy.policy.loading import Settings, Sources
from senter_proxy.policy.modes import Mode
from senter_proxy.replay.readers.conversation import Conversation
from senter_proxy.replay.readers.downloads import read_download
from senter_proxy.replay.summary import counted

MOST_NAMED = 10  # problems


def import_chats(path: Path, sources: Sources, owner: str | None, skip_unreadable: bool) -> None:
    os.umask(0o077)
    configure_logging(logging.WARNING)
    settings, chats = sources.load(), _read(path, skip_unreadable)
    admin = admin_of(sources.home.path, sources.policies, may_create=owner is None)
    named = admin.owner(owner) if owner else None
    people = list(dict.fromkeys(chat.person for chat in chats))
    with admin.database.writing() as db:
        owners = recipients(db, people, named, client_keys(settings.policy))
    for each in owners.values():
        typer.echo(one_line(each.description))
    health = ask_proxy(sources.home, "/health")
    proxy_learns = bool(health and Mode(health["mode"]).decides)
    with contextlib.closing(admin.database):  # after Ctrl-C, this ends the storing
        asyncio.run(_import(chats, owners, admin.database, settings, proxy_learns))
    if settings.policy.notebook.scope == "conversation":
        typer.echo("No chat will be told of them while notebook.scope is `conversation`.")


def _read(path: Path, skip_unreadable: bool) -> list[Conversation]:
    download = read_download(path)
    if download.damage and not skip_unreadable:
        hint = ", or pass --skip-unreadable to take the rest" * bool(download.conversations)
        raise Quotable(f"{one_line(download.damage[0])}. Nothing was imported; mend it{hint}")
    skipped = [*download.damage, *download.omissions]
    for problem in skipped[:MOST_NAMED]:
        typer.echo(f"skipped {one_line(problem)}", err=True)
    if more := skipped[MOST_NAMED:]:
        typer.echo(f"skipped {len(more):,} more", err=True)
    if not download.conversations:
        raise Quotable(f"{path} holds no conversation of ChatGPT, Claude or Open WebUI")
    return download.conversations


async def _import(
    chats: Sequence[Conversation],
    owners: dict[str, Recipient],
    store: Database,
    settings: Settings,
    proxy_learns: bool,
) -> None:
    async with models_for(settings.policy) as models:
        with progress_bars() as progress:
            transcripts, left_out = await _transcripts(chats, owners, settings, models, progress)
            show = partial(_show, progress, progress.add_task("storing"))
            renews = settings.policy.notebook.retention_days is not None
            added = await store.job(lambda: store.in_steps(storing, transcripts, renews, show))
        typer.echo(
            f"added {counted(added.sessions, 'session')}, {counted(added.moments, 'moment')}"
        )
        if added.cut:
            typer.echo(f"left out what had been forgotten, from {counted(added.cut, 'moment')}")
        for cause, count in left_out.items():
            typer.echo(f"left out {counted(count, 'conversation')}: {cause}")
        if proxy_learns:
            typer.echo("The running proxy is learning from them; /health shows its backlog.")
            return
        with progress_bars() as progress:
            show = partial(_show, progress, progress.add_task("learning"))
            problem = await learn(store, models, settings.policy, show)
    if problem:
        typer.echo(f"The proxy will learn from the rest when it runs: {problem}", err=True)


async def _transcripts(
    chats: Sequence[Conversation],
    owners: dict[str, Recipient],
    settings: Settings,
    models: Models,
    progress: Progress,
) -> tuple[list[Transcript], Counter[str]]:
    transcripts, left_out = [], Counter[str]()
    for chat in progress.track(chats, description="reading"):
        await asyncio.sleep(0)  # Ctrl-C takes effect only here
        try:
            transcripts.append(await transcript_of(chat, owners[chat.person], settings, models))
        except Quotable as cause:
            left_out[str(cause)] += 1
    return transcripts, left_out


def _show(progress: Progress, task: TaskID, done: int, total: int) -> None:
    progress.update(task, completed=done, total=total, visible=total > 0)
