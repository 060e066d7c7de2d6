"""A provider on a loopback socket."""

import asyncio
import contextlib
import json

from aiohttp import web

from .answers import Refusal


@contextlib.asynccontextmanager
async def serving(provider):
    async def handle(request):
        raw = await request.read()
        answer = _answer(provider, request, raw)
        if answer.events is None:
            [body] = answer.chunks()
            return web.Response(status=answer.status, body=body, content_type="application/json")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        with contextlib.suppress(ConnectionError):  # a client may hang up at any event
            for chunk in answer.chunks():
                await response.write(chunk)
                await asyncio.sleep(0)
        return response

    app = web.Application(client_max_size=2**29)
    app.router.add_post("/{path:.*}", handle)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=512).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def _answer(provider, request, raw):
    try:
        body = json.loads(raw)
    except ValueError:
        body = None
    headers = {name.lower(): ",".join(request.headers.getall(name)) for name in request.headers}
    try:
        key = provider.admit(request.path, request.query, request.headers)
    except Refusal as refusal:
        answer = provider.refuse(refusal, body)
        provider.record(body, "", headers, answer)
        return answer
    return provider.answer(provider.routed(request.path, body), key, headers, size=len(raw))
