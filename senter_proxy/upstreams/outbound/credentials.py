"""Whose key an upstream is sent, and in which header."""

from dataclasses import replace

from multidict import CIMultiDict
from yarl import URL

from senter_proxy.policy.wiring.upstream import MAIN
from senter_proxy.upstreams.addresses import (
    put_key_for_azure,
    takes_the_clients_paths,
    wants_api_key,
)
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import SESSION_HEADER, Asked

# A credential can go under any name, so these list what is known to hold none.
_HARMLESS_HEADERS = frozenset(
    {
        "accept",
        "accept-encoding",
        "anthropic-beta",
        "anthropic-version",
        "content-digest",
        "content-encoding",
        "content-length",
        "content-md5",
        "content-type",
        "openai-beta",
        "user-agent",
        "via",
        SESSION_HEADER.lower(),
    }
)
_HARMLESS_PARAMETERS = ("api-version", "beta", "limit")


def fit_to_show(asked: Asked, target: Target) -> Asked:
    """The caller's credentials are for main, and for an upstream with `forward_key`."""
    if target.name == MAIN or target.settings.forward_key:
        return asked
    path, _, query = asked.path.partition("?")
    kept = "&".join(p for p in query.split("&") if p.partition("=")[0] in _HARMLESS_PARAMETERS)
    headers = CIMultiDict(
        (k, v) for k, v in asked.headers.items() if k.lower() in _HARMLESS_HEADERS
    )
    return replace(asked, path=f"{path}?{kept}" if kept else path, headers=headers)


def with_key(asked: Asked, url: URL, target: Target) -> Asked:
    headers = asked.headers.copy()
    if "api-key" in headers and not takes_the_clients_paths(target):  # an Azure client's
        if target.key:
            del headers["api-key"]
        elif not wants_api_key(url):
            for name, value in target.speaks.own_headers(headers["api-key"]).items():
                headers.setdefault(name, value)
    if target.key:
        headers.update(target.speaks.swapped_key(target.key, [name.lower() for name in headers]))
    put_key_for_azure(url, headers, is_ours=bool(target.key))
    return Asked(asked.method, asked.path, headers, asked.body)
