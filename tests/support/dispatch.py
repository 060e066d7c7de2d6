"""A conversation that tells which upstream took each turn."""

import asyncio
import json

from tests.support.proxy import user

TASK = "Draft a short story about a lighthouse"
TOOLS = [{"type": "function", "function": {"name": "ls", "parameters": {"type": "object"}}}]


class Talk:
    def __init__(self, proxy, *messages, headers=None, **fields):
        self.proxy, self.messages, self.headers = proxy, list(messages), headers
        self.fields = {"model": "m"} | fields

    async def say(self, words=TASK, **fields):
        """The upstream that answered, or else the status."""
        return await self._send(user(words), fields)

    async def give_result(self, text="a.txt"):
        call = self.messages[-1]["tool_calls"][0]
        return await self._send({"role": "tool", "tool_call_id": call["id"], "content": text}, {})

    @property
    def because(self):
        return self.reply.headers.get("X-Senter-Dispatch")

    async def _send(self, message, fields):
        body = self.fields | fields | {"messages": [*self.messages, message]}
        async with self.proxy.post(body, headers=self.headers) as self.reply:
            self.raw = await self.reply.read()
        await self.proxy.server.chat.finish_shadowing()
        await asyncio.sleep(0)  # for the callback that records it
        if self.reply.status != 200:
            self.error = json.loads(self.raw)["error"]
            return self.reply.status
        if not body.get("stream"):
            self.messages += [message, json.loads(self.raw)["choices"][0]["message"]]
        return self.reply.headers.get("X-Senter-Upstream")
