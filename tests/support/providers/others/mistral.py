"""Mistral. Order and ids: mistralai/mistral-common, protocol/instruct/validator.py."""

import itertools
import re

from ..shared.answers import Refusal
from ..shared.billing import Prices
from ..shared.caches import Use
from ..shared.chat import ChatProvider, unpaired
from ..shared.tokens import slices

# Recalled. `stream_options` is left out because it has been refused; it may be allowed by now.
FIELDS = """model messages temperature top_p max_tokens stream stop random_seed metadata n tools
    tool_choice response_format presence_penalty frequency_penalty prediction parallel_tool_calls
    prompt_mode reasoning_effort safe_prompt prompt_cache_key"""
MESSAGE_FIELDS = {
    "system": (),
    "user": (),
    "assistant": ("tool_calls", "prefix"),
    "tool": ("tool_call_id", "name"),
}
MAY_FOLLOW = {
    "system": ("system", "user", "assistant"),
    "user": ("system", "user", "assistant"),
    "assistant": ("user", "assistant", "tool"),
    "tool": ("assistant", "tool"),
}
ORDER = {"type": "invalid_request_message_order", "code": "3230"}  # the codes are recalled


class Mistral(ChatProvider):
    model, prices = "mistral-medium-3-5", Prices(1.5, 0.15, 7.5)  # genai-prices 0.4
    window = max_output = 262_144
    token_factor = 1.05
    roles = tuple(MESSAGE_FIELDS)
    # https://docs.mistral.ai/studio-api/conversations/advanced/prompt-caching gives no lifetime.
    cache_minimum = cache_step = 64

    def use_cache(self, reading):
        """The key "increases the chance" of a hit. Without it, none is counted on."""
        return super().use_cache(reading) if reading.body.get("prompt_cache_key") else Use()

    def check(self, body):
        _check_fields(body)
        _check_order(body["messages"])
        for message in body["messages"]:
            calls = message.get("tool_calls") or ()
            if message["role"] == "assistant" and not message.get("content") and not calls:
                raise Refusal(
                    "Assistant message must have either content or tool_calls, but not none.",
                    type="invalid_request_assistant_message",
                )
            for call in calls:
                if not re.fullmatch(r"[a-zA-Z0-9]{9}", call["id"]):
                    raise Refusal(
                        f"Tool call id was {call['id']} but must be a-z, A-Z, 0-9, "
                        "with a length of 9.",
                        type="invalid_function_call",
                        code="3280",
                    )

    def check_size(self, size, limit):
        # The docs say that the prompt and max_tokens must fit together; no wording was found.
        if size > self.window:
            raise Refusal(  # as users quote it
                f"Prompt contains {size} tokens and 0 draft tokens, too large for model with "
                f"{self.window} maximum context length",
                code="3051",
            )

    def envelope(self, refusal):
        return {"object": "error"} | super().envelope(refusal)["error"]

    def stream_failure(self, head, message):
        return head | {"choices": [{"index": 0, "delta": {}, "finish_reason": "error"}]}

    def message(self, says):
        if not says.thought:
            return {"role": "assistant", "content": says.text, "tool_calls": None}
        text = [{"type": "text", "text": says.text}] if says.text else []
        return {"role": "assistant", "content": [_thinking(says.thought), *text]}

    def thought_deltas(self, thought):
        """Recalled: lists while the model thinks, and strings after."""
        return [{"content": [_thinking(piece)]} for piece in slices(thought, 20)]

    def call(self, number, name, arguments):
        return super().call(number, name, arguments) | {"id": self.new_id("", number, 9)}

    def call_deltas(self, calls):
        return [[call | {"index": index} for index, call in enumerate(calls)]] if calls else []

    def last_chunks(self, last, usage, asked):
        return [last | {"usage": usage}]


def _thinking(text):
    return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}


def _check_fields(body):
    """The message is an object: github.com/editor-code-assistant/eca/issues/231."""
    extra = [([name], body[name]) for name in body if name not in FIELDS.split()]
    for index, message in enumerate(body["messages"]):
        role = message["role"]
        for name, value in message.items():
            if name not in ("role", "content", *MESSAGE_FIELDS[role]):
                extra.append((["messages", index, role, name], value))
    if extra:
        fault = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted"}
        detail = [fault | {"loc": ["body", *where], "input": value} for where, value in extra]
        raise Refusal({"detail": detail}, 422)


def _check_order(messages):
    last = messages[-1]
    if len(messages) > 1 and last["role"] not in ("user", "tool") and not last.get("prefix"):
        raise Refusal(
            "Expected last role User or Tool (or Assistant with prefix True) for serving "
            f"but got {last['role']}",
            **ORDER,
        )
    for before, role in itertools.pairwise(message["role"] for message in messages):
        if role not in MAY_FOLLOW[before]:
            raise Refusal(f"Unexpected role '{role}' after role '{before}'", **ORDER)
    if unpaired(messages):
        raise Refusal("Not the same number of function calls and responses", **ORDER)
