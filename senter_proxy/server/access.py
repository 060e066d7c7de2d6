"""Who may make which request. Every request passes here before any handler sees it."""

import contextlib
import hmac
import re
import secrets
from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property

from aiohttp import web

from senter_proxy.failure import HttpError
from senter_proxy.policy.access import SHORTEST_SECRET, Access
from senter_proxy.policy.home import Home
from senter_proxy.server import origins
from senter_proxy.wire.credentials import credential_in, owner_key

_SHARED_WITH = web.RequestKey("shared_with", str)


class Area(Enum):
    MEDIA = auto()  # its address is the secret, and a chat client's <img> can send no other
    PAGE = auto()  # the dashboard's own files, which hold no data
    ADMIN = auto()
    METRICS = auto()
    KEYLESS = auto()  # spends nothing and reads no notebook
    CLIENT = auto()


_AREAS = {
    Area.MEDIA: re.compile(r"(GET|HEAD) /senter/media/[^/]+"),
    Area.PAGE: re.compile(r"(GET|HEAD) /senter(/|/static/(\w+/)?[^/]+)?"),
    Area.ADMIN: re.compile(r"\S+ /senter/api(/.*)?", re.DOTALL),
    Area.METRICS: re.compile(r"\S+ /senter/metrics"),
    Area.KEYLESS: re.compile(r"(GET|HEAD) /health|POST /v1/workflows/[\w-]+"),
}


def area_of(request: web.Request) -> Area:
    line = f"{request.method} {request.path}"
    return next((area for area, form in _AREAS.items() if form.fullmatch(line)), Area.CLIENT)


class Admission:
    def __init__(self, home: Home, host: str) -> None:
        self._home, self._host = home, host
        self.exposed = not origins.is_loopback(host)

    def problem(self, access: Access) -> str | None:
        """What the policy lacks for the address that the proxy listens on."""
        needed = {"access.client_keys": access.keys, "access.admin_token": access.token}
        missing = [name for name, value in needed.items() if not value]
        if not (self.exposed and missing):
            return None
        return f"listening beyond loopback needs {' and '.join(missing)} in policies.yaml"

    def admin_token(self, access: Access) -> str:
        return access.token or self._own_token

    def admit(self, request: web.Request, access: Access) -> web.Response | None:
        """Raises a refusal, or returns the reply to a preflight, or lets the request go on."""
        area = area_of(request)
        if area is Area.MEDIA:
            return None
        # Any site may link to the dashboard.
        page = None if area is Area.PAGE else origins.calling_page(request)
        if page is not None:
            _check_page(page, area, access)
            request[_SHARED_WITH] = page
            if origins.is_preflight(request):
                return origins.preflight_reply(request)
        if area is Area.CLIENT:
            has_shown_secret = self.check_key(request, access)
        elif area is Area.ADMIN or (area is Area.METRICS and (access.keys or self.exposed)):
            has_shown_secret = self._check_token(request, access)
        else:
            has_shown_secret = False
        # A page that rebinds its name knows no secret, so whoever does may call us anything.
        if not has_shown_secret:
            self._check_host(request, access)
        return None

    def check_key(self, request: web.Request, access: Access) -> bool:
        """False where no key is needed."""
        if not access.keys:
            self._stay_shut_if_exposed(access)
            return False
        if not _shows_one_of(request, access.keys):
            message = (
                "senter-proxy does not know this API key. "
                "Send one of access.client_keys in its policies.yaml."
            )
            raise HttpError(401, "invalid_api_key", message)
        return True

    def _check_token(self, request: web.Request, access: Access) -> bool:
        if not access.token:
            self._stay_shut_if_exposed(access)
        if not _shows_one_of(request, [self.admin_token(access)]):
            message = (
                "This needs the admin token, as `Authorization: Bearer TOKEN`. It is "
                "access.admin_token in policies.yaml, or else in the link that `serve` prints."
            )
            raise HttpError(401, "invalid_admin_token", message)
        return True

    def _check_host(self, request: web.Request, access: Access) -> None:
        name = origins.foreign_host(request, (self._host.lower(), *access.allowed_hosts))
        if name is not None:
            message = (
                f"senter-proxy does not answer to the name {_quoted(name)}. "
                "If it should, add that to access.allowed_hosts in policies.yaml."
            )
            raise HttpError(403, "host_not_allowed", message)

    def _stay_shut_if_exposed(self, access: Access) -> None:
        """An edit that removes the last key revokes it, and must not admit everyone."""
        if problem := self.problem(access):
            raise HttpError(503, "access_not_set", f"senter-proxy is closed: {problem}.")

    @cached_property
    def _own_token(self) -> str:
        """Kept, so that a bookmark outlasts a restart."""
        file = self._home.admin_token
        with contextlib.suppress(OSError, UnicodeError):
            if len(kept := file.read_text("ascii").strip()) >= SHORTEST_SECRET:
                return kept
        token = secrets.token_hex(24)
        with contextlib.suppress(OSError):  # on a full disk it lasts for this run
            file.touch(mode=0o600)
            file.write_text(token)
        return token


async def add_cors_headers(request: web.Request, response: web.StreamResponse) -> None:
    """Runs as any reply is about to be sent, so local, relayed and refused ones are alike."""
    if origin := request.get(_SHARED_WITH):
        origins.share_with(origin, response)


def _check_page(page: str, area: Area, access: Access) -> None:
    if area in (Area.ADMIN, Area.METRICS):
        mend = "Only the dashboard may call this route from a browser."
    elif origins.is_listed(page, access.allowed_origins):
        return
    elif page == "null":
        mend = "Serve the page from an address, and add that to access.allowed_origins."
    else:
        mend = "If it is your chat client, add it to access.allowed_origins in policies.yaml."
    message = f"senter-proxy refuses requests from the page at {_quoted(page)}. {mend}"
    raise HttpError(403, "origin_not_allowed", message)


def _shows_one_of(request: web.Request, known: Iterable[str]) -> bool:
    """Checks the header that also chooses the notebook, so one key cannot open another's."""
    shown = owner_key(credential_in(request.headers))
    return any(hmac.compare_digest(shown, owner_key(secret)) for secret in known)


def _quoted(header: str) -> str:
    return ascii(header[:200])
