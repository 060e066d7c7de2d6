"""The forward proxy that the environment names for a URL."""

import contextlib
import ipaddress
from dataclasses import dataclass, field
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from yarl import URL

from senter_proxy.failure import Unreachable


@dataclass(frozen=True)
class ForwardProxy:
    variable: str
    url: URL = field(repr=False)  # it may hold a password

    def __str__(self) -> str:
        return f"{self.url.origin()} (${self.variable})"


class Proxies:
    """aiohttp's `trust_env` would do this, but would also send what ~/.netrc holds."""

    def __init__(self, named: dict[str, str] | None = None) -> None:
        self._named = getproxies_environment() if named is None else named

    def to(self, url: URL) -> ForwardProxy | None:
        given = self._named.get(url.scheme, "").strip()
        if not given or self._goes_direct(url):
            return None
        variable = f"{url.scheme.upper()}_PROXY"
        with contextlib.suppress(ValueError):
            proxy = URL(given if "://" in given else f"http://{given}")
            # A path is what remains of a password with a bare "/" in it.
            if proxy.scheme in ("http", "https") and proxy.host and proxy.raw_path_qs == "/":
                return ForwardProxy(variable, proxy)
        message = (
            f"senter-proxy cannot use ${variable}: it must be a URL such as http://proxy:3128. "
            f"Correct it, or add {url.host} to $NO_PROXY."
        )
        raise Unreachable(502, "upstream_unreachable", message)

    def _goes_direct(self, url: URL) -> bool:
        host = (url.raw_host or "").rstrip(".")
        if proxy_bypass_environment(f"{host}:{url.port}", self._named):
            return True
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return f".{host}".endswith(".localhost")
        for entry in self._named.get("no", "").split(","):
            with contextlib.suppress(ValueError):
                if address in ipaddress.ip_network(entry.strip(), strict=False):
                    return True
        return address.is_loopback or address.is_unspecified
