"""A scripted upstream on a real socket."""

import asyncio
import contextlib
import json
from dataclasses import dataclass

import yaml
from aiohttp import web

USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def handoffs(self):
        return handoffs_in(self.body)


def handoffs_in(body):
    contents = (message.get("content") for message in body["messages"])
    return [
        yaml.safe_load(text.partition("# End of the record")[0])["notebook_handoff"]
        for text in contents
        if isinstance(text, str) and text.startswith("# A record")
    ]


def chunk(delta=None, finish_reason=None, **fields):
    choices = [{"index": 0, "delta": delta or {}, "finish_reason": finish_reason}]
    return {
        "id": "up-1",
        "object": "chat.completion.chunk",
        "model": "m",
        "choices": choices,
    } | fields


def events(*chunks, done=True):
    lines = [json.dumps(each, ensure_ascii=False) for each in chunks] + ["[DONE]"] * done
    return "".join(f"data: {line}\n\n" for line in lines).encode()


def tool_call(call_id, name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": call_id, "type": "function", "function": function}


def completion(received, text, calls=(), finish_reason=None, usage=USAGE, **extra):
    """A reply, streamed in small pieces if the request asked for a stream."""
    finish_reason = finish_reason or ("tool_calls" if calls else "stop")
    if not received.body.get("stream"):
        message = {"role": "assistant", "content": text} | extra
        message |= {"tool_calls": list(calls)} if calls else {}
        choices = [{"index": 0, "message": message, "finish_reason": finish_reason}]
        envelope = {"id": "up-1", "object": "chat.completion", "model": "m"}
        return web.json_response(envelope | {"choices": choices, "usage": usage})
    pieces = [chunk({"role": "assistant", "content": ""} | extra)]
    pieces += [chunk({"content": text[start : start + 7]}) for start in range(0, len(text), 7)]
    for index, call in enumerate(calls):
        opening = call | {"index": index, "function": call["function"] | {"arguments": ""}}
        rest = {"index": index, "function": {"arguments": call["function"]["arguments"]}}
        pieces += [chunk({"tool_calls": [opening]}), chunk({"tool_calls": [rest]})]
    pieces.append(chunk(finish_reason=finish_reason))
    if received.body.get("stream_options"):
        pieces.append(chunk(choices=[], usage=usage))
    return web.Response(body=events(*pieces), content_type="text/event-stream")


def refusal(message, status=400):
    return web.json_response({"error": {"message": message}}, status=status)


async def stream_of(request, pieces, content_type="text/event-stream"):
    response = web.StreamResponse(headers={"Content-Type": content_type})
    await response.prepare(request)
    for piece in pieces:
        await response.write(piece)
        await asyncio.sleep(0)
    return response


class Upstream:
    """`script` is a reply's text, or `async (request, received) -> response`."""

    DEFAULT = "Here is the upstream's answer."

    def __init__(self):
        self.reset()

    def reset(self):
        self.received, self.script = [], self.DEFAULT

    @property
    def last(self):
        return self.received[-1]

    def answers(self, respond):
        """Script it with a plain function of the received request."""

        async def script(_, received):
            return respond(received)

        self.script = script

    async def _handle(self, request):
        received = Received(request.method, request.raw_path, request.headers, await request.read())
        self.received.append(received)
        if not isinstance(self.script, str):
            return await self.script(request, received)
        try:
            return completion(received, self.script)
        except (ValueError, AttributeError, RecursionError):
            return web.json_response({"read": False})

    @contextlib.asynccontextmanager
    async def running(self):
        app = web.Application(client_max_size=2**27)
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(
            app, auto_decompress=False, handler_cancellation=True, shutdown_timeout=0.1
        )
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=512).start()
        self.port = runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}/v1"
        try:
            yield self
        finally:
            await runner.cleanup()
