"""Responses requests, read and written."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from llm_rosetta.converters.openai_responses import OpenAIResponsesConverter

from senter_proxy.turn import Json
from senter_proxy.wire.responses.response_ids import items_of
from senter_proxy.wire.translation.losses import Untranslatable, named
from senter_proxy.wire.translation.requests.dialect import (
    Dialect,
    Request,
    openai_effort,
    with_arguments_as_text,
)
from senter_proxy.wire.translation.requests.history import joined_text, text_part
from senter_proxy.wire.translation.toolbox import Tool, flat_name

_FEWEST_OUTPUT_TOKENS = 16
_ENCRYPTED = "reasoning.encrypted_content"
_OF_A_TOOL = ("type", "name", "description", "parameters", "strict", "format", "tools")


class ResponsesDialect(Dialect):
    name, library = "responses", OpenAIResponsesConverter()  # type: ignore[no-untyped-call]
    takes = ("max_tokens", "temperature", "top_p")
    carried = (
        *("input", "instructions", "tools", "tool_choice", "parallel_tool_calls", "text"),
        *("max_output_tokens", "temperature", "top_p", "reasoning", "prompt_cache_key"),
        *("store", "include"),
    )
    refused: ClassVar[Json] = {"background": False, "top_logprobs": 0}
    refused |= dict.fromkeys(("previous_response_id", "conversation", "prompt"))
    part_fields: ClassVar[Json] = {"input_image": ("image_url", "detail")}
    part_fields |= dict.fromkeys(("text", "input_text", "output_text"), ("text",))

    def _messages_in(self, body: Json) -> Iterator[Json]:
        yield {"role": "system", "content": [text_part(body.get("instructions", ""))]}
        for item in items_of(body):
            if (kind := item.get("type") or "message") != "additional_tools":
                yield from self._converted(self._plain(item, kind))

    def _plain(self, item: Json, kind: str) -> Json:
        """In a shape that the library reads as it is. It parses any string that looks like JSON."""
        match kind:
            case "message" if "role" in item:
                self._left_out.all_but(("type", "id", "status", "role", "content"), item)
                content = self._checked(item["content"], item["role"])
                return {"type": kind, "role": item["role"], "content": self._with_urls(content)}
            case "function_call" | "custom_tool_call":
                name = flat_name(item["name"], item.get("namespace"))
                given = item["arguments"] if kind == "function_call" else {"input": item["input"]}
                return item | {"type": "function_call", "name": name, "arguments": given}
            case "function_call_output" | "custom_tool_call_output":
                return item | {"output": self._with_urls(self._checked(item["output"], "tool"))}
            case "reasoning":
                return item
        raise Untranslatable(f"an input item of the type `{named(item.get('type', 'reference'))}`")

    def _with_urls(self, parts: list[Json]) -> list[Json]:
        """The library fails on a null, which the SDK's types allow."""
        return [{key: value for key, value in part.items() if value is not None} for part in parts]

    def _tools_in(self, body: Json) -> list[Tool]:
        added = (item["tools"] for item in items_of(body) if item.get("type") == "additional_tools")
        return self._flattened([tool for each in (body.get("tools", ()), *added) for tool in each])

    def _flattened(self, given: list[Json]) -> list[Tool]:
        tools = []
        for tool in self._without_hosted(given, ("function", "custom", "namespace")):
            self._left_out.all_but(_OF_A_TOOL, tool, "tools.")
            if tool["type"] == "custom":
                tools.append(Tool.custom(tool, tool.get("format") or {}))
            elif tool["type"] == "function":
                tools.append(Tool.function(tool))
            else:
                about = tool.get("description")  # said once, with the first of its tools
                for inner in self._flattened(tool["tools"]):
                    said, about = "\n\n".join(filter(None, (about, inner.description))), None
                    tools.append(replace(inner, namespace=tool["name"], description=said))
        return tools

    def _read_settings(self, body: Json, request: Request) -> None:
        reasoning, text = body.get("reasoning", {}), body.get("text", {})
        self._left_out.all_but(("effort", "summary"), reasoning, "reasoning.")
        self._left_out.all_but(("format",), text, "text.")
        self._left_out.all_but((_ENCRYPTED,), dict.fromkeys(body.get("include", ()), True))
        if body.get("store"):
            self._left_out.add("store")
        request.is_parallel = body.get("parallel_tool_calls")
        request.cache_key = body.get("prompt_cache_key")
        request.effort = reasoning.get("effort")
        request.shows_reasoning = reasoning.get("summary") not in (None, "none")
        if (wanted := text.get("format")) and wanted["type"] != "text":
            request.reply_format = wanted

    def _written(self, request: Request, so_far: Json) -> Json:
        if request.marks or request.last_mark:
            self._left_out.add("cache_control")
        # Here a function is strict unless it says otherwise.
        tools = [{"type": "function", "strict": False} | t.as_function() for t in request.tools]
        reasoning = {"effort": openai_effort(request.effort)} if request.effort else {}
        reasoning |= {"summary": "auto"} if request.shows_reasoning else {}
        limit = so_far.get("max_output_tokens")
        return {
            "instructions": joined_text(request.system) or None,
            "input": [item for message in request.messages for item in self._items(message)],
            "tools": tools or None,
            "parallel_tool_calls": request.is_parallel if tools else None,
            "max_output_tokens": limit and max(limit, _FEWEST_OUTPUT_TOKENS),
            "text": request.reply_format and {"format": request.reply_format},
            "reasoning": reasoning or None,
            "prompt_cache_key": request.cache_key,
            "store": False,  # which is what the client's format does
            "include": [_ENCRYPTED],
        }

    def _items(self, message: Json) -> Iterator[Json]:
        """The assistant's parts go one by one, since the library would change their order."""
        parts = message["content"]
        for some in [[part] for part in parts] if message["role"] == "assistant" else [parts]:
            if some[0]["type"] == "reasoning":
                yield from filter(None, [self._signed(some[0])])
                continue
            content = list(map(with_arguments_as_text, some))
            for item in self._items_for(message | {"content": content}):
                yield {key: value for key, value in item.items() if key not in ("id", "status")}
