"""Chat-completions requests, read and written."""

from collections.abc import Iterator
from typing import ClassVar

from llm_rosetta.converters.openai_chat import OpenAIChatConverter

from senter_proxy.turn import Json
from senter_proxy.wire.translation.losses import Untranslatable
from senter_proxy.wire.translation.replies.chat import ON_A_CALL, SIGNED
from senter_proxy.wire.translation.requests.dialect import (
    Dialect,
    Request,
    openai_effort,
    with_arguments_as_text,
)
from senter_proxy.wire.translation.requests.history import as_reminder, joined_text, text_part
from senter_proxy.wire.translation.toolbox import Tool

_MARK = "cache_control"
_OF_A_MESSAGE = ("role", "content", "refusal", "tool_calls", "tool_call_id", _MARK, *SIGNED)
_SAMPLING = ("temperature", "top_p", "frequency_penalty", "presence_penalty", "logit_bias", "seed")


class ChatDialect(Dialect):
    name, library = "chat", OpenAIChatConverter()  # type: ignore[no-untyped-call]
    takes = (*_SAMPLING, "max_tokens", "stop_sequences")
    carried = (
        *_SAMPLING,
        *("messages", "tools", "tool_choice", "parallel_tool_calls", "response_format", "stop"),
        *("max_tokens", "max_completion_tokens", "stream_options", "reasoning_effort"),
        *("prompt_cache_key", _MARK),
    )
    refused: ClassVar[Json] = {"n": 1, "modalities": ["text"], "logprobs": False, "functions": []}
    refused |= dict.fromkeys(("audio", "web_search_options"))
    part_fields: ClassVar[Json] = {"text": ("text", _MARK), "image_url": ("image_url", _MARK)}

    def _messages_in(self, body: Json) -> Iterator[Json]:
        for message in body["messages"]:
            if unknown := [key for key in ("audio", "function_call") if message.get(key)]:
                raise Untranslatable(f"`{unknown[0]}` in a message")
            role = message["role"]
            parts = self._checked(message.get("content") or message.get("refusal"), role)
            blocks = [block for key in SIGNED for block in message.get(key) or ()]
            repeated = ["reasoning_content"] * bool(blocks) + ["name"] * (role == "tool")
            self._left_out.all_but((*_OF_A_MESSAGE, *repeated), message)
            plain = {key: message.get(key) for key in ("role", "tool_calls", "tool_call_id")}
            [read] = self._converted(plain | {"content": parts})
            if marks := [each[_MARK] for each in (*parts, message) if each.get(_MARK)]:
                read["content"][-1]["cache_hint"] = marks[-1]
            signed = [{"type": "reasoning", "signature": block.get("data")} for block in blocks]
            yield read | {"content": signed * (role == "assistant") + read["content"]}

    def _tools_in(self, body: Json) -> list[Tool]:
        tools = []
        for tool in self._without_hosted(body.get("tools", []), ("function", "custom")):
            self._left_out.all_but(("type", tool["type"]), tool, "tools.")
            inner = tool[tool["type"]]
            if tool["type"] == "custom":
                tools.append(Tool.custom(inner, (inner.get("format") or {}).get("grammar") or {}))
            else:
                tools.append(Tool.function(inner))
        return tools

    def _read_settings(self, body: Json, request: Request) -> None:
        request.is_parallel = body.get("parallel_tool_calls")
        request.effort = body.get("reasoning_effort")
        request.cache_key, request.last_mark = body.get("prompt_cache_key"), body.get(_MARK)
        parts = (part for each in request.messages for part in each["content"])
        request.marks = [p["cache_hint"] for p in (*request.system, *parts) if "cache_hint" in p]
        if (wanted := body.get("response_format")) and wanted["type"] != "text":
            request.reply_format = {"type": wanted["type"]} | wanted.get("json_schema", {})

    def _written(self, request: Request, so_far: Json) -> Json:
        system = joined_text(request.system)
        messages = [{"role": "system", "content": system}] if system else []
        for message in map(as_reminder, request.messages):
            write = {"assistant": self._assistants, "tool": self._results}.get(message["role"])
            messages += write(message["content"]) if write else self._items_for(message)
        tools = [{"type": "function", "function": tool.as_function()} for tool in request.tools]
        wanted = request.reply_format
        if wanted and wanted["type"] == "json_schema":
            schema = {key: value for key, value in wanted.items() if key != "type"}
            wanted = {"type": "json_schema", "json_schema": schema}
        return {
            "messages": messages,
            "tools": tools or None,
            "parallel_tool_calls": request.is_parallel if tools else None,
            "response_format": wanted,
            "reasoning_effort": openai_effort(request.effort),
            "prompt_cache_key": request.cache_key,
            "stream_options": {"include_usage": True} if request.stream else None,
        }

    def _assistants(self, parts: list[Json]) -> list[Json]:
        text = joined_text(parts)
        calls = [with_arguments_as_text(part) for part in parts if part["type"] == "tool_call"]
        said = [text_part(text)] * bool(text) + calls
        [message] = self._items_for({"role": "assistant", "content": said})
        del message["refusal"]
        for part in (part for part in parts if part["type"] == "reasoning"):
            if not part.get("signature"):  # DeepSeek and others want their reasoning back
                thought = message.get("reasoning_content", "") + part.get("reasoning", "")
                message |= {"reasoning_content": thought} if thought else {}
            elif signed := self._signed(part):
                message |= {key: signed[key] for key in SIGNED if signed.get(key)}
                for call, extra in zip(
                    message.get("tool_calls", ()), signed[ON_A_CALL], strict=False
                ):
                    call |= {ON_A_CALL: extra} if extra else {}
        return [message]

    def _results(self, results: list[Json]) -> list[Json]:
        """A tool's message holds only text, so images follow in one of the user's."""
        texts, shown = [], []
        for result in results:
            if isinstance(parts := result["result"], list):
                shown.append(text_part(f"Images from the tool call {result['tool_call_id']}:"))
                shown += [part for part in parts if part["type"] == "image"]
                result = result | {"result": joined_text(parts, "\n") or "The images follow."}
            texts.append(result)
        images = self._items_for({"role": "user", "content": shown}) if shown else []
        return self._items_for({"role": "tool", "content": texts}) + images
