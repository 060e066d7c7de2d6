"""An app that speaks only Ollama, through its official SDK, and replies as Ollama gives them."""

import json

import ollama
from aiohttp import web

from tests.support.proxy import user

COUNTS = {"prompt_eval_count": 10, "eval_count": 5}


class App:
    """`last` is the reply or its last piece, and `headers` are those that came with it."""

    def __init__(self, proxy, model="m", **fields):
        self.messages, self.fields = [], {"model": model} | fields
        self.sdk = ollama.AsyncClient(
            proxy.url,
            headers={"Authorization": f"Bearer {proxy.key}"},
            event_hooks={"response": [self._note]},
            verify=False,  # there is no TLS here, and loading certificates is slow
        )

    async def _note(self, response):
        self.headers = response.headers

    async def say(self, words, **fields):
        self.messages.append(user(words))
        return await self.go_on(**fields)

    async def go_on(self, **fields):
        reply = await self.sdk.chat(messages=self.messages, **self.fields | fields)
        pieces = [each async for each in reply] if fields.get("stream") else [reply]
        assert [bool(each.done) for each in pieces] == [False] * (len(pieces) - 1) + [True]
        self.last, parts = pieces[-1], [each.message for each in pieces]
        message = ollama.Message(
            role="assistant",
            content="".join(each.content or "" for each in parts),
            thinking="".join(each.thinking or "" for each in parts) or None,
            tool_calls=[call for each in parts for call in each.tool_calls or ()] or None,
        )
        self.messages.append(message)
        return message


def call(name, **arguments):
    return {"function": {"name": name, "arguments": arguments}}


def lines(*pieces):
    body = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in pieces)
    return web.Response(body=body.encode(), content_type="application/x-ndjson")


def piece(**message):
    envelope = {"model": "m", "created_at": "2026-01-01T00:00:00Z", "done": False}
    return envelope | {"message": {"role": "assistant", "content": ""} | message}


def as_ollama(received, text, calls=(), thinking=""):
    assert received.path == "/api/chat"
    ending = {"done": True, "done_reason": "stop"} | COUNTS
    thought = {"thinking": thinking} if thinking else {}
    called = {"tool_calls": list(calls)} if calls else {}
    if received.body.get("stream") is False:
        return web.json_response(piece(content=text, **thought, **called) | ending)
    words = [piece(content=text[at : at + 7]) for at in range(0, len(text), 7)]
    before, after = [piece(**thought)] * bool(thought), [piece(**called)] * bool(called)
    return lines(*before, *words, *after, piece() | ending)
