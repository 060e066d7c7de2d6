"""GET /senter/media/NAME. The name is the only key, since an <img> can send no other."""

from aiohttp import web

from senter_proxy.answers.plugins.hosting import media_store
from senter_proxy.policy.home import Home
from senter_proxy.server.relay import RelayError

_HEADERS = {
    "Cache-Control": "private, max-age=86400",
    "Content-Security-Policy": "default-src 'none'; media-src 'self'; style-src 'unsafe-inline'",
    "Cross-Origin-Resource-Policy": "cross-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def serve_media(request: web.Request, home: Home) -> web.StreamResponse:
    file = media_store.find(home.media, request.path.removeprefix(media_store.ROUTE))
    if file is None or request.method not in ("GET", "HEAD"):
        message = "There is no such file. Old ones are removed as media.max_mb is reached."
        raise RelayError(404, "not_found", message)
    return web.FileResponse(file, headers=_HEADERS)
