"""Messages requests, read and written."""

from collections.abc import Iterator
from typing import Any, ClassVar

from llm_rosetta.converters.anthropic import AnthropicConverter

from senter_proxy.turn import Json
from senter_proxy.wire.translation.losses import Untranslatable, named
from senter_proxy.wire.translation.requests.dialect import Dialect, Request
from senter_proxy.wire.translation.requests.history import as_reminder
from senter_proxy.wire.translation.toolbox import Tool

USUAL_MAX_TOKENS = 32_000  # the field is required, and every current model allows this many
# Claude Code's note to Anthropic. It differs between requests, which would defeat a prompt cache.
_BILLING = "x-anthropic-billing-header"


class MessagesDialect(Dialect):
    name, library = "messages", AnthropicConverter()  # type: ignore[no-untyped-call]
    takes = ("max_tokens", "temperature", "top_p", "top_k", "stop_sequences")
    carried = (*takes, "system", "messages", "tools", "tool_choice", "thinking", "output_config")
    refused: ClassVar[Json] = {"mcp_servers": [], "container": None, "compaction": None}
    part_fields: ClassVar[Json] = {
        "text": ("text",),
        "image": ("source",),
        "tool_use": ("id", "name", "input", "caller"),
        "tool_result": ("tool_use_id", "content", "is_error"),
        "thinking": ("thinking", "signature"),
        "redacted_thinking": (),
    }

    def _messages_in(self, body: Json) -> Iterator[Json]:
        if body.get("thread"):
            raise Untranslatable("`thread`")
        if body["messages"] and body["messages"][-1]["role"] == "assistant":
            raise Untranslatable("a last message of the assistant's, to be continued")
        system = self._checked(body.get("system"), "system")
        kept = [part for part in system if not part["text"].startswith(_BILLING)]
        if kept != system:
            self._left_out.add(_BILLING)
        opening: Json = {"role": "system", "content": kept}
        for message in (opening, *body["messages"]):
            self._left_out.all_but(("role", "content"), message)
            parts = self._checked(message["content"], message["role"])
            for result in (part for part in parts if part["type"] == "tool_result"):
                self._checked(result.get("content"), "tool")
                if result.get("is_error"):
                    self._left_out.add("is_error")
            yield from self._converted({"role": message["role"], "content": parts})

    def _tools_in(self, body: Json) -> list[Tool]:
        tools = []
        for tool in self._without_hosted(body.get("tools", []), (None, "custom")):
            carried = ("type", "name", "description", "input_schema", "strict")
            self._left_out.all_but(carried, tool, "tools.")
            schema = tool["input_schema"]
            is_strict = bool(tool.get("strict")) and self._can_be_strict(schema)
            tools.append(Tool(tool["name"], tool.get("description"), schema, is_strict))
        return tools

    def _read_settings(self, body: Json, request: Request) -> None:
        if body.get("tool_choice", {}).get("disable_parallel_tool_use"):
            request.is_parallel = False
        config, thinking = body.get("output_config", {}), body.get("thinking", {})
        self._left_out.all_but(("effort", "format"), config, "output_config.")
        self._left_out.all_but(("type", "budget_tokens", "display"), thinking, "thinking.")
        request.effort = config.get("effort")
        if (budget := thinking.get("budget_tokens")) and not request.effort:
            request.effort = "low" if budget < 4000 else "medium" if budget < 16_000 else "high"
        if thinking.get("type") == "disabled":  # few models take the effort `none`
            self._left_out.add("thinking")
        request.shows_reasoning = thinking.get("display") == "summarized"
        if wanted := config.get("format") or body.get("output_format"):
            schema = {"schema": wanted["schema"], "strict": self._can_be_strict(wanted["schema"])}
            request.reply_format = {"type": "json_schema", "name": "reply"} | schema

    def _can_be_strict(self, schema: Json) -> bool:
        if not (can := _requires_all(schema)):
            self._left_out.add("strict")
        return can

    def _written(self, request: Request, so_far: Json) -> Json:
        messages = list(map(self._message, map(as_reminder, request.messages)))
        body: Json = {
            "max_tokens": request.sampling.get("max_tokens", USUAL_MAX_TOKENS),
            "system": self._message({"role": "user", "content": request.system})["content"] or None,
            "messages": messages,
            "tools": [tool.as_function("input_schema") for tool in request.tools] or None,
            "cache_control": request.last_mark,
        }
        # The client counts on a cache that needs no marks. A lone question would only pay for it.
        if not (request.marks or request.last_mark) and (request.tools or len(messages) > 2):
            body["cache_control"] = {"type": "ephemeral"}
        choice = so_far.get("tool_choice", {"type": "auto"})
        if request.tools and request.is_parallel is False and choice["type"] != "none":
            body["tool_choice"] = choice | {"disable_parallel_tool_use": True}
        if request.cache_key:
            self._left_out.add("prompt_cache_key")
        if request.sampling.get("temperature", 0) > 1:
            self._left_out.add("temperature.above_1")
        return body | _thinking_and_format(request)

    def _message(self, message: Json) -> Json:
        blocks: list[Json] = []
        for part in message["content"]:
            if part["type"] == "reasoning":
                blocks += filter(None, [self._signed(part)])
                continue
            if part.get("detail", "auto") != "auto":
                self._left_out.add("detail")
            [block] = self._items_for(message | {"content": [part]})[0]["content"]
            blocks.append({key: value for key, value in block.items() if key != "caller"})
        return {
            "role": "assistant" if message["role"] == "assistant" else "user",
            "content": blocks,
        }


def _thinking_and_format(request: Request) -> Json:
    config: Json = {}
    thinking = None
    if request.effort == "none":
        thinking = {"type": "disabled"}
    elif request.effort or request.shows_reasoning:
        # Unlike a budget, this needs no reasoning in a tool loop's history, which clients drop.
        thinking = {"type": "adaptive"} | (
            {"display": "summarized"} if request.shows_reasoning else {}
        )
        config |= {"effort": request.effort.replace("minimal", "low")} if request.effort else {}
    if wanted := request.reply_format:
        if wanted["type"] != "json_schema":
            raise Untranslatable(f"the reply format `{named(wanted['type'])}`")
        config["format"] = {"type": "json_schema", "schema": wanted["schema"]}
    return {"thinking": thinking, "output_config": config or None}


def _requires_all(schema: Any) -> bool:
    """OpenAI enforces only a schema whose objects are closed, with nothing optional."""
    if isinstance(schema, list):
        return all(map(_requires_all, schema))
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object":
        is_closed = schema.get("additionalProperties") is False
        if not is_closed or set(schema.get("properties", ())) != set(schema.get("required", ())):
            return False
    return all(map(_requires_all, schema.values()))
