"""vLLM's server. Limits: vllm-project/vllm, vllm/renderers/params.py."""

import math

from ..shared.answers import Refusal
from ..shared.billing import Prices
from ..shared.chat import ChatProvider
from ..shared.tokens import slices


class VLLM(ChatProvider):
    """`tools=False` is a server without a tool parser. Unknown fields are ignored."""

    model = "Qwen/Qwen3-8B"
    prices = Prices(0.1, 0, 0.4)  # nobody is billed: these stand for the work of the GPU
    window = max_output = 32_768
    max_bytes = math.inf
    cache_minimum, cache_step, cache_lifetime = 16, 16, math.inf  # recalled; no eviction here
    tools = True
    alternating = False  # a template like Gemma's
    reserves_output = False  # as earlier versions do
    reports_cache = False  # --enable-prompt-tokens-details

    def key_in(self, headers):
        return headers.get("Authorization", "").removeprefix("Bearer ")

    def check(self, body):
        if body.get("tools") and body.get("tool_choice", "auto") == "auto" and not self.tools:
            raise Refusal(  # as users quote it
                '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser '
                "to be set"
            )
        if body.get("stream_options") and not body.get("stream"):
            raise Refusal("Stream options can only be defined when `stream=True`.")  # recalled
        if self.alternating:
            roles = [message["role"] for message in body["messages"]]
            turns = roles[1:] if roles[0] == "system" else roles
            if any((role == "user") != (n % 2 == 0) for n, role in enumerate(turns)):
                raise Refusal(  # recalled
                    "Conversation roles must alternate user/assistant/user/assistant/..."
                )

    def check_size(self, size, limit):
        opening = f"This model's maximum context length is {self.window} tokens. However,"
        if limit and limit > self.window:
            raise Refusal(
                f"max_tokens={limit} cannot be greater than max_model_len={self.window}. "
                "Please request fewer output tokens.",
                param="max_tokens",
            )
        if self.reserves_output and limit and size + limit > self.window:
            raise Refusal(  # recalled
                f"{opening} you requested {size + limit} tokens ({size} in the messages, {limit} "
                "in the completion). Please reduce the length of the messages or completion."
            )
        if size > self.window:
            # The tokenizer stops one past the window, so the real size is never told.
            raise Refusal(
                f"{opening} your prompt contains at least {self.window + 1} input tokens, which "
                "exceeds this limit even without any output tokens. "
                "Please reduce the length of the input prompt.",
                param="input_tokens",
            )

    def envelope(self, refusal):
        kind = {400: "BadRequestError", 404: "NotFoundError"}.get(refusal.status, "ServerError")
        return {
            "error": super().envelope(refusal)["error"] | {"type": kind, "code": refusal.status}
        }

    def message(self, says):
        return super().message(says) | {"reasoning": says.thought or None, "tool_calls": []}

    def thought_deltas(self, thought):
        return [{"reasoning": piece} for piece in slices(thought, 20)]

    def call(self, number, name, arguments):
        return super().call(number, name, arguments) | {"id": self.new_id("chatcmpl-tool-", number)}

    def usage(self, charge):
        hidden = {} if self.reports_cache else {"prompt_tokens_details": None}
        return super().usage(charge) | hidden
