"""`replay --live`: what an upstream answers to a request as it came, and as it was rewritten."""

import os

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from senter_proxy.handoff.decision_reply import readable
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.policy.loading import Settings
from senter_proxy.replay.readers import Request
from senter_proxy.turn import Json
from senter_proxy.upstreams.addresses import put_key_for_azure, upstream_url
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.coding import Unreadable
from senter_proxy.wire.formats import FORMATS


async def both_answers(settings: Settings, request: Request, rewritten: Json) -> Json:
    target = Target.of(settings.policy, FORMATS[request.format], renames=True)
    upstream, wire = target.settings, target.format
    key = target.key or os.environ.get(wire.key_variable, "").strip()
    headers = CIMultiDict(wire.own_headers(key))
    put_key_for_azure(URL(target.url), headers, is_ours=True)
    async with aiohttp.ClientSession(
        headers=headers,
        timeout=aiohttp.ClientTimeout(
            connect=upstream.connect_timeout_s, sock_read=upstream.idle_timeout_s
        ),
    ) as session:
        original = Outgoing(target).rewritten(request.body) or request.body
        before, after = [await _ask(session, target, body) for body in (original, rewritten)]
    shown = readable(after)
    return {"original": before, "rewritten": shown.text if shown else after}


async def _ask(session: aiohttp.ClientSession, target: Target, body: Json) -> str:
    wire = target.format
    url = upstream_url(target.url, wire.prefix + wire.path)
    try:
        async with session.post(url, json=wire.unstreamed(body), allow_redirects=False) as response:
            if response.status != 200:
                complaint = await response.text(errors="replace")
                return f"[{url} answered {response.status}: {complaint[:200]}]"
            return wire.read_reply(await response.read(), streamed=False).as_message().as_record
    except (aiohttp.ClientError, Unreadable) as error:
        return f"[{url} failed: {type(error).__name__}]"
