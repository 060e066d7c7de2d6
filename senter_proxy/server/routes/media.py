"""GET /senter/media/NAME. The name is the only key, since an <img> can send no other."""

from aiohttp import web

from senter_proxy.answers.plugins.hosting import media_store
from senter_proxy.failure import HttpError
from senter_proxy.policy.home import Home

_HEADERS = {
    "Cache-Control": "private, max-age=86400",
    "Content-Security-Policy": "default-src 'none'; media-src 'self'; style-src 'unsafe-inline'",
    "Cross-Origin-Resource-Policy": "cross-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


async def serve_media(home: Home, request: web.Request) -> web.StreamResponse:
    file = media_store.find(home.media, request.match_info["name"])
    if file is None:
        message = "There is no such file. Old ones are removed as media.max_mb is reached."
        raise HttpError(404, "not_found", message)
    return web.FileResponse(file, headers=_HEADERS)
