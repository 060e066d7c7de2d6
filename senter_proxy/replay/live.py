"""`replay --live`: what an upstream answers to a request as it came, and as it was rewritten."""

import os

import aiohttp

from senter_proxy.handoff.decision_reply import readable
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.schema import Upstream
from senter_proxy.replay.readers import Request
from senter_proxy.turn import Json
from senter_proxy.wire.coding import Unreadable
from senter_proxy.wire.credentials import key_headers
from senter_proxy.wire.formats import FORMATS, Format


async def both_answers(settings: Settings, request: Request, rewritten: Json) -> Json:
    is_anthropic = request.format == "messages"
    upstream = (settings.for_messages if is_anthropic else settings).policy.upstream
    usual_variable = "ANTHROPIC_API_KEY" if is_anthropic else "OPENAI_API_KEY"
    key = os.environ.get(upstream.api_key_env or usual_variable, "")
    async with aiohttp.ClientSession(
        headers=key_headers(key, is_anthropic),
        timeout=aiohttp.ClientTimeout(
            connect=upstream.connect_timeout_s, sock_read=upstream.idle_timeout_s
        ),
    ) as session:
        original = request.body | ({"model": upstream.model} if upstream.model else {})
        wire = FORMATS[request.format]
        before, after = [await _ask(session, upstream, wire, b) for b in (original, rewritten)]
    shown = readable(after)
    return {"original": before, "rewritten": shown.text if shown else after}


async def _ask(session: aiohttp.ClientSession, upstream: Upstream, wire: Format, body: Json) -> str:
    plain = {key: value for key, value in body.items() if key not in ("stream", "stream_options")}
    url = upstream.url + wire.path
    try:
        async with session.post(url, json=plain, allow_redirects=False) as response:
            if response.status != 200:
                complaint = await response.text(errors="replace")
                return f"[{url} answered {response.status}: {complaint[:200]}]"
            return wire.read_reply(await response.read(), streamed=False).as_message().as_record
    except (aiohttp.ClientError, Unreadable) as error:
        return f"[{url} failed: {type(error).__name__}]"
