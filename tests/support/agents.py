"""A tool loop through each official SDK, set to refuse a reply that breaks its types."""

import functools
import json
import ssl
from dataclasses import dataclass

import anthropic
import openai

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}


@functools.cache
def _no_certificates():
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@dataclass
class Heard:
    text: str
    calls: list  # of (id, name, arguments)
    stop: str
    usage: tuple  # the whole prompt, what of it was cached, and the output


class Agent:
    """`tools` maps each name to a function of the arguments. `fields` go into every request."""

    module = openai

    def __init__(self, url, key, *, stream=False, system=None, tools=None, **fields):
        self.stream, self.system, self.tools = stream, system, tools or {}
        self.fields, self.history, self.heard = fields, [], []
        if self.tools:
            self.fields["tools"] = [self.tool(name) for name in self.tools]
        options = {"api_key": key, "max_retries": 0, "_strict_response_validation": True}
        options["http_client"] = self.module.DefaultAsyncHttpxClient(verify=_no_certificates())
        if self.module is openai:
            self.sdk = openai.AsyncOpenAI(base_url=url, **options)
        else:
            self.sdk = anthropic.AsyncAnthropic(base_url=url.removesuffix("/v1"), **options)

    async def say(self, content):
        self.history.append({"role": "user", "content": content})
        while True:
            self.heard.append(heard := await self.ask())
            if not heard.calls:
                return heard
            self.history += self.results([(i, self.tools[n](a)) for i, n, a in heard.calls])


class ChatAgent(Agent):
    def tool(self, name):
        return {"type": "function", "function": {"name": name, "parameters": SCHEMA}}

    def text(self, text):
        return {"type": "text", "text": text}

    def image(self, url):
        return {"type": "image_url", "image_url": {"url": url}}

    def results(self, results):
        return [{"role": "tool", "tool_call_id": id_, "content": given} for id_, given in results]

    async def ask(self):
        system = [{"role": "system", "content": self.system}] if self.system else []
        api, fields = self.sdk.chat.completions, {"messages": system + self.history} | self.fields
        if self.stream:
            async with api.stream(**fields, stream_options={"include_usage": True}) as events:
                await events.until_done()
                reply = events.current_completion_snapshot
        else:
            reply = await api.create(**fields)
        [choice], used = reply.choices, reply.usage
        self.history.append(choice.message.to_dict(exclude_none=True))
        made = choice.message.tool_calls or ()
        calls = [(c.id, c.function.name, json.loads(c.function.arguments)) for c in made]
        usage = used.prompt_tokens, used.prompt_tokens_details.cached_tokens, used.completion_tokens
        return Heard(choice.message.content or "", calls, choice.finish_reason, usage)


class ResponsesAgent(Agent):
    def tool(self, name):
        return {"type": "function", "name": name, "parameters": SCHEMA}

    def text(self, text):
        return {"type": "input_text", "text": text}

    def image(self, url):
        return {"type": "input_image", "image_url": url, "detail": "auto"}

    def results(self, results):
        return [{"type": "function_call_output", "call_id": c, "output": o} for c, o in results]

    async def ask(self):
        api, fields = self.sdk.responses, {"input": self.history} | self.fields
        fields |= {"instructions": self.system} if self.system else {}
        if self.stream:
            async with api.stream(**fields) as events:
                reply = [event async for event in events][-1].response
        else:
            reply = await api.create(**fields)
        self.history += [item.to_dict(exclude_none=True) for item in reply.output]
        made, used = (item for item in reply.output if item.type == "function_call"), reply.usage
        calls = [(call.call_id, call.name, json.loads(call.arguments)) for call in made]
        stop = reply.incomplete_details.reason if reply.incomplete_details else reply.status
        usage = used.input_tokens, used.input_tokens_details.cached_tokens, used.output_tokens
        return Heard(reply.output_text, calls, stop, usage)


class MessagesAgent(Agent):
    module = anthropic

    def tool(self, name):
        return {"name": name, "input_schema": SCHEMA}

    def text(self, text):
        return {"type": "text", "text": text}

    def image(self, url):
        kind, _, data = url.removeprefix("data:").partition(";base64,")
        source = {"type": "base64", "media_type": kind, "data": data}
        return {"type": "image", "source": source if data else {"type": "url", "url": url}}

    def results(self, results):
        blocks = [{"type": "tool_result", "tool_use_id": c, "content": o} for c, o in results]
        return [{"role": "user", "content": blocks}]

    async def ask(self):
        api, fields = self.sdk.messages, {"messages": self.history, "max_tokens": 900} | self.fields
        fields |= {"system": self.system} if self.system else {}
        if self.stream:
            async with api.stream(**fields) as events:
                reply = await events.get_final_message()
        else:
            reply = await api.create(**fields)
        blocks, used = [block.to_dict(exclude_none=True) for block in reply.content], reply.usage
        self.history.append({"role": "assistant", "content": blocks})
        calls = [(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
        cached = used.cache_read_input_tokens or 0
        prompt = used.input_tokens + cached + (used.cache_creation_input_tokens or 0)
        text = "".join(block.get("text", "") for block in blocks)
        return Heard(text, calls, reply.stop_reason, (prompt, cached, used.output_tokens))


AGENTS = {"chat": ChatAgent, "responses": ResponsesAgent, "messages": MessagesAgent}
