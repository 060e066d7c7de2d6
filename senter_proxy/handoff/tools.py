"""Tools that the proxy offers to the upstream and runs itself."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from senter_proxy.failure import Unavailable
from senter_proxy.handoff import document
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.memory.depth import Depth
from senter_proxy.handoff.memory.retrieval import Memory
from senter_proxy.handoff.results.calls import named
from senter_proxy.handoff.results.retold import FETCH, STORED_AS
from senter_proxy.handoff.shortening.checkpoint import storable
from senter_proxy.handoff.shortening.need import Need
from senter_proxy.handoff.shortening.slicing import Slicer
from senter_proxy.handoff.unseen import unseen
from senter_proxy.language import statements
from senter_proxy.language.text import well_formed
from senter_proxy.notebook.content.facts import KINDS
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.policy.patterns import Pattern
from senter_proxy.turn import Json, ToolCall, Turn
from senter_proxy.upstreams.profiles import Refused
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.coding import Unreadable, parse_object

SEARCH_RESULT_TOKENS = 2000


@dataclass(frozen=True)
class ToolContext:
    notebook: Notebook
    history: History
    layout: Layout
    memory_left: int  # tokens that may still come from other conversations
    withheld: tuple[Pattern, ...]
    room: int | None = None  # tokens, in the window


@dataclass(frozen=True)
class ToolResult:
    text: str
    memory_tokens: int = 0
    fact: statements.Statement | None = None  # to store when the request has ended
    sources: tuple[str, ...] = ()
    stored_as: str | None = None  # for text that is the request's own, and so is sent unmasked


class _BadArgument(Exception):
    pass


@dataclass(frozen=True)
class ServedTool:
    name: str
    description: str
    properties: dict[str, Json]
    run: Callable[[ToolContext, Json], Awaitable[ToolResult]]

    @property
    def function(self) -> Json:
        properties = self.properties
        parameters = {"type": "object", "properties": properties, "required": list(properties)}
        return {"name": self.name, "description": self.description, "parameters": parameters}


async def _search(context: ToolContext, arguments: Json) -> ToolResult:
    notebook, history, layout = context.notebook, context.history, context.layout
    text = _text(arguments, "query")
    place, query = await notebook.locate(history), await notebook.query(text, history.time)
    own = await notebook.store.read(
        lambda db: Slicer(db, place, history, layout.counter).retrieved(
            layout, query, Need.SEARCH, SEARCH_RESULT_TOKENS
        )
    )
    memory = Memory(
        notebook, place, history, layout.counter, context.memory_left, (), context.withheld
    )
    note = await memory.recollect(text, Depth.PAST)
    new = unseen(note.memory, layout.shown_notes.values())
    if not (fields := document.merged(new, own)):
        return ToolResult("Nothing found.")
    found = document.render(fields, history.messages)
    return ToolResult(found, note.memory_tokens if new else 0, sources=note.sources)


async def _fetch(context: ToolContext, arguments: Json) -> ToolResult:
    name = _text(arguments, "id").strip()
    if not (text := named(context.layout.turn.spoken, name)):
        raise _BadArgument("no result has that `id`; give the one that its stub names")
    if context.room is not None and context.layout.counter.count(text) > context.room:
        raise _BadArgument("the window has no room for it; read a smaller part with your own tools")
    return ToolResult(text, stored_as=STORED_AS + name)


async def _remember(context: ToolContext, arguments: Json) -> ToolResult:
    text, kind = _text(arguments, "fact"), arguments.get("kind")
    if context.notebook.problem:
        raise Unavailable
    return ToolResult("Saved.", fact=statements.taught(text, kind if kind in KINDS else None))


def _text(arguments: Json, name: str) -> str:
    text = arguments.get(name)
    if not isinstance(text, str) or not text.strip() or len(text) > statements.LONGEST_FACT:
        raise _BadArgument(f"`{name}` must be text of 1 to {statements.LONGEST_FACT} characters")
    return well_formed(text)


SEARCH = ServedTool(
    "search_notebook",
    "Find something said earlier that is not shown here.",
    {"query": {"type": "string"}},
    _search,
)
REMEMBER = ServedTool(
    "remember",
    "Save one lasting fact about the user for later conversations.",
    {"fact": {"type": "string"}, "kind": {"type": "string", "enum": list(KINDS)}},
    _remember,
)
FETCH_RESULT = ServedTool(
    FETCH, "Get back a tool result that was left out.", {"id": {"type": "string"}}, _fetch
)
TOOLS = {tool.name: tool for tool in (SEARCH, REMEMBER, FETCH_RESULT)}


def offered(
    turn: Turn, target: Target, shortened: bool, masked: bool, as_before: bool
) -> tuple[Json, ...]:
    """None beside a request whose reply has a set form, and never one of the client's own names.

    Those that were offered `as_before` stay where they can, since the tools open the prompt.
    """
    setting, wire = target.settings.tools, target.format
    # One that goes on from a reply's id would go on from a round that it has not seen.
    if wire.is_stored(turn.body) and not (turn.history and not turn.continues):
        return ()
    allowed = (None, "structured-output", *["required-tool-call"] * masked)
    forbids = "functions" in turn.body or turn.demand not in allowed
    has_set_form = turn.demand or turn.body.get("tool_choice") in ("none", {"type": "none"})
    is_refused = Refused.TOOLS in target.profile.refused
    if not setting or forbids or is_refused or (has_set_form and not as_before):
        return ()
    tools = [SEARCH, REMEMBER] if setting is True else [SEARCH] * shortened
    tools += [FETCH_RESULT] * masked
    return tuple(wire.as_tool(tool.function) for tool in tools if tool.name not in turn.tool_names)


async def cleaner(context: ToolContext) -> Callable[[str], str]:
    """For the text of a hidden round, which is stored with the ledger as it is sent."""
    place = await context.notebook.locate(context.history)
    try:
        return await context.notebook.store.read(storable, place, context.history)
    except Unavailable:
        return storable(None, place, context.history)


async def run(call: ToolCall, context: ToolContext) -> ToolResult:
    """A failure is the result's text, for the upstream to read."""
    try:
        arguments = parse_object(call.arguments)
    except Unreadable:
        arguments = {}
    try:
        return await TOOLS[call.name].run(context, arguments)
    except _BadArgument as error:
        return ToolResult(f"Error: {error}.")
    except Unavailable:
        return ToolResult("Error: the notebook is unavailable.")
