"""The `notebook` commands that give a person a say in what is believed of them, and sent."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from senter_proxy.cli.notebook_basics import OwnerOption, admin_of, fact_line, one_line, print_rows
from senter_proxy.cli.options import (
    HomeOption,
    JsonOption,
    PoliciesOption,
    reports_mistakes,
    sources_from,
)

if TYPE_CHECKING:
    from senter_proxy.notebook.admin import NotebookAdmin

app = typer.Typer()

VOCABULARY_WAIT_S = 5
# Each action's word for having been done, and its command's help.
_ACTIONS = {
    "confirm": ("confirmed", "Say that facts are right. Doubted or rejected ones are used again."),
    "reject": ("rejected", "Stop using facts. They stay stored; `forget` erases."),
    "pin": ("pinned", "Confirm facts, and put them first in the profile."),
    "unpin": ("unpinned", "Keep facts out of the profile. They still go where they are relevant."),
}
_KEYS = {action[0]: action for action in _ACTIONS}
_SKIP, _QUIT = ("s", " ", "\r", "\n"), ("q", "")
_PROMPT = "  [c]onfirm [r]eject [p]in [u]npin [s]kip [q]uit: "


@app.command()
@reports_mistakes
def review(
    only_list: Annotated[bool, typer.Option("--list", help="Do not ask on a terminal.")] = False,
    owner: OwnerOption = None,
    as_json: JsonOption = False,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """Go through the facts that nobody has looked at, the doubted and the rejected."""
    admin = admin_of(home, policies)
    facts = admin.to_review(owner_id := admin.owner(owner))
    if facts and _is_terminal() and not (only_list or as_json):
        _walk(admin, owner_id, facts)
    else:
        print_rows(facts, list(map(fact_line, facts)), as_json, "nothing to review")


def _is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _walk(admin: "NotebookAdmin", owner_id: int, facts: list[dict[str, Any]]) -> None:
    """Each answer is stored as it is given, so it can be left at any point."""
    from senter_proxy.notebook.maintenance.browsing import Missing
    from senter_proxy.notebook.maintenance.reviewing import Action

    for number, fact in enumerate(facts, 1):
        typer.echo(f"{number}/{len(facts)}  {fact_line(fact)}\n{_PROMPT}", nl=False)
        while (key := typer.getchar().lower()) not in (*_KEYS, *_SKIP, *_QUIT):
            pass
        if key in _QUIT:
            typer.echo("quit")
            return
        if key in _SKIP:
            typer.echo("skipped")
            continue
        try:
            admin.review(owner_id, Action(_KEYS[key]), [f"f_{fact['id']}"])
            typer.echo(_ACTIONS[_KEYS[key]][0])
        except Missing as gone:  # a running proxy has replaced or forgotten it meanwhile
            typer.echo(str(gone))


def _command_for(action: str, done: str) -> Callable[..., None]:
    @reports_mistakes
    def command(
        facts: Annotated[list[str], typer.Argument(help="Their ids, such as f_2.")],
        owner: OwnerOption = None,
        policies: PoliciesOption = None,
        home: HomeOption = None,
    ) -> None:
        from senter_proxy.notebook.maintenance.reviewing import Action

        admin = admin_of(home, policies)
        for fact in admin.review(admin.owner(owner), Action(action), facts):
            typer.echo(one_line(f"{done} f_{fact['id']}: {fact['text']}"))

    return command


for _action, (_done, _help) in _ACTIONS.items():
    app.command(_action, help=_help)(_command_for(_action, _done))


@app.command()
@reports_mistakes
def profile(
    speaker: Annotated[str | None, typer.Option(help="For messages that carry this name.")] = None,
    owner: OwnerOption = None,
    as_json: JsonOption = False,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """Show what goes upstream with every conversation, and what is left out."""
    from senter_proxy.handoff.memory.profile import profile_shown
    from senter_proxy.models.tokens import TokenCounter

    admin, policy = admin_of(home, policies), sources_from(home, policies).load_policy()
    owner_id, counter = admin.owner(owner), TokenCounter(policy.tokens.encoding)
    counter.wait(VOCABULARY_WAIT_S)
    shown = admin.read(profile_shown, owner_id, speaker, policy, counter.count)
    estimated = "" if counter.ready else ", estimated"
    lines = [f"with every conversation ({shown['tokens']} of {shown['budget']} tokens{estimated}):"]
    lines += [f"  {_ids(each['facts'])}  {each['line']}" for each in shown["lines"]] or [
        "  nothing"
    ]
    if shown["left_out"]:
        lines += ["left out:"]
        lines += [
            f"  f_{fact['id']}  {fact['text']}  ({fact['why']})" for fact in shown["left_out"]
        ]
    print_rows(shown, list(map(one_line, lines)), as_json, "")


def _ids(facts: list[dict[str, Any]]) -> str:
    return " ".join(f"f_{fact['id']}" for fact in facts)
