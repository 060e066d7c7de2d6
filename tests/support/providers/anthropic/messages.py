"""Anthropic's Messages API. Errors: https://platform.claude.com/docs/en/api/errors."""

from ..shared.answers import Answer, Refusal
from ..shared.billing import Prices
from ..shared.prompt import MEDIA, MEDIA_TOKENS, Prompt, parts_of, text_of
from ..shared.provider import Provider, Reading
from . import cache, events, rules
from .thinking import THINKING, Binding, content
from .threads import Threads

# Prices and minimums: docs, build-with-claude/prompt-caching (Haiku 4.5's prices are recalled).
# Thinking: build-with-claude/thinking-troubleshooting. Windows and output limits are recalled.
_EARLIER = {"preserved": False, "thinking_types": ("adaptive", "enabled", "disabled")}
MODELS = {
    "claude-sonnet-5-5": {
        "prices": Prices(2, 0.1, 10, 2.5, 4),
        "thinking_types": ("adaptive", "between_tools"),
    },
    "claude-opus-5-5": {"prices": Prices(4, 0.2, 20, 5, 8)},
    "claude-fable-5-2": {"prices": Prices(8, 0.2, 40, 10, 16)},
    "claude-sonnet-4-6": _EARLIER | {"prices": Prices(3, 0.3, 15, 3.75, 6), "cache_minimum": 1024},
    "claude-opus-4-6": _EARLIER | {"prices": Prices(5, 0.5, 25, 6.25, 10), "cache_minimum": 4096},
    "claude-haiku-4-5": {
        "prices": Prices(1, 0.1, 5, 1.25, 2),
        "cache_minimum": 4096,
        "window": 200_000,
        "max_output": 64_000,
        "preserved": False,
        "thinking_types": ("enabled", "disabled"),
        "keeps_thinking": False,
        "prefill": True,
    },
}
ERROR_TYPES = {
    401: "authentication_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    500: "api_error",
    529: "overloaded_error",
}


