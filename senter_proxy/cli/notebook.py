"""`senter-proxy notebook`. It works on the store itself, whether or not the proxy is running."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from senter_proxy.cli.notebook_basics import (
    OwnerOption,
    admin_of,
    fact_line,
    owner_line,
    print_rows,
    when,
)
from senter_proxy.cli.options import (
    HomeOption,
    JsonOption,
    PoliciesOption,
    reports_mistakes,
    sources_from,
)
from senter_proxy.language.text import excerpt, printable

app = typer.Typer(help="Search, teach, prune and move the notebook.", no_args_is_help=True)


def _default_key() -> str | None:
    from senter_proxy.wire.credentials import owner_key

    key = os.environ.get("OPENAI_API_KEY")
    return owner_key(key) if key else None


@app.command()
@reports_mistakes
def search(
    query: str,
    limit: Annotated[int, typer.Option(min=1, help="Most results.")] = 10,
    owner: OwnerOption = None,
    as_json: JsonOption = False,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """Find moments by words, meaning and date ("the lease, in March")."""
    admin, encoder = (
        admin_of(home, policies),
        sources_from(home, policies).load_policy().senter.encoder,
    )
    found = admin.search(admin.owner(owner), query, encoder)[:limit]
    rows = [
        {
            "id": f"m_{p.moment_id}",
            "session": p.session_id,
            "time": p.time,
            "role": p.role,
            "text": p.text,
        }
        for p in found
    ]
    lines = [f"m_{p.moment_id}  {when(p.time)}  {p.role}: {excerpt(p.text, 500)}" for p in found]
    print_rows(rows, lines, as_json, "nothing found")


@app.command()
@reports_mistakes
def show(
    item: Annotated[str | None, typer.Argument(help="A session (s_3) or a moment (m_41).")] = None,
    owner: OwnerOption = None,
    as_json: JsonOption = False,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """List the sessions, or show one session or moment in full."""
    from senter_proxy.wire import yaml_text

    admin = admin_of(home, policies)
    if item is not None:
        shown = admin.show(item, admin.owner(owner) if owner else None)
        typer.echo(json.dumps(shown, indent=2) if as_json else yaml_text.dump(shown).rstrip())
        return
    rows = admin.sessions(admin.owner(owner))
    lines = [
        f"s_{r['id']}  {when(r['last_touched'])}  {r['task_status']:11}  {r['task']}" for r in rows
    ]
    print_rows(rows, lines, as_json, "no sessions")


@app.command()
@reports_mistakes
def facts(
    history: Annotated[
        bool, typer.Option("--history", help="Include replaced, doubted and rejected facts.")
    ] = False,
    owner: OwnerOption = None,
    as_json: JsonOption = False,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """List the facts in use about an owner."""
    admin = admin_of(home, policies)
    rows = admin.facts(admin.owner(owner), history)
    print_rows(rows, list(map(fact_line, rows)), as_json, "no facts")


@app.command()
@reports_mistakes
def remember(
    fact: str,
    kind: Annotated[str | None, typer.Option(help="contact, preference or note.")] = None,
    owner: OwnerOption = None,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """Teach a fact. In an empty notebook it goes to the owner of OPENAI_API_KEY."""
    admin = admin_of(home, policies, may_create=True)
    typer.echo(f"remembered: {admin.remember(admin.owner(owner, _default_key()), fact, kind)}")


@app.command()
@reports_mistakes
def forget(
    what: Annotated[
        str, typer.Argument(help="A fact (f_2), moment (m_41), session (s_3), or words.")
    ],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask on a terminal.")] = False,
    owner: OwnerOption = None,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """Show an item and all that was made from it, then erase them."""
    admin = admin_of(home, policies)
    removal = admin.would_forget(owner_id := admin.owner(owner), what)
    for item in removal.items:
        kind = item["kind"] if item["whole"] else f"part of a {item['kind']}"
        typer.echo(printable(f"{item['id']}  {kind}: {item['text']}"), err=not dry_run)
    if removal.more:
        typer.echo(f"and {removal.more:,} more", err=not dry_run)
    if removal.spared:
        left = f"{removal.spared:,} other moments hold these words; run this again to erase them"
        typer.echo(left, err=not dry_run)
    if dry_run:
        return
    if sys.stdin.isatty() and not yes:
        typer.confirm("Erase these for good?", abort=True, err=True)
    typer.echo(printable(f"forgot {admin.forget(owner_id, what).name}"))


@app.command()
@reports_mistakes
def compact(policies: PoliciesOption = None, home: HomeOption = None) -> None:
    """Fold old moments into summaries now, for every owner."""
    retention = sources_from(home, policies).load_policy().notebook.retention_days
    done = admin_of(home, policies).compact(retention)
    typer.echo(
        f"folded {done.folded} moments into {done.summaries} summaries; erased {done.erased}"
    )


@app.command()
@reports_mistakes
def owners(
    as_json: JsonOption = False, policies: PoliciesOption = None, home: HomeOption = None
) -> None:
    """List the owners: one for each credential and user name."""
    rows = admin_of(home, policies).owners()
    print_rows(rows, list(map(owner_line, rows)), as_json, "no owners")


@app.command()
@reports_mistakes
def merge(
    source: str, target: str, policies: PoliciesOption = None, home: HomeOption = None
) -> None:
    """Give TARGET the notebook and credentials of SOURCE, as after rotating a key."""
    admin = admin_of(home, policies)
    admin.merge(admin.owner(source), admin.owner(target))
    typer.echo(f"merged owner {source} into {target}")


@app.command()
@reports_mistakes
def export(
    file: Annotated[Path | None, typer.Argument(help="Default: standard output.")] = None,
    owner: OwnerOption = None,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """Write the notebook as YAML: every owner's, or one's."""
    admin = admin_of(home, policies)
    text = admin.export(admin.owner(owner) if owner else None).encode()
    if file is None or str(file) == "-":
        sys.stdout.buffer.write(text)
    else:
        file.touch(mode=0o600)
        file.write_bytes(text)
