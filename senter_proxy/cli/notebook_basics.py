"""What the `notebook` commands share: opening the store, and printing its rows."""

import json
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from senter_proxy.cli.options import sources_from
from senter_proxy.language.text import printable

if TYPE_CHECKING:
    from senter_proxy.notebook.admin import NotebookAdmin

OwnerOption = Annotated[
    str | None,
    typer.Option("--owner", help="An id, name, user or key name from `notebook owners`."),
]


def admin_of(home: Path | None, policies: Path | None, may_create: bool = False) -> "NotebookAdmin":
    from senter_proxy.notebook.admin import NotebookAdmin
    from senter_proxy.notebook.store.location import Location

    sources = sources_from(home, policies)
    policy = sources.load_policy()
    opened = NotebookAdmin.at(Location.of(sources.home, policy.notebook), may_create)
    return NotebookAdmin(opened.database, policy.access.client_keys)


def when(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M}"


def print_rows(rows: object, lines: list[str], as_json: bool, empty: str) -> None:
    typer.echo(json.dumps(rows, indent=2) if as_json else printable("\n".join(lines)) or empty)


def one_line(text: str) -> str:
    """So that a person's words can neither steer the terminal nor pass for another row."""
    return printable(text).replace("\n", " ")


def owner_line(owner: dict[str, Any]) -> str:
    keys = f"  (key: {', '.join(owner['key_names'])})" if owner["key_names"] else ""
    user = f"  (user: {owner['user']})" if owner["name"] and owner["user"] else ""
    return one_line(
        f"{owner['id']}  {owner['name'] or owner['user'] or '(no user name)'}{user}{keys}  "
        f"since {when(owner['created_at'])}  "
        f"{owner['keys']} keys, {owner['moments']} moments, {owner['facts']} facts"
    )


def fact_line(fact: dict[str, Any]) -> str:
    labels = (fact[name] for name in ("topic", "review", "pin"))
    marks = ", ".join(filter(None, [*labels, fact["speaker"] and f"said by {fact['speaker']}"]))
    return one_line(
        f"f_{fact['id']}  {when(fact['created_at'])}  "
        f"{fact['kind']}, {fact['origin']}: {fact['text']}"
        + (f"  [{marks}]" if marks else "")
        + (f"  (asked “{fact['asked']}”)" if fact["asked"] else "")
        + (f"  (replaced by f_{fact['replaced_by']})" if fact["replaced_by"] else "")
    )
