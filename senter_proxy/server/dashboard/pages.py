"""Serving the dashboard's files. They hold no data; that comes from the admin API."""

from pathlib import Path

from aiohttp import web

from senter_proxy.failure import HttpError

FOLDER = Path(__file__).parent / "static"
# Not left to the system's table, which on some machines calls a script plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# With Trusted Types required and none allowed, no script here can turn text into markup.
_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _CONTENT_POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def add_dashboard(app: web.Application) -> None:
    served = (file for file in FOLDER.rglob("*") if file.suffix in _TYPES)
    files = {file.relative_to(FOLDER).as_posix(): file for file in served}

    async def send(request: web.Request) -> web.FileResponse:
        file = files.get(request.match_info.get("name", "index.html"))
        if file is None:
            raise HttpError(404, "not_found", "The dashboard has no such file.")
        content_type = f"{_TYPES[file.suffix]}; charset=utf-8"
        return web.FileResponse(file, headers=_HEADERS | {"Content-Type": content_type})

    async def add_slash(_: web.Request) -> web.Response:
        return web.Response(status=308, headers={"Location": "senter/"})

    app.router.add_get("/senter", add_slash)
    app.router.add_get("/senter/", send)
    app.router.add_get("/senter/static/{name:.+}", send)
