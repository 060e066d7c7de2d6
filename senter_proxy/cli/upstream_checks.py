"""What `doctor` asks of each upstream: its list of models, which costs nothing."""

import asyncio
import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from multidict import CIMultiDict
from yarl import URL

from senter_proxy.failure import HttpError
from senter_proxy.notebook.maintenance.checkup import Check
from senter_proxy.policy.home import Home
from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.upstream import MAIN, SENTER
from senter_proxy.upstreams.addresses import is_azure
from senter_proxy.upstreams.catalogue import asking_for_models, catalogue_in
from senter_proxy.upstreams.client import UpstreamClient
from senter_proxy.upstreams.listings import Listing, look_up, may_be_a_provider
from senter_proxy.upstreams.outbound.faults import url_setting
from senter_proxy.upstreams.outbound.proxies import Proxies
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.formats import CHAT, MESSAGES

PATIENCE_S = 10
MODELS_SHOWN = 5
_DECORATION = re.compile(r"^models/|:latest$|-latest$|-\d{8}$")  # that a name may go without


@dataclass(frozen=True)
class _Server:
    part: str
    target: Target
    keys: str  # the section of the policy that has its model and key
    url_setting: str
    key_variable: str | None


async def check_upstreams(policy: Policy, home: Home) -> list[Check]:
    servers, client, running = list(_servers(policy)), UpstreamClient(), home.running_proxy()

    async def checked(server: _Server) -> Check:
        if running and f"{server.target.url}/".startswith(f"{running}/"):
            detail = f"{server.target.url} is the proxy itself"
            return Check("fail", server.part, detail, f"correct {server.url_setting}")
        return await _ask(client, server)

    try:
        checks = await asyncio.gather(*map(checked, servers))
    finally:
        await client.close()
    return [*checks, *await asyncio.to_thread(lambda: list(_unpriced(policy, servers)))]


async def check_local_llm(policy: Policy) -> Check:
    variable = policy.senter.endpoint.api_key_env
    key = os.environ[variable].strip() if variable else ""
    target = replace(Target.of(policy, CHAT, name=SENTER), key=key, model="", renames=False)
    client = UpstreamClient(Proxies({}))  # it is always reached directly
    server = _Server("local LLM", target, "senter.endpoint", "senter.llm", variable)
    try:
        return await _ask(client, server)
    finally:
        await client.close()


def _servers(policy: Policy) -> Iterator[_Server]:
    for name in (MAIN, *policy.upstreams):
        part = "upstream" if name == MAIN else f"upstream {name}"
        usual, other = (Target.of(policy, wire, True, name) for wire in (CHAT, MESSAGES))
        yield _Server(part, usual, usual.setting, url_setting(usual), usual.settings.api_key_env)
        if other.settings.messages.url:
            keys, variable = f"{other.setting}.messages", other.settings.api_key_env
            yield _Server(f"{part} for Messages", other, keys, url_setting(other), variable)


async def _ask(client: UpstreamClient, server: _Server) -> Check:
    target, part = server.target, server.part
    keyless = Asked("GET", "/", CIMultiDict(target.speaks.own_headers("")), None)
    place, suspects = target.url, server.url_setting
    try:
        if proxy := client.proxies.to(URL(target.url)):
            place, suspects = f"{place}, through {proxy},", f"{suspects}, or ${proxy.variable}"
        async with asyncio.timeout(PATIENCE_S):
            arriving = await client.send(asking_for_models(keyless, target), target)
            with contextlib.closing(UpstreamReply(arriving, target.speaks)) as reply:
                body = await reply.whole() or b""
    except (HttpError, TimeoutError) as error:
        detail = f"{place} did not answer in {PATIENCE_S} s"
        if isinstance(error, HttpError):
            detail = error.message.removeprefix("senter-proxy ").partition(". ")[0]
        return Check("fail", part, detail, f"start it, or correct {suspects}")
    if reply.status in (401, 403):
        return _refused(server, place)
    if reply.status != 200:
        detail = f"{place} answered {reply.status} when asked for its models"
        mend = f"check that it runs, and that {server.url_setting} is its base URL, as in …/v1"
        return Check("warn" if reply.status == 404 else "fail", part, detail, mend)
    return _listed(server, place, body)


def _refused(server: _Server, place: str) -> Check:
    if server.target.key:
        mend = f"correct ${server.key_variable}"
        return Check("fail", server.part, f"{place} refuses the key", mend)
    if server.target.key is None:
        return Check("ok", server.part, f"{place} answers, and wants the caller's key")
    mend = f"set {server.keys}.api_key_env"
    return Check("fail", server.part, f"{place} wants a key, and is sent none", mend)


def _listed(server: _Server, place: str, body: bytes) -> Check:
    target, part = server.target, server.part
    if (catalogue := catalogue_in(body, target)) is None:
        detail = f"{place} gave no list of models in the {target.speaks.name} format"
        return Check("warn", part, detail, f"check {server.url_setting}, and its format")
    if not target.model or is_azure(target):  # which lists models, and not their deployments
        return Check("ok", part, f"{place} answers")
    names = [model.id for model in catalogue.models]
    if _DECORATION.sub("", target.model) in {_DECORATION.sub("", name) for name in names}:
        return Check("ok", part, f"{place} has {target.model}")
    # Only a warning, since some servers answer to any name.
    shown = ", ".join(names[:MODELS_SHOWN]) + ", …" * (len(names) > MODELS_SHOWN)
    detail = f"{place} does not list {target.model}; it has {shown or 'none'}"
    return Check("warn", part, detail, f"install that model, or correct {server.keys}.model")


def _unpriced(policy: Policy, servers: list[_Server]) -> Iterator[Check]:
    for server in servers:
        target = server.target
        budget = next((each for each in policy.budgets if each.covers(target.name)), None)
        if budget and not _has_a_price(target, policy):
            what = target.model or "any model whose price is not known"
            detail = f"{server.part} has no prices of its own, so {what} counts at prices.default"
            is_apart = server.keys != target.setting  # `messages` takes no prices
            mend = "name its models under prices" if is_apart else f"set {target.setting}.prices"
            yield Check("warn", f"budget {budget.name}", detail, mend)


def _has_a_price(target: Target, policy: Policy) -> bool:
    own, model, listing = target.settings.prices, target.model, Listing()
    if not model:
        return bool(own)
    if may_be_a_provider(target.url):
        look_up(listing, target.url, model)
    return bool(own.keys() & {model, "default"} or model in policy.prices or listing.price)
