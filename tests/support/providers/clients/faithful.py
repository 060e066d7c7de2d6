"""Clients that keep a conversation as each provider's docs tell them to."""

import contextlib
import json
from dataclasses import dataclass, field

import aiohttp

from ..anthropic.rules import THREADS_BETA
from ..shared.prompt import parts_of
from . import assembly

MAX_ROUNDS = 50
MARK_STYLES = ("none", "top", "last", "claude-code")


@dataclass
class Reply:
    status: int
    headers: dict
    raw: bytes
    body: object  # assembled, if it came as a stream
    events: list | None
    error: str = ""  # also for an error inside a 200
    text: str = ""
    calls: list = field(default_factory=list)  # of (id, name, arguments)

    @property
    def ok(self):
        return not self.error

    @property
    def usage(self):
        return self.body.get("usage")


class Client:
    """Talks to `url`, or else to the provider: at its socket if it has one, unless `direct`.

    `tools` maps each name to its result, or to a function of the arguments. `fields` go into every
    request. A turn that failed stays for `regenerate` and `edit`; the next `say` takes it back.
    """

    def __init__(
        self,
        provider,
        url=None,
        *,
        key="k",
        stream=False,
        system=None,
        tools=None,
        headers=None,
        query=None,
        session=None,
        direct=False,
        **fields,
    ):
        self.provider, self.url, self.direct, self.session = provider, url, direct, session
        self.key, self.stream, self.system, self.tools = key, stream, system, tools or {}
        self.headers = provider.credentials(key) | (headers or {})
        self.query = provider.query if query is None else query
        self.fields = {"model": provider.model} | fields
        self.history, self.sent, self.replies = [], [], []
        self._held = (None, 0)  # the last reply's id, and how much of the history it stands for
        self._turns = []  # for each: where it starts, and `_held` before it

    @property
    def last(self):
        return self.replies[-1]

    async def say(self, text):
        """Plays one turn, with its tool rounds, and gives the last reply."""
        if self._turns and not self.last.ok:
            self._take_back()
        return await self._turn(text)

    async def regenerate(self):
        return await self._turn(self._take_back())

    async def edit(self, text):
        self._take_back()
        return await self._turn(text)

    def _take_back(self):
        start, self._held = self._turns.pop()
        text = self.history[start]["content"]
        del self.history[start:]
        return text

    async def _turn(self, text):
        self._turns.append((len(self.history), self._held))
        self.history.append({"role": "user", "content": text})
        for _ in range(MAX_ROUNDS):
            reply = await self._round()
            if not reply.calls:
                return reply
            self.history += self._results([(id_, self._run(*call)) for id_, *call in reply.calls])
        raise RuntimeError(f"The model was still calling tools after {MAX_ROUNDS} rounds.")

    async def advance(self, results=(), texts=()):
        """One request, for a recording: the results of the last reply's calls, then new words."""
        if results:
            ids = (id_ for id_, *_ in self.last.calls)
            self.history += self._results(list(zip(ids, results, strict=True)))
        self.history += [{"role": "user", "content": text} for text in texts]
        return await self._round()

    async def _round(self):
        reply = await self._ask()
        if reply.ok:
            self.history += self._read(reply)
            self._held = (reply.body.get("id"), len(self.history))
        return reply

    def offer(self, functions):
        """Tools with descriptions and schemas of their own, given as chat completions has them."""
        self.fields["tools"] = [
            self._tool(each["name"], each["description"], each["parameters"]) for each in functions
        ]

    def _run(self, name, arguments):
        tool = self.tools.get(name, f"There is no tool named {name}.")
        return tool(arguments) if callable(tool) else tool

    async def _ask(self):
        return await self.post(self.request())

    def request(self):
        """The body for the conversation as it stands."""
        body = self._body() | ({"stream": True} if self.stream else {})
        if self.tools:
            schema = {"type": "object", "properties": {}}
            body["tools"] = [self._tool(name, f"Runs {name}.", schema) for name in self.tools]
        return body | self.fields

    async def post(self, body):
        """Sends any body, and leaves the conversation as it is."""
        status, headers, raw = await self._exchange(body)
        events = None
        if headers.get("Content-Type", "").startswith("text/event-stream"):
            events = assembly.data_in(raw)
            whole = self._assemble(events)
        else:
            try:
                whole = json.loads(raw)
            except ValueError:
                whole = {"error": {"message": f"Not JSON: {raw!r}"}}
        reply = Reply(status, headers, raw, whole, events, _error_in(status, whole))
        self.sent.append(body)
        self.replies.append(reply)
        return reply

    async def _exchange(self, body):
        url = self.url or self.provider.url
        if self.direct or not url:
            answer = self.provider.answer(body, self.key, self.headers)
            kind = "application/json" if answer.events is None else "text/event-stream"
            return answer.status, {"Content-Type": kind}, b"".join(answer.chunks())
        async with contextlib.AsyncExitStack() as stack:
            session = self.session or await stack.enter_async_context(aiohttp.ClientSession())
            options = {"json": body, "headers": self.headers, "params": self.query}
            async with session.post(url + self.provider.path, **options) as response:
                return response.status, response.headers, await response.read()


