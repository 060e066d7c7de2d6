"""Whether a program may be pointed at the proxy. It must keep its provider, and its key too."""

import contextlib
import os

from senter_proxy.cli.run.apis import ANTHROPIC, OPENAI, Api, is_same_server, is_the_proxy
from senter_proxy.cli.run.clients import Client
from senter_proxy.policy.documents import read_document
from senter_proxy.policy.loading import VARIABLES, Sources
from senter_proxy.policy.schema import Policy
from senter_proxy.policy.section import upstream_url
from senter_proxy.policy.wiring.upstream import NO_OTHER
from senter_proxy.upstreams.destinations import Destination, destinations


def objection(client: Client, api: Api, to: Destination, proxy: str | None = None) -> str | None:
    chosen = client.chosen(api) | client.nearby(api)
    for source, url in chosen.items():
        if not (is_same_server(url, to.url) or is_the_proxy(url, proxy)):
            return (
                f"{source} leads to another server than the proxy's {to.url}. "
                f"Remove it, or set {api.section}.url to it in the policy"
            )
    if to.discloses_key and not chosen and not is_same_server(api.provider, to.url):
        return (
            f"a key for {api.provider} would go to {to.url}. If it is meant for that, set "
            f"{api.url_variables[0]} to it; or else set {api.section}.api_key_env in the policy"
        )
    return None


def is_set_for_serve(client: Client, api: Api) -> bool:
    """Its key is then for the policy's upstream, and for no provider that we might assume."""
    return any(map(is_the_proxy, (client.chosen(api) | client.nearby(api)).values()))


def kept_providers(client: Client, sources: Sources, policy: Policy) -> dict[str, str]:
    """By format: where the policy is silent, requests go on to where they went before."""
    if not _names_an_upstream(sources):
        open_apis = [OPENAI, ANTHROPIC]
    else:
        is_unfit = objection(client, ANTHROPIC, destinations(policy)[ANTHROPIC.format])
        open_apis = [ANTHROPIC] if is_unfit and policy.upstream.messages == NO_OTHER else []
    kept = {}
    for api in open_apis:
        if not (is_set_for_serve(client, api) or is_set_for_serve(client, ANTHROPIC)):
            with contextlib.suppress(ValueError):  # it then meets an objection
                url = next(iter(client.chosen(api).values()), api.provider)
                kept[api.format] = upstream_url(url)
    return kept


def with_providers(policy: Policy, kept: dict[str, str]) -> Policy:
    upstream = policy.upstream
    if OPENAI.format in kept:
        upstream = upstream.model_copy(update={"url": kept[OPENAI.format]})
    if ANTHROPIC.format in kept:
        messages = NO_OTHER.model_copy(update={"url": kept[ANTHROPIC.format]})
        upstream = upstream.model_copy(update={"messages": messages})
    return policy.model_copy(update={"upstream": upstream})


def _names_an_upstream(sources: Sources) -> bool:
    variables = (name for name, key in VARIABLES.items() if key == "upstream.url")
    if sources.flags.get("--upstream") or any(map(os.environ.get, variables)):
        return True
    path = sources.user_policy
    return path.exists() and bool(read_document(path).data.get("upstream"))
