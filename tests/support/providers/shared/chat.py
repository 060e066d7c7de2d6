"""Chat completions, as far as its providers agree. Shapes: openai-python, types/chat/."""

import itertools
import json
import re

from .answers import Answer, Event, Refusal
from .caches import PrefixCache
from .prompt import Prompt, text_of
from .provider import Provider, Reading
from .signatures import canonical
from .tokens import slices

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


class ChatProvider(Provider):
    format, path = "chat", "/chat/completions"
    roles = ("system", "developer", "user", "assistant", "tool")
    cache_step, cache_lifetime = 128, 300
    mark_field = "prompt_cache_breakpoint"
    keep_alive = "keep-alive"

    def new_cache(self):
        return PrefixCache(self.cache_minimum, self.cache_step, self.cache_lifetime)

    def read(self, body, key, headers):
        messages = body["messages"]
        if not messages:
            raise Refusal("'messages' must hold at least one message.", param="messages")
        for index, message in enumerate(messages):
            if message["role"] not in self.roles:
                where = f"messages[{index}].role"
                raise Refusal(f"Invalid value: '{message['role']}'.", param=where)
        self.check(body)
        prompt = self._prompt(body, key)
        limit = body.get("max_completion_tokens") or body.get("max_tokens")
        self.check_size(prompt.tokens, limit)
        said = (text_of(m.get("content")) for m in reversed(messages) if m["role"] == "user")
        tail = itertools.takewhile(lambda m: m["role"] == "tool", reversed(messages))
        results = [text_of(message["content"]) for message in tail][::-1]
        offered = [] if body.get("tool_choice") == "none" else tool_names(body)
        text = next(filter(None, said), "")
        return Reading(body, key, prompt, text, offered, results, limit, self.thinking)

    def _prompt(self, body, key):
        prompt = Prompt([key, body["model"], body.get("prompt_cache_key")], self.token_factor)
        for tool in body.get("tools") or ():
            prompt.add("definition", canonical(tool))
        if body.get("response_format"):
            prompt.add("definition", canonical(body["response_format"]))
        prompt.vary(body.get("reasoning_effort"))
        for message in body["messages"]:
            prompt.add_content(message["role"], message.get("content"), self.mark_field)
            for call in message.get("tool_calls") or ():
                prompt.add("call", canonical(call[call.get("type", "function")]))
        return prompt

    def reply(self, reading, says, charge, cut):
        head = {
            "id": self.new_id("chatcmpl-"),
            "created": int(self.clock()),
            "model": reading.body["model"],
        }
        calls = [self.call(n, *call) | says.extra_call_fields for n, call in enumerate(says.calls)]
        finish = "length" if cut else "tool_calls" if calls else "stop"
        if reading.body.get("stream"):
            head |= {"object": "chat.completion.chunk"}
            events = list(self._stream(reading.body, head, says, calls, finish, charge))
            return Answer(200, events=events, error=says.fails)
        if says.fails:
            return self.failure(says.fails)
        message = self.message(says) | says.extra_message_fields
        message |= {"tool_calls": calls} if calls else {}
        choices = [{"index": 0, "message": message} | self.ending(finish, streamed=False)]
        whole = {"object": "chat.completion", "choices": choices, "usage": self.usage(charge)}
        return Answer(200, head | whole)

    def _stream(self, body, head, says, calls, finish, charge):
        def chunk(delta):
            return Event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})

        yield from [Event(comment=self.keep_alive)] * says.keep_alive
        yield chunk({"role": "assistant", "content": ""} | says.extra_message_fields)
        yield from map(chunk, self.thought_deltas(says.thought) if says.thought else ())
        yield from (chunk({"content": piece}) for piece in slices(says.text))
        if says.fails:
            yield Event(self.stream_failure(head, says.fails))
            return
        yield from (chunk({"tool_calls": pieces}) for pieces in self.call_deltas(calls))
        last = head | {"choices": [{"index": 0, "delta": {}} | self.ending(finish, streamed=True)]}
        asked = (body.get("stream_options") or {}).get("include_usage")
        yield from map(Event, self.last_chunks(last, self.usage(charge), asked))
        yield Event("[DONE]")

    def message(self, says):
        return {"role": "assistant", "content": says.text or (None if says.calls else "")}

    def call(self, number, name, arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        return {"id": self.new_id("call_", number), "type": "function", "function": function}

    def thought_deltas(self, thought):
        return []

    def call_deltas(self, calls):
        for index, call in enumerate(calls):
            yield [call | {"index": index, "function": call["function"] | {"arguments": ""}}]
            for piece in slices(call["function"]["arguments"]):
                yield [{"index": index, "function": {"arguments": piece}}]

    def ending(self, finish, streamed):
        return {"finish_reason": finish}

    def last_chunks(self, last, usage, asked):
        return [last, last | {"choices": [], "usage": usage}] if asked else [last]

    def usage(self, charge):
        return {
            "prompt_tokens": charge.input,
            "completion_tokens": charge.output,
            "total_tokens": charge.input + charge.output,
            "prompt_tokens_details": {"cached_tokens": charge.cached},
        }

    def failure(self, message):
        return self.refuse(Refusal(message, 500), None)

    def stream_failure(self, head, message):
        return self.envelope(Refusal(message, 500))


def tool_names(body):
    return [tool[tool["type"]]["name"] for tool in body.get("tools") or ()]


def unpaired(messages):
    """The first fault in the pairing: (index, the unanswered ids), or (index, None) for a result
    that answers no open call. None if there is no fault."""
    waiting = []
    for index, message in enumerate(messages):
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                return index, None
            waiting.remove(message["tool_call_id"])
        elif waiting:
            return index, waiting
        else:
            waiting = [call["id"] for call in message.get("tool_calls") or ()]
    return (len(messages), waiting) if waiting else None
