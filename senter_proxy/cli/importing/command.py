from pathlib import Path
from typing import Annotated

import typer

from senter_proxy.cli.notebook_basics import OwnerOption, admin_of
from senter_proxy.cli.options import HomeOption, PoliciesOption, reports_mistakes, sources_from
from senter_proxy.failure import Quotable


@reports_mistakes
def import_(
    file: Annotated[Path, typer.Argument(help="A file, a zip or a folder.")],
    owner: OwnerOption = None,
    skip_unreadable: Annotated[
        bool, typer.Option("--skip-unreadable", help="Take the rest of a damaged export.")
    ] = False,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """Add an export of this notebook, ChatGPT, Claude or Open WebUI. What is there is skipped."""
    from senter_proxy.notebook.maintenance.archive import is_archive

    file.stat()  # a wrong path raises
    if file.suffix.lower() in (".html", ".htm"):
        raise Quotable(f"{file} is a web page; give the zip that it came in, or its folder")
    if not is_archive(file):
        from senter_proxy.cli.importing.chats import import_chats

        import_chats(file, sources_from(home, policies), owner, skip_unreadable)
    elif owner:
        raise Quotable("a notebook's export names its own owners; see `notebook merge`")
    else:
        _import_archive(file, home, policies)


def _import_archive(file: Path, home: Path | None, policies: Path | None) -> None:
    from senter_proxy.notebook.maintenance.archive import read_archive
    from senter_proxy.notebook.maintenance.importing import count_forgotten
    from senter_proxy.replay.summary import counted

    archive, admin = read_archive(file), admin_of(home, policies, may_create=True)
    restored, added = admin.read(count_forgotten, archive), admin.import_(archive)
    kinds = ("owner", "session", "moment", "decision", "escalation", "fact")
    typer.echo("added " + ", ".join(counted(added[f"{kind}s"], kind) for kind in kinds))
    if restored and added["facts"]:
        typer.echo(f"facts that had been forgotten are back: {restored}; see `notebook facts`")
