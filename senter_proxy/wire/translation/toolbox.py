"""A request's tools as plain functions, which every upstream takes, and their calls turned back."""

import hashlib
import re
from dataclasses import dataclass, replace

from senter_proxy.turn import Json
from senter_proxy.wire.coding import Unreadable, parse_object
from senter_proxy.wire.translation.losses import Untranslatable
from senter_proxy.wire.translation.replies.pieces import Call

LONGEST_NAME = 64
_USUAL_NAMESPACE = "functions"
_TEXT_INPUT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}


@dataclass(frozen=True)
class Tool:
    name: str
    description: str | None
    parameters: Json | None
    strict: bool | None = None
    namespace: str | None = None
    is_custom: bool = False  # it takes free text

    @classmethod
    def function(cls, tool: Json) -> "Tool":
        return cls(
            tool["name"], tool.get("description"), tool.get("parameters"), tool.get("strict")
        )

    @classmethod
    def custom(cls, tool: Json, grammar: Json) -> "Tool":
        """The grammar is only described, since a function's argument cannot be held to one."""
        text = f"{tool.get('description') or ''}\n\nPut the whole raw input in `input`."
        if grammar.get("definition"):
            text += f" It must match this {grammar['syntax']} grammar:\n{grammar['definition']}"
        return cls(tool["name"], text.strip(), _TEXT_INPUT, is_custom=True)

    def as_function(self, schema_key: str = "parameters") -> Json:
        schema = {"type": "object", "properties": {}} | (self.parameters or {})
        function: Json = {"name": flat_name(self.name, self.namespace), schema_key: schema}
        optional = {"description": self.description, "strict": self.strict}
        return function | {key: value for key, value in optional.items() if value}


def fitted(name: str, longest: int) -> str:
    """In the letters and length that providers allow. Different names stay different."""
    plain = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
    if plain == name and 0 < len(name) <= longest:
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{plain[: longest - 9]}_{digest}"


def flat_name(name: str, namespace: str | None = None) -> str:
    """It depends on no other tool, so that a history's calls keep their names."""
    is_plain = not namespace or namespace == _USUAL_NAMESPACE
    return fitted(name if is_plain else f"{namespace}__{name}", LONGEST_NAME)


class Toolbox:
    def __init__(self, tools: list[Tool]) -> None:
        self.by_name: dict[str, Tool] = {}
        for tool in tools:  # of two definitions of one tool, the later holds
            name = flat_name(tool.name, tool.namespace)
            if self.by_name.get(name, tool).name != tool.name:
                raise Untranslatable("two tools whose names are alike without their namespaces")
            self.by_name[name] = tool

    def restored(self, call: Call) -> Call:
        if not (tool := self.by_name.get(call.name)):
            return call
        given = _input_in(call.arguments) if tool.is_custom else call.arguments or "{}"
        call = replace(call, name=tool.name, arguments=given)
        return replace(call, namespace=tool.namespace, is_custom=tool.is_custom)


def _input_in(arguments: str) -> str:
    try:
        text = parse_object(arguments).get("input")
    except Unreadable:
        return arguments
    return text if isinstance(text, str) else arguments
