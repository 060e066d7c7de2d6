"""A request in no format, and what reading and writing one have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from senter_proxy.turn import Json
from senter_proxy.wire.coding import serialise
from senter_proxy.wire.translation.losses import LeftOut, Untranslatable, named
from senter_proxy.wire.translation.requests.history import parted
from senter_proxy.wire.translation.signatures import unpacked
from senter_proxy.wire.translation.toolbox import Tool, flat_name

_IMAGES = ("image", "image_url", "input_image")
_NO_EFFECT = {"frequency_penalty": 0, "presence_penalty": 0, "n": 1, "logprobs": False}


@dataclass
class Request:
    """Parts, messages, `choice` and `sampling` are in llm-rosetta's form."""

    model: str | None
    stream: bool
    system: list[Json]
    messages: list[Json]
    tools: list[Tool]
    sampling: Json
    choice: Json | None = None
    is_parallel: bool | None = None
    reply_format: Json | None = None  # as Responses has it
    effort: str | None = None
    shows_reasoning: bool = False
    cache_key: str | None = None
    marks: list[Json] = field(default_factory=list)  # its `cache_control`s
    last_mark: Json | None = None  # the one at the top level


class Dialect(ABC):
    name: ClassVar[str]
    library: ClassVar[Any]  # llm-rosetta's converter, whose typed dicts are plain JSON here
    carried: ClassVar[Collection[str]]  # of a request's fields
    refused: ClassVar[Mapping[str, Any]]  # fields, each with the value that asks for nothing
    part_fields: ClassVar[Mapping[str, Collection[str]]]  # for each type of content that is carried
    takes: ClassVar[Collection[str]]  # of the library's sampling settings

    def __init__(self, left_out: LeftOut) -> None:
        self._left_out = left_out

    def read(self, body: Json) -> Request:
        body = {key: value for key, value in body.items() if value is not None}
        for key, harmless in self.refused.items():
            if body.get(key, harmless) != harmless:
                raise Untranslatable(f"`{key}`")
        self._left_out.all_but({"model", "stream", *self.carried, *self.refused}, body)
        system, messages = parted(list(self._messages_in(body)))
        sampling = self.library.config_ops.p_generation_config_to_ir(body)
        model, stream = body.get("model"), bool(body.get("stream"))
        request = Request(model, stream, system, messages, self._tools_in(body), sampling)
        if choice := body.get("tool_choice"):
            request.choice = self._choice_in(choice, request.tools)
        self._read_settings(body, request)
        return request

    def write(self, request: Request) -> Json:
        given = {k: v for k, v in request.sampling.items() if v not in (_NO_EFFECT.get(k), [], {})}
        if "stop_sequences" in given and "stop_sequences" not in self.takes:
            raise Untranslatable("stop sequences")
        self._left_out.all_but(self.takes, given)
        sampling = {key: value for key, value in given.items() if key in self.takes}
        body = {"model": request.model, "stream": request.stream or None}
        body |= self.library.config_ops.ir_generation_config_to_p(sampling)
        if request.tools and request.choice:
            body["tool_choice"] = self.library.tool_ops.ir_tool_choice_to_p(request.choice)
        body |= self._written(request, body)
        return {key: value for key, value in body.items() if value is not None}

    @abstractmethod
    def _messages_in(self, body: Json) -> Iterable[Json]: ...

    @abstractmethod
    def _tools_in(self, body: Json) -> list[Tool]: ...

    @abstractmethod
    def _read_settings(self, body: Json, request: Request) -> None: ...

    @abstractmethod
    def _written(self, request: Request, so_far: Json) -> Json:
        """The other fields. Those that are None are not sent."""

    def _checked(self, content: Any, role: str) -> list[Json]:
        """As a list of parts. The library drops those that it does not know, and says nothing."""
        if role not in ("system", "developer", "user", "assistant", "tool"):
            raise Untranslatable(f"the role `{named(role)}`")
        parts = content if isinstance(content, list) else [{"type": "text", "text": content or ""}]
        parts = [
            {"type": "text", "text": part["refusal"]} if part["type"] == "refusal" else part
            for part in parts
        ]
        for part in parts:
            kind = part["type"]
            if kind not in self.part_fields or (kind in _IMAGES and role not in ("user", "tool")):
                raise Untranslatable(f"`{named(kind)}` content in a message of the role `{role}`")
            self._left_out.all_but({"type", *self.part_fields[kind]}, part)
        return parts

    def _converted(self, item: Json) -> list[Json]:
        messages: list[Json] = self.library.message_ops.p_messages_to_ir([item])
        return messages

    def _items_for(self, message: Json) -> list[Json]:
        items: list[Json] = self.library.message_ops.ir_messages_to_p([message])[0]
        return items

    def _signed(self, part: Json) -> Json | None:
        """Reasoning as an upstream of this format gave it, if one did."""
        if not (reasoning := unpacked(self.name, part.get("signature"))):
            self._left_out.add("reasoning")
        return reasoning

    def _choice_in(self, choice: Any, tools: list[Tool]) -> Json | None:
        kind = choice if isinstance(choice, str) else choice["type"]
        if kind not in ("auto", "none", "required", "any", "tool", "function", "custom"):
            raise Untranslatable(f"`tool_choice` of the type `{named(kind)}`")
        read = self.library.tool_ops.p_tool_choice_to_ir(choice)
        chosen = [tool for tool in tools if read["tool_name"] in ("", tool.name)]
        if read["mode"] in ("any", "tool") and not chosen:
            raise Untranslatable("a `tool_choice` that needs a tool which cannot be offered")
        name = flat_name(chosen[0].name, chosen[0].namespace) if read["tool_name"] else ""
        return {"mode": read["mode"], "tool_name": name}

    def _without_hosted(self, tools: list[Json], kinds: Collection[str | None]) -> list[Json]:
        """Agents offer the provider's own tools unasked. Alone, such a tool is the request."""
        kept = [tool for tool in tools if tool.get("type") in kinds]
        for kind in (named(tool.get("type")) for tool in tools if tool.get("type") not in kinds):
            if not kept:
                raise Untranslatable(f"the tool `{kind}`")
            self._left_out.add(f"tools.{kind}")
        return kept


def with_arguments_as_text(part: Json) -> Json:
    """The library would escape all but ASCII, which costs tokens and which models then copy."""
    if part["type"] != "tool_call":
        return part
    return part | {"tool_input": serialise(part["tool_input"]).decode()}


def openai_effort(effort: str | None) -> str | None:
    return "xhigh" if effort == "max" else effort
