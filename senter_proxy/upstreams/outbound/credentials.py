"""Which of the caller's headers an upstream may see."""

from dataclasses import replace

from multidict import CIMultiDict

from senter_proxy.policy.wiring.upstream import MAIN
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Asked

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
        "x-hermes-session-id",
    }
)
_HARMLESS_PARAMETERS = ("api-version", "beta")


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