def _error_in(status, body):
    body = body[0] if isinstance(body, list) else body
    if status == 200 and not body.get("error"):
        return ""
    error = body.get("error") or body
    return str((error.get("message") if isinstance(error, dict) else None) or error)


def _joined_text(parts):
    return "".join(part.get("text", "") for part in parts)


class ChatClient(Client):
    _assemble = staticmethod(assembly.completion)
    _ECHOED = ("role", "content", "tool_calls", "reasoning_details", "extra_content")

    def _body(self):
        system = [{"role": "system", "content": self.system}] if self.system else []
        return {"messages": system + self.history}

    def _tool(self, name, description, schema):
        function = {"name": name, "description": description, "parameters": schema}
        return {"type": "function", "function": function}

    def _read(self, reply):
        message = reply.body["choices"][0]["message"]
        reply.text = _joined_text(parts_of(message.get("content")))
        for call in message.get("tool_calls") or ():
            function = call["function"]
            reply.calls.append((call["id"], function["name"], json.loads(function["arguments"])))
        echoed = {name: message[name] for name in self._ECHOED if message.get(name)}
        return [{"content": message.get("content")} | echoed]

    def _results(self, results):
        return [{"role": "tool", "tool_call_id": id_, "content": text} for id_, text in results]


class ResponsesClient(Client):
    """With `chained`, sends `previous_response_id`. Without, all of it and `store: false`."""

    _assemble = staticmethod(assembly.response)

    def __init__(self, provider, url=None, *, chained=False, **options):
        super().__init__(provider, url, **options)
        self.chained = chained

    def _body(self):
        body = {"instructions": self.system} if self.system else {}
        if not self.chained:
            stateless = {"store": False, "include": ["reasoning.encrypted_content"]}
            return body | stateless | {"input": list(self.history)}
        previous, known = self._held
        body |= {"previous_response_id": previous} if previous else {}
        return body | {"input": self.history[known:]}

    def _tool(self, name, description, schema):
        return {"type": "function", "name": name, "description": description, "parameters": schema}

    def _read(self, reply):
        for item in reply.body["output"]:
            if item["type"] == "message":
                reply.text += _joined_text(item["content"])
            elif item["type"] == "function_call":
                reply.calls.append((item["call_id"], item["name"], json.loads(item["arguments"])))
        return reply.body["output"]

    def _results(self, results):
        return [{"type": "function_call_output", "call_id": c, "output": o} for c, o in results]


class MessagesClient(Client):
    """`marks` is one of `MARK_STYLES`. With `thread`, the provider holds the history.

    A marked message goes as blocks, and as the string that it was once the mark has moved on.
    """

    _assemble = staticmethod(assembly.message)

    def __init__(self, provider, url=None, *, marks="none", ttl=None, thread=False, **options):
        if marks not in MARK_STYLES:
            raise ValueError(f"marks must be one of {MARK_STYLES}")
        super().__init__(provider, url, **{"max_tokens": min(4096, provider.max_output)} | options)
        self.marks, self.thread = marks, thread
        self._mark = {"cache_control": {"type": "ephemeral"} | ({"ttl": ttl} if ttl else {})}
        if thread:
            betas = filter(None, (self.headers.get("anthropic-beta"), THREADS_BETA))
            self.headers["anthropic-beta"] = ",".join(betas)

    async def _ask(self):
        body, (previous, known) = self.request(), self._held
        if not self.thread:
            return await self.post(body)
        if previous:
            rest = {name: value for name, value in body.items() if name not in ("system", "tools")}
            thread = {"type": "continue", "previous_message_id": previous}
            reply = await self.post(rest | {"messages": body["messages"][known:], "thread": thread})
            error = reply.body.get("error") or {}
            code = error.get("details", {}).get("error_code")
            if code not in ("thread_not_found", "thread_already_continued"):
                return reply
        return await self.post(body | {"thread": {"type": "create"}})

    def _body(self):
        messages = list(self.history)
        marked = {"last": 1, "claude-code": 2}.get(self.marks, 0)
        for index in range(max(0, len(messages) - marked), len(messages)):
            messages[index] = messages[index] | {
                "content": self._marked(messages[index]["content"])
            }
        body = {"messages": messages} | (self._mark if self.marks == "top" else {})
        if self.system:
            body["system"] = self._marked(self.system) if marked == 2 else self.system
        return body

    def _marked(self, content):
        blocks = list(parts_of(content))
        if blocks and "thinking" not in blocks[-1]["type"]:
            blocks[-1] = blocks[-1] | self._mark
        return blocks

    def _tool(self, name, description, schema):
        return {"name": name, "description": description, "input_schema": schema}

    def _read(self, reply):
        blocks = reply.body["content"]
        reply.text = _joined_text(blocks)
        reply.calls = [(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
        return [{"role": "assistant", "content": blocks}] if blocks else []

    def _results(self, results):
        blocks = [{"type": "tool_result", "tool_use_id": c, "content": o} for c, o in results]
        return [{"role": "user", "content": blocks}]


def client_for(provider, url=None, **options):
    kinds = {"chat": ChatClient, "responses": ResponsesClient, "messages": MessagesClient}
    return kinds[provider.format](provider, url, **options)
