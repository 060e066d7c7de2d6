"""`replay --live`: what is answered to a request as it came, and as the proxy would send it."""

import contextlib
import os
from typing import NamedTuple

from multidict import CIMultiDict

from senter_proxy.failure import HttpError
from senter_proxy.handoff.decision_reply import readable
from senter_proxy.policy.schema import Policy
from senter_proxy.turn import Json
from senter_proxy.upstreams.client import UpstreamClient
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.translating import translating
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.coding import Unreadable, serialise


class Version(NamedTuple):
    upstream: str  # by name, so that no key goes to an address that a recording gives
    body: Json


async def both_answers(policy: Policy, wire: Format, original: Version, ours: Version) -> Json:
    client = UpstreamClient()
    try:
        before, after = [await _ask(client, policy, wire, each) for each in (original, ours)]
    finally:
        await client.close()
    shown = readable(after)
    return {"original": before, "rewritten": shown.text if shown else after}


async def _ask(client: UpstreamClient, policy: Policy, wire: Format, version: Version) -> str:
    target = Target.of(policy, wire, name=version.upstream)
    if "://" not in target.url:
        return "[the local LLM is a file, which a replay does not ask]"
    key = os.environ.get(target.speaks.key_variable, "").strip()
    headers = CIMultiDict(wire.own_headers(key) | {"Content-Type": "application/json"})
    body = serialise(wire.unstreamed(version.body))
    asked = Asked("POST", wire.prefix + wire.path, headers, body)
    try:
        arriving = await translating(client.send)(asked, target)
        with contextlib.closing(reply := UpstreamReply(arriving, wire)):
            whole = await reply.whole() or b""
        if reply.status == 200:
            return wire.read_reply(whole, streamed=False).as_message().as_record
    except HttpError as error:
        return f"[{error.message}]"
    except Unreadable:
        return f"[{target.name} gave a reply that cannot be read]"
    return f"[{target.name} answered {reply.status}: {whole[:200].decode(errors='replace')}]"