class Anthropic(Provider):
    """`thinking=False` is an earlier model, which thinks only when asked and binds nothing."""

    format, path = "messages", "/messages"
    window, max_output, max_bytes = 1_000_000, 128_000, 128 * 10**6
    cache_minimum = 512
    token_factor = 1.2
    preserved = True  # thinks unasked, and binds each block to its prefix
    enforced = True  # false for an account from before 31 August 2026, which lets a mismatch by
    thinking_types = ("adaptive",)
    keeps_thinking = True  # of earlier turns, in the context and on the bill
    prefill = False

    def __init__(self, **options):
        usual = "claude-sonnet-5-5" if options.get("thinking", True) else "claude-sonnet-4-6"
        model = options.get("model", usual)
        super().__init__(**{"model": model} | MODELS.get(model, MODELS[usual]) | options)

    def reset(self):
        super().reset()
        self.threads = Threads()

    def new_cache(self):
        return cache.new(self.cache_minimum)

    def use_cache(self, reading):
        return cache.use(self.cache, reading.prompt, reading.state["marks"], self.clock())

    def credentials(self, key):
        return {"x-api-key": key, "anthropic-version": "2026-10-21"}

    def key_in(self, headers):
        key = headers.get("x-api-key") or headers.get("Authorization", "").removeprefix("Bearer ")
        if not key:
            raise Refusal("x-api-key header is required", 401)  # both are recalled
        if "anthropic-version" not in headers:
            raise Refusal("anthropic-version: header is required")
        return key

    def too_large(self):
        return Refusal("Request exceeds the maximum size", 413)  # the wording is recalled

    def envelope(self, refusal):
        kind = ERROR_TYPES.get(refusal.status, "invalid_request_error")
        error = {"type": kind, "message": refusal.message} | refusal.fields
        return {"type": "error", "error": error, "request_id": self.new_id("req_")}

    def read(self, body, key, headers):
        betas = {beta.strip() for beta in headers.get("anthropic-beta", "").split(",")} - {""}
        rules.check_fields(body, betas)
        rules.check_settings(body, self.thinking_types, current=self.preserved)
        whole = self.threads.whole(body, key, betas, self.clock())
        rules.check_tools(whole.get("tools") or [])
        rules.check_messages(whole, betas, self.preserved, self.prefill)
        if body["max_tokens"] > self.max_output:
            raise Refusal(  # recalled
                f"max_tokens: {body['max_tokens']} > {self.max_output}, which is the maximum "
                f"allowed number of output tokens for {body['model']}"
            )
        binding = Binding(whole, betas, self.preserved, self.enforced)
        unasked = {"type": "adaptive" if self.preserved else "disabled"}
        thinking = body.get("thinking") or unasked
        prompt = self._prompt(whole, key, thinking, binding)
        marks = cache.marks(prompt, body)
        if prompt.tokens > self.window:
            # badlogic/pi-mono, packages/ai/src/utils/overflow.ts
            raise Refusal(f"prompt is too long: {prompt.tokens} tokens > {self.window} maximum")
        users = [m["content"] for m in reversed(whole["messages"]) if m["role"] == "user"]
        text = next(filter(None, map(text_of, users)), "")
        last = parts_of(users[0]) if users else []
        results = [text_of(b.get("content")) for b in last if b["type"] == "tool_result"]
        thinks = thinking["type"] in ("adaptive", "enabled") and not body.get("compaction")
        thinks = thinks and (self.thinking or "thinking" in body)
        state = {"whole": whole, "betas": betas, "binding": binding, "marks": marks}
        limit = body["max_tokens"]
        return Reading(body, key, prompt, text, _offered(whole), results, limit, thinks, state)

    def _prompt(self, body, key, thinking, binding):
        prompt = Prompt([key, body["model"]], self.token_factor)
        for tool in body.get("tools") or ():
            if not tool.get("defer_loading"):
                prompt.add("definition", content(tool), tool.get("cache_control"))
        prompt.add_content("system", body.get("system"), "cache_control")
        choice = body.get("tool_choice") or {"type": "auto"}
        effort = (body.get("output_config") or {}).get("effort")
        prompt.vary(choice, thinking["type"], thinking.get("budget_tokens"), effort)
        messages = body["messages"]
        users = [n for n, message in enumerate(messages) if message["role"] == "user"]
        turn = max((n for n in users if text_of(messages[n]["content"])), default=0)
        for index, message in enumerate(messages):
            clears = message.get("clear_at") == "next_user_message"
            if clears and index < users[-1]:
                continue
            for number, block in enumerate(parts_of(message["content"])):
                if block["type"] not in THINKING:
                    self._add(prompt, "reminder" if clears else message["role"], block)
                elif (index, number) in binding.sizes and (self.keeps_thinking or index > turn):
                    prompt.add("thinking", content(block), size=binding.sizes[index, number])
        return prompt

    def _add(self, prompt, role, block):
        kind = block["type"]
        parts = parts_of(block.get("content")) if kind == "tool_result" else [block]
        size = None
        if any(part["type"] in MEDIA for part in parts):
            size = MEDIA_TOKENS * sum(part["type"] in MEDIA for part in parts)
            size += self.count(text_of(parts))
        mark = next(filter(None, (each.get("cache_control") for each in [block, *parts])), None)
        prompt.add(kind if kind in cache.RUNS else role, content(block), mark, size)

    def reply(self, reading, says, charge, cut):
        body, state = reading.body, reading.state
        stop = "max_tokens" if cut else "tool_use" if says.calls else "end_turn"
        if body.get("compaction"):
            blocks, stop = [state["binding"].compaction_block(says.text)], "compaction"
        else:
            blocks = list(self._blocks(reading, says, charge))
        message = {
            "id": self.new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": blocks,
            "stop_reason": stop,
            "stop_sequence": None,
            "usage": _usage(charge),
        } | says.extra_message_fields
        if rules.BINDING_BETA in state["betas"]:
            message["input_transformations"] = state["binding"].transformations
        if body.get("thread") and not says.fails:
            self.threads.hold(state["whole"], reading.key, state["betas"], message, self.clock())
        failure = self.refuse(Refusal(says.fails, 529), body) if says.fails else None
        if not body.get("stream"):
            return failure or Answer(200, message)
        stream = events.events(message, says.keep_alive, failure and failure.body["error"])
        return Answer(200, events=list(stream), error=says.fails)

    def _blocks(self, reading, says, charge):
        if says.thought:
            usual = "omitted" if self.preserved else "summarized"
            display = (reading.body.get("thinking") or {}).get("display") or usual
            shown = "" if display == "omitted" else says.thought
            binding = reading.state["binding"]
            yield binding.thinking_block(self.new_id(""), shown, charge.reasoning)
        if says.text:
            yield {"type": "text", "text": says.text}
        for number, (name, arguments) in enumerate(says.calls):
            call = {"id": self.new_id("toolu_", number), "name": name, "input": arguments}
            yield {"type": "tool_use"} | call | says.extra_call_fields


def _offered(body):
    if (body.get("tool_choice") or {}).get("type") == "none":
        return []
    tools = body.get("tools") or ()
    names = [tool["name"] for tool in tools if "name" in tool and not tool.get("defer_loading")]
    for message in body["messages"]:
        for block in parts_of(message["content"]) if message["role"] == "system" else ():
            if "tool" in block:
                name = block["tool"].get("definition", block["tool"])["name"]
                names = [each for each in names if each != name]
                names += [name] if block["type"] == "tool_addition" else []
    return names


def _usage(charge):
    return {
        "input_tokens": charge.fresh,
        "cache_read_input_tokens": charge.cached,
        "cache_creation_input_tokens": charge.written,
        "cache_creation": {
            "ephemeral_5m_input_tokens": charge.written - charge.written_long,
            "ephemeral_1h_input_tokens": charge.written_long,
        },
        "output_tokens": charge.output,
    }
