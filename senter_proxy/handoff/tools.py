"""Tools that the proxy offers to the upstream and runs itself."""

from senter_proxy.notebook.content.facts import KINDS
from senter_proxy.turn import Json, Turn

SEARCH = "search_notebook"
REMEMBER = "remember"


def _tool(name: str, description: str, **properties: Json) -> Json:
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


TOOLS = {
    SEARCH: _tool(
        SEARCH, "Find something said earlier that is not shown here.", query={"type": "string"}
    ),
    REMEMBER: _tool(
        REMEMBER,
        "Save one lasting fact about the user for later conversations.",
        fact={"type": "string"},
        kind={"type": "string", "enum": list(KINDS)},
    ),
}


def offered(turn: Turn, setting: str | bool, shortened: bool) -> tuple[Json, ...]:
    """None beside a request whose reply has a set form, and never one of the client's own names."""
    if (
        not setting
        or turn.inbound.format != "chat"
        or turn.demand
        or turn.body.get("tool_choice") == "none"
        or "functions" in turn.body
    ):
        return ()
    names = [SEARCH, REMEMBER] if setting is True else [SEARCH] * shortened
    return tuple(TOOLS[name] for name in names if name not in turn.tool_names)
