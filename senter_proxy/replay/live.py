"""`replay --live`: what an upstream answers to a request as it came, and as it was rewritten."""

import os

import aiohttp

from senter_proxy.handoff.decision_reply import readable
from senter_proxy.policy.schema import Upstream
from senter_proxy.turn import Json
from senter_proxy.wire.chat_reply import read_reply
from senter_proxy.wire.coding import Unreadable


async def both_answers(upstream: Upstream, original: Json, rewritten: Json) -> Json:
    key = os.environ.get(upstream.api_key_env or "OPENAI_API_KEY")
    async with aiohttp.ClientSession(
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=aiohttp.ClientTimeout(
            connect=upstream.connect_timeout_s, sock_read=upstream.idle_timeout_s
        ),
    ) as session:
        before, after = [await _ask(session, upstream, body) for body in (original, rewritten)]
    shown = readable(after)
    return {"original": before, "rewritten": shown.text if shown else after}


async def _ask(session: aiohttp.ClientSession, upstream: Upstream, body: Json) -> str:
    plain = {key: value for key, value in body.items() if key not in ("stream", "stream_options")}
    plain |= {"model": upstream.model} if upstream.model else {}
    url = f"{upstream.url}/chat/completions"
    try:
        async with session.post(url, json=plain, allow_redirects=False) as response:
            if response.status != 200:
                return f"[{url} answered {response.status}: {(await response.text())[:200]}]"
            return read_reply(await response.read(), streamed=False).as_message().as_record
    except (aiohttp.ClientError, Unreadable) as error:
        return f"[{url} failed: {type(error).__name__}]"
