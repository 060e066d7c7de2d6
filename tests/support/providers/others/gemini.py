"""Gemini's OpenAI-compatible endpoint."""

from ..shared.answers import Refusal
from ..shared.billing import Prices
from ..shared.chat import ChatProvider, unpaired
from ..shared.signatures import seal, unseal

# `store` and `metadata` are refused: github.com/ed-donner/agents/issues/45. The rest is recalled.
FIELDS = """model messages stream stream_options temperature top_p max_tokens max_completion_tokens
    n stop tools tool_choice parallel_tool_calls response_format reasoning_effort presence_penalty
    user modalities audio service_tier extra_body"""
# The first: github.com/strands-agents/sdk-python/pull/1298. The second is recalled.
PLACEHOLDERS = ("skip_thought_signature_validator", "context_engineering_is_the_way_to_go")
STATUSES = {401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 500: "INTERNAL"}


class Gemini(ChatProvider):
    base = "/v1beta/openai"
    model, prices = "gemini-3.5-flash", Prices(1.5, 0.15, 9)  # genai-prices 0.4
    window, max_output = 1_048_576, 65_536
    # https://ai.google.dev/gemini-api/docs/caching gives the minimum, and promises neither a hit,
    # a step nor a lifetime.
    cache_minimum, cache_step = 4096, 1
    indexed_calls = False  # recalled: a streamed call comes whole, and without its `index`

    def check(self, body):
        for name in body:
            if name not in FIELDS.split():
                unknown = f'Unknown name "{name}": Cannot find field.'
                raise Refusal(f"Invalid JSON payload received. {unknown}")
        if unpaired(body["messages"]):
            raise Refusal(  # recalled
                "Please ensure that the number of function response parts is equal to the number "
                "of function call parts of the function call turn."
            )
        if self.thinking:
            _check_signatures(body["messages"])

    def check_size(self, size, limit):
        if size > self.window:
            raise Refusal(  # badlogic/pi-mono, packages/ai/src/utils/overflow.ts
                f"The input token count ({size}) exceeds the maximum number of tokens allowed "
                f"({self.window})."
            )
        if limit and limit > self.max_output:
            raise Refusal(  # recalled from Vertex; this endpoint may clamp it
                f"Unable to submit request because it has a maxOutputTokens value of {limit} but "
                f"the supported range is from 1 (inclusive) to {self.max_output + 1} (exclusive)."
            )

    def too_large(self):
        return Refusal(f"Request payload size exceeds the limit: {self.max_bytes} bytes.")

    def envelope(self, refusal):
        """A list: github.com/Routstr/routstr-core/issues/505."""
        status = STATUSES.get(refusal.status, "INVALID_ARGUMENT")
        return [{"error": {"code": refusal.status, "message": refusal.message, "status": status}}]

    def stream_failure(self, head, message):
        return self.envelope(Refusal(message, 500))[0]

    def call(self, number, name, arguments):
        call = super().call(number, name, arguments) | {"id": self.new_id("function-call-", number)}
        if self.thinking and number == 0:
            call["extra_content"] = {"google": {"thought_signature": seal(call["id"])}}
        return call

    def call_deltas(self, calls):
        for index, call in enumerate(calls):
            yield [call | {"index": index} if self.indexed_calls else call]

    def ending(self, finish, streamed):
        """A streamed call ends in "stop": github.com/googleapis/python-genai/issues/2868."""
        return {"finish_reason": "stop" if streamed and finish == "tool_calls" else finish}

    def last_chunks(self, last, usage, asked):
        return [last | {"usage": usage} if asked else last]

    def usage(self, charge):
        """Recalled: thoughts show in the total alone, and a miss has no details."""
        usage = super().usage(charge) | {"completion_tokens": charge.output - charge.reasoning}
        if not charge.cached:
            del usage["prompt_tokens_details"]
        return usage


def _check_signatures(messages):
    """The first call of each step since the last user message must carry its signature.

    https://ai.google.dev/gemini-api/docs/thought-signatures. The wordings are as users quote them.
    """
    turn = max((n for n, message in enumerate(messages) if message["role"] == "user"), default=0)
    for index, message in enumerate(messages):
        for number, call in enumerate(message.get("tool_calls") or ()):
            signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
            if signature and signature not in PLACEHOLDERS and not unseal(signature):
                raise Refusal("Corrupted thought signature.")
            if not signature and number == 0 and index > turn:
                raise Refusal(
                    "Function call is missing a thought_signature in functionCall parts. This is "
                    "required for tools to work correctly, and missing thought_signature may lead "
                    "to degraded model performance. Additional data, function call "
                    f"`default_api:{call['function']['name']}` , position {index + 1}."
                )
