"""OpenRouter. Errors: https://openrouter.ai/docs/api/reference/errors-and-debugging."""

import json
from dataclasses import replace

from ..anthropic import cache as anthropic_cache
from ..openai.chat import check_pairing
from ..shared.answers import Answer, Refusal
from ..shared.billing import Prices
from ..shared.chat import ChatProvider, tool_names
from ..shared.tokens import slices

CLAUDE = {"model": "anthropic/claude-sonnet-4.6", "prices": Prices(3, 0.3, 15, 3.75, 6)}


class OpenRouter(ChatProvider):
    """`marks=True` routes to a Claude model, which caches only at `cache_control`."""

    base = "/api/v1"
    model, prices = "openai/gpt-5.4-mini", Prices(0.75, 0.075, 4.5)
    window, max_output = 400_000, 128_000
    marks = False
    tools = True
    mark_field = "cache_control"
    keep_alive = "OPENROUTER PROCESSING"  # https://openrouter.ai/docs/api-reference/streaming

    def __init__(self, **options):
        super().__init__(**(CLAUDE if options.get("marks") else {}) | options)

    def new_cache(self):
        return anthropic_cache.new(self.cache_minimum) if self.marks else super().new_cache()

    def read(self, body, key, headers):
        reading = super().read(body, key, headers)
        if self.marks:
            reading.state["marks"] = anthropic_cache.marks(reading.prompt, body)
        return reading

    def use_cache(self, reading):
        if not self.marks:
            return super().use_cache(reading)
        return anthropic_cache.use(self.cache, reading.prompt, reading.state["marks"], self.clock())

    def check(self, body):
        if body.get("tools") and not self.tools:
            raise Refusal(  # as users quote it
                "No endpoints found that support tool use. "
                f'Try disabling "{tool_names(body)[0]}". To learn more about provider routing, '
                "visit: https://openrouter.ai/docs/guides/routing/provider-selection",
                404,
            )
        try:
            check_pairing(body["messages"])
        except Refusal as refusal:
            # Recalled: the words of the provider behind are only in the metadata.
            raw = json.dumps(super().envelope(refusal))
            metadata = {"raw": raw, "provider_name": "OpenAI"}
            raise Refusal("Provider returned error", metadata=metadata) from None

    def check_size(self, size, limit):
        if size + (limit or 0) > self.window:
            output = f", {limit} in the output" if limit else ""
            raise Refusal(  # github.com/refly-ai/refly/issues/1177
                f"This endpoint's maximum context length is {self.window} tokens. However, you "
                f"requested about {size + (limit or 0)} tokens ({size} of text input{output}). "
                'Please reduce the length of either one, or use the "middle-out" transform to '
                "compress your prompt automatically."
            )

    def envelope(self, refusal):
        error = {"message": refusal.message, "code": refusal.status}
        metadata = refusal.fields.get("metadata")
        return {"error": error | ({"metadata": metadata} if metadata else {})}

    def reply(self, reading, says, charge, cut):
        says = replace(says, keep_alive=max(1, says.keep_alive))
        answer = super().reply(reading, says, charge, cut)
        return replace(answer, padding="\n         \n" * says.keep_alive)  # recalled

    def failure(self, message):
        return Answer(200, self.envelope(Refusal(message, 502)), error=message)

    def stream_failure(self, head, message):
        choices = [{"index": 0, "delta": {"content": ""}, "finish_reason": "error"}]
        return head | self.envelope(Refusal(message, 502)) | {"choices": choices}

    def message(self, says):
        return super().message(says) | (_reasoning(says.thought) if says.thought else {})

    def thought_deltas(self, thought):
        return [{"content": ""} | _reasoning(piece) for piece in slices(thought, 20)]

    def ending(self, finish, streamed):
        """https://openrouter.ai/announcements/standardized-finish-reasons"""
        return {"finish_reason": finish, "native_finish_reason": finish}

    def last_chunks(self, last, usage, asked):
        """Recalled: the usage comes unasked."""
        choices = [{"index": 0, "delta": {"content": ""}, "finish_reason": None}]
        return [last, last | {"choices": choices, "usage": usage}]

    def usage(self, charge):
        usage = super().usage(charge) | {"cost": charge.money}
        usage["prompt_tokens_details"]["cache_write_tokens"] = charge.written
        return usage | {"completion_tokens_details": {"reasoning_tokens": charge.reasoning}}


def _reasoning(text):
    """The shape is recalled."""
    details = [{"type": "reasoning.text", "text": text, "format": "unknown", "index": 0}]
    return {"reasoning": text, "reasoning_details": details}
