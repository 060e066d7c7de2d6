"""One call to the writer's upstream, and what it will bill."""

import asyncio
import contextlib
from collections.abc import Mapping
from dataclasses import dataclass

from multidict import CIMultiDict

from senter_proxy.failure import HttpError, NotSent, Unavailable, describe
from senter_proxy.models.roster import Models
from senter_proxy.pipeline.writer.replies import INSTRUCTIONS, SCHEMA
from senter_proxy.policy.wiring.upstream import SENTER, Price
from senter_proxy.turn import Json, Reply
from senter_proxy.upstreams.moving import accommodating
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.translating import translating
from senter_proxy.upstreams.transport import Asked, Transport
from senter_proxy.wire.formats import CHAT
from senter_proxy.wire.writer import cache_use, counts

PATIENCE_S = 300.0
MOST_BYTES = 24_000  # of a batch
MOST_OUTPUT = 2000  # tokens
BYTES_PER_TOKEN = 3


@dataclass(frozen=True)
class Answer:
    reply: Reply | None = None
    failure: str | None = None
    is_paid: bool = True  # in doubt, the upstream has read the prompt


@dataclass(frozen=True)
class Bill:
    price: Price
    prompt: int = 0
    cached: int = 0
    written: int = 0
    output: int = 0

    @property
    def cost(self) -> float:
        prompt = self.price.of_prompt(self.prompt, self.cached, self.written)
        return prompt + self.price.of_reply(self.output)


def room_at(target: Target) -> int:
    """In bytes. The instructions and the reply need the rest of a small window."""
    return min(MOST_BYTES, (target.window or MOST_BYTES) * BYTES_PER_TOKEN // 3)


async def ask(
    text: str, target: Target, key: Mapping[str, str], send: Transport, models: Models
) -> Answer:
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": text}]
    most = min(MOST_OUTPUT, (target.window or 4 * MOST_OUTPUT) // 4)
    body: Json = {"messages": messages, "max_tokens": most}
    try:
        async with asyncio.timeout(PATIENCE_S):
            if target.name == SENTER:
                return await _ask_locally(body, models)
            return await _ask_upstream(body, target, key, send)
    except TimeoutError:
        return Answer(failure=f"no reply within {PATIENCE_S:.0f} s")
    except HttpError as error:
        return Answer(failure=error.code.replace("_", " "), is_paid=not isinstance(error, NotSent))
    except Unavailable as error:
        return Answer(failure=describe(error))


def bill_of(answer: Answer, text: str, price: Price, models: Models) -> Bill:
    """By the usage that it reports, and by our own count of whatever it does not."""
    if not answer.is_paid:
        return Bill(price)
    reply = answer.reply or Reply("", finish_reason=None)
    (prompt, output, _), cache = counts(reply), cache_use(reply.usage or {})
    prompt = prompt if prompt > 0 else models.tokens.count(INSTRUCTIONS + text)
    output = output if output > 0 else models.tokens.count(reply.reasoning + reply.text)
    cached, written = (min(max(0, each or 0), prompt) for each in cache)
    return Bill(price, prompt, cached, written, output)


async def _ask_locally(body: Json, models: Models) -> Answer:
    if models.llm is None or not models.llm.ready:
        return Answer(failure="the local LLM is down", is_paid=False)
    # A small model needs the grammar. Many upstreams would refuse it.
    shape = {"type": "json_schema", "json_schema": {"name": "facts", "schema": SCHEMA}}
    strict = {"response_format": shape, "temperature": 0}
    return Answer(await models.llm.write_when_idle(body | strict))


async def _ask_upstream(
    body: Json, target: Target, key: Mapping[str, str], send: Transport
) -> Answer:
    headers = CIMultiDict({"Content-Type": "application/json", **key})
    asked = Asked("POST", CHAT.prefix + CHAT.path, headers, None)
    # Either gives up what the upstream refuses, such as our name for the limit on its reply.
    carry = translating(send) if target.is_translated else accommodating(send)
    arriving = await carry(asked.with_json({"model": target.model} | body), target)
    with contextlib.closing(UpstreamReply(arriving, CHAT, is_read=True)) as reply:
        if reply.status != 200:
            return Answer(failure=f"status {reply.status}", is_paid=False)
        await reply.whole()
        return Answer(reply.read())
