"""What the client is told when a connection to an upstream fails."""

import errno

import aiohttp

from senter_proxy.failure import HttpError, Unreachable
from senter_proxy.policy.wiring.upstream import MAIN
from senter_proxy.upstreams.outbound import open_files
from senter_proxy.upstreams.outbound.proxies import ForwardProxy
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.formats import MESSAGES

MAINS_URL = "--upstream, SENTER_UPSTREAM or upstream.url"


def url_setting(target: Target) -> str:
    if target.format is MESSAGES and target.settings.messages.url:
        return f"{target.setting}.messages.url"
    return MAINS_URL if target.name == MAIN else f"{target.setting}.url"


def not_connected(
    error: aiohttp.ClientError, target: Target, proxy: ForwardProxy | None, was_sent: bool
) -> HttpError:
    """`was_sent`: on an earlier connection, which closed."""
    if _is_for_want_of_files(error):
        return open_files.exhausted()
    way, also = (
        (f" through {proxy}", " Check that proxy too, and $NO_PROXY.") if proxy else ("", "")
    )
    message = (
        f"senter-proxy cannot reach {target.url}{way} ({_cause_of(error)}). "
        f"Set {url_setting(target)} in policies.yaml.{also}"
    )
    return (HttpError if was_sent else Unreachable)(502, "upstream_unreachable", message)


def broken_off(error: aiohttp.ClientError, target: Target) -> HttpError:
    if isinstance(error, aiohttp.SocketTimeoutError):
        message = (
            f"The upstream sent nothing for {target.settings.idle_timeout_s:g} s. "
            f"Raise {target.setting}.idle_timeout_s in policies.yaml if it needs longer."
        )
        return HttpError(504, "upstream_timeout", message)
    message = f"The upstream at {target.url} broke off its reply ({type(error).__name__})."
    return HttpError(502, "upstream_broke_off", message)


def _is_for_want_of_files(error: aiohttp.ClientError) -> bool:
    if isinstance(error, aiohttp.ClientConnectorDNSError) and not open_files.spare():
        return True  # a resolver that cannot open a file says that the name is unknown
    return isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE)


def _cause_of(error: aiohttp.ClientError) -> str:
    """Never the error's own text, which may hold the proxy's URL with its password."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered {error.status}"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = getattr(error.certificate_error, "verify_message", "not valid")
        return f"its certificate: {why}; $SSL_CERT_FILE names the authorities to trust"
    if isinstance(error, TimeoutError):
        return "timed out"
    return getattr(error, "strerror", None) or "the connection closed"
