"""OpenAI's Responses API. Wordings are recalled, unless a comment gives a source."""

import collections
import itertools
import json

from ..shared.answers import Answer, Refusal
from ..shared.prompt import Prompt, text_of, without
from ..shared.provider import Provider, Reading
from ..shared.signatures import canonical, chained, seal, unseal
from . import responses_events
from .models import OpenAIModel
from .responses_items import OUTPUTS, Store, check_history, check_item, kind_of

# openai-python 3.76, types/responses/response_create_params.py; Codex adds `client_metadata`.
FIELDS = """access_programs background background_options context_management conversation image
    include input instructions max_output_tokens max_tool_calls metadata model moderation
    parallel_tool_calls previous_response_id prompt prompt_cache_key prompt_cache_options
    prompt_cache_retention reasoning safety_identifier service_tier storage_routing store stream
    stream_options temperature text tool_choice tools top_logprobs top_p truncation user
    client_metadata"""
# github.com/openai/codex/pull/4675. It gives no figure.
OVERFLOW = (
    "Your input exceeds the context window of this model. Please adjust your input and try again."
)


class OpenAIResponses(OpenAIModel, Provider):
    """Any `conversation` is taken to exist, since nothing here creates one."""

    format, path = "responses", "/responses"

    def reset(self):
        super().reset()
        self._stores = collections.defaultdict(Store)

    def read(self, body, key, headers):
        self._check_settings(body)
        items = self._items(body, self._stores[key])
        prompt, state = self._prompt(body, key, items)
        while prompt.tokens > self.window:
            turns = [n for n, item in enumerate(items) if n and item.get("role") == "user"]
            if body.get("truncation") != "auto" or not turns:
                raise Refusal(OVERFLOW, param="input", code="context_length_exceeded")
            items = items[turns[0] :]
            prompt, state = self._prompt(body, key, items)
        said = (text_of(i["content"]) for i in reversed(items) if i.get("role") == "user")
        tail = itertools.takewhile(lambda item: kind_of(item) in OUTPUTS, reversed(items))
        results = [text_of(item["output"]) for item in tail][::-1]
        tools = [] if body.get("tool_choice") == "none" else body.get("tools") or []
        offered = [tool["name"] for tool in tools if "name" in tool]
        thinks = self.thinking and (body.get("reasoning") or {}).get("effort") != "none"
        text, limit = next(filter(None, said), ""), body.get("max_output_tokens")
        return Reading(body, key, prompt, text, offered, results, limit, thinks, state)

    def _check_settings(self, body):
        self.check_fields(body, FIELDS.split())
        self.check_fields(
            body.get("stream_options") or {}, ["include_obfuscation"], "stream_options."
        )
        for index, tool in enumerate(body.get("tools") or ()):
            if tool["type"] in ("function", "custom") and "name" not in tool:
                where = f"tools[{index}].name"
                raise Refusal(f"Missing required parameter: '{where}'.", param=where)
        limit = body.get("max_output_tokens")
        if limit is not None and not 16 <= limit <= self.max_output:
            # Not confirmed: that a value above the model's maximum is refused, and not clamped.
            side, bound = ("below minimum", ">= 16")
            if limit >= 16:
                side, bound = ("above maximum", f"<= {self.max_output}")
            raise Refusal(
                f"Invalid 'max_output_tokens': integer {side} value. "
                f"Expected a value {bound}, but got {limit} instead.",
                param="max_output_tokens",
            )

    def _items(self, body, store):
        previous, sent = body.get("previous_response_id"), body.get("input") or []
        if previous and _conversation(body):
            raise Refusal("Mutually exclusive parameters: 'previous_response_id', 'conversation'.")
        if previous and previous not in store.histories:
            raise Refusal(
                f"Previous response with id '{previous}' not found.",
                param="previous_response_id",
                code="previous_response_not_found",
            )
        sent = [{"role": "user", "content": sent}] if isinstance(sent, str) else sent
        for index, item in enumerate(sent):
            check_item(item, f"input[{index}]", self.check_fields)
        sent = [store.resolved(item, body.get("store") is not False) for item in sent]
        store.check_reasoning(sent)
        items = store.histories.get(previous or _conversation(body), []) + sent
        if not items:
            raise Refusal("Missing required parameter: 'input'.", param="input")
        check_history(items)
        return items

    def _prompt(self, body, key, items):
        """The prompt; and for the reply, the history's digest and the reasoning left unread."""
        prompt = Prompt([key, body["model"], body.get("prompt_cache_key")], self.token_factor)
        for tool in body.get("tools") or ():
            prompt.add("definition", canonical(tool))
        reasoning = body.get("reasoning") or {}
        prompt.vary(reasoning.get("effort"), body.get("text"))
        # Instructions are this request's alone: they do not come with `previous_response_id`.
        prompt.add_content("developer", body.get("instructions"), "prompt_cache_breakpoint")
        # openai-python, types/shared/reasoning.py
        context = reasoning.get("context")
        keeps = context == "all_turns" or (self.breakpoints and context != "current_turn")
        turn = max((n for n, item in enumerate(items) if item.get("role") == "user"), default=0)
        history, dropped = "", []
        for index, item in enumerate(items):
            if kind_of(item) != "reasoning":
                start = len(prompt.pieces)
                _add(prompt, item)
                for piece in prompt.pieces[start:]:
                    history = chained(history + piece.kind, piece.text)
                continue
            name, size, prefix = unseal(item["encrypted_content"])
            # https://developers.openai.com/api/docs/guides/preserved-reasoning: newer models drop
            # it without an error. Not confirmed: which models, and whether tools count.
            if self.breakpoints and prefix != history:
                dropped.append(name)
            elif keeps or index > turn:
                prompt.add("reasoning", name, size=size)
        return prompt, {"items": items, "history": history, "dropped": dropped}

    def refuse(self, refusal, body):
        answer = super().refuse(refusal, body)
        if refusal.message != OVERFLOW or not body.get("stream"):
            return answer
        events = responses_events.events(self._response(body, []), error=answer.body["error"])
        return Answer(200, events=events, error=OVERFLOW)

    def reply(self, reading, says, charge, cut):
        body, output = reading.body, list(self._output_items(reading, says, charge))
        response = self._response(body, output) | {"usage": _usage(charge)}
        if dropped := reading.state["dropped"]:
            removed = {"type": "reasoning", "action": "removed", "reason": "prefix_mismatch"}
            response["input_transformations"] = [removed | {"id": name} for name in dropped]
        if cut:
            details = {"reason": "max_output_tokens"}
            response |= {"status": "incomplete", "incomplete_details": details}
        failure = self.refuse(Refusal(says.fails, 500), body) if says.fails else None
        if response["store"] and not failure:
            for name in filter(None, (response["id"], _conversation(body))):
                self._stores[reading.key].hold(name, reading.state["items"], output)
        if not body.get("stream"):
            return failure or Answer(200, response)
        error = failure and failure.body["error"]
        events = responses_events.events(response, says.keep_alive, error)
        return Answer(200, events=events, error=says.fails)

    def _response(self, body, output):
        return {
            "id": self.new_id("resp_"),
            "object": "response",
            "created_at": int(self.clock()),
            "model": body["model"],
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "instructions": body.get("instructions"),
            "output": output,
            "parallel_tool_calls": body.get("parallel_tool_calls", True),
            "previous_response_id": body.get("previous_response_id"),
            "store": body.get("store") is not False,
            "tool_choice": body.get("tool_choice", "auto"),
            "tools": body.get("tools") or [],
        }

    def _output_items(self, reading, says, charge):
        if says.thought:
            name = self.new_id("rs_")
            wanted = (reading.body.get("reasoning") or {}).get("summary")
            yield {
                "id": name,
                "type": "reasoning",
                "summary": [{"type": "summary_text", "text": says.thought}] if wanted else [],
                # Sent without `include`: openai-python, response_reasoning_item.py.
                "encrypted_content": seal(name, charge.reasoning, reading.state["history"]),
            }
        if says.text:
            yield {
                "id": self.new_id("msg_"),
                "type": "message",
                "role": "assistant",
                "status": "completed",
                "content": [{"type": "output_text", "text": says.text, "annotations": []}],
            } | says.extra_message_fields
        for number, (name, arguments) in enumerate(() if says.fails else says.calls):
            yield {
                "id": self.new_id("fc_", number),
                "type": "function_call",
                "status": "completed",
                "call_id": self.new_id("call_", number),
                "name": name,
                "arguments": json.dumps(arguments),
            } | says.extra_call_fields


def _add(prompt, item):
    if kind_of(item) == "message":
        prompt.add_content(item["role"], item["content"], "prompt_cache_breakpoint")
    elif kind_of(item) in OUTPUTS:
        prompt.add_content("tool", item["output"], "prompt_cache_breakpoint")
    else:
        prompt.add("call", canonical(without(item, "id", "status")))


def _conversation(body):
    conversation = body.get("conversation")
    return conversation["id"] if isinstance(conversation, dict) else conversation


def _usage(charge):
    details = {"cached_tokens": charge.cached, "cache_write_tokens": charge.written}
    return {
        "input_tokens": charge.input,
        "input_tokens_details": details,
        "output_tokens": charge.output,
        "output_tokens_details": {"reasoning_tokens": charge.reasoning},
        "total_tokens": charge.input + charge.output,
    }
