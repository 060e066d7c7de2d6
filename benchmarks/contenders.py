"""The servers that the overhead benchmark starts: an instant upstream, relays, and our proxy.

Run as a script, it is the upstream (`upstream PORT`), the bare relay (`relay PORT UPSTREAM`), or an
upstream that is also served over HTTPS behind a slow link (`distant PORT LINK_PORT FOLDER`).
"""

import asyncio
import contextlib
import json
import os
import secrets
import socket
import ssl
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import psutil
from aiohttp import web

KEY = f"sk-{secrets.token_hex(32)}"
LITELLM_ENV = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MASTER_KEY": KEY}
ROUND_TRIP_S = 0.040
DRIP_S = 0.01
TEXT = "That is done, and the result is above."
USAGE = {"prompt_tokens": 20, "completion_tokens": 9, "total_tokens": 29}
_ENVELOPE = {"id": "chatcmpl-1", "created": 1, "model": "m"}
_CHOICE = {"index": 0, "message": {"role": "assistant", "content": TEXT}, "finish_reason": "stop"}
PLAIN = json.dumps(_ENVELOPE | {"object": "chat.completion", "choices": [_CHOICE], "usage": USAGE})


def _event(delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    chunk = _ENVELOPE | {"object": "chat.completion.chunk", "choices": [choice]}
    return f"data: {json.dumps(chunk)}\n\n".encode()


EVENTS = [*(_event({"content": f"{word} "}) for word in TEXT.split()), _event({}, "stop")]


def upstream():
    release = asyncio.Event()

    async def complete(request):
        if b'"stream":true' not in (await request.read()).replace(b'"stream": ', b'"stream":'):
            return web.Response(text=PLAIN, content_type="application/json")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        while "X-Drip" in request.headers:  # until the client hangs up
            await response.write(EVENTS[0])
            await asyncio.sleep(DRIP_S)
        for event in EVENTS:
            await response.write(event)
            if "X-Hold" in request.headers:
                await release.wait()
        await response.write_eof(b"data: [DONE]\n\n")
        return response

    async def let_go(_):
        release.set()
        return web.Response()

    app = web.Application(client_max_size=2**26)
    app.add_routes([web.post("/v1/chat/completions", complete), web.post("/release", let_go)])
    return app


def relay(target):
    """The least that a streaming aiohttp relay can do, on kept-alive connections."""

    async def session(app):
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
            relay.http = http
            yield

    async def forward(request):
        headers = {name: value for name, value in request.headers.items() if name != "Host"}
        body = await request.read()
        async with relay.http.post(target + request.path, data=body, headers=headers) as reply:
            response = web.StreamResponse(headers={"Content-Type": reply.content_type})
            await response.prepare(request)
            async for chunk in reply.content.iter_any():
                await response.write(chunk)
            return response

    app = web.Application(client_max_size=2**26)
    app.cleanup_ctx.append(session)
    app.router.add_post("/{path:.*}", forward)
    return app


def certificate(folder: Path):
    """For `distant`. Returns the file for its clients to trust."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=link"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(f"{command} {files}".split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


async def _delayed(reader, writer, not_before=0.0):
    """One direction of the link. Each piece is late by the same time, and holds up no other."""
    under_way = asyncio.Queue()

    async def deliver():
        with contextlib.closing(writer):
            while piece := await under_way.get():
                await asyncio.sleep(piece[0] - time.monotonic())
                writer.write(piece[1])

    delivering = asyncio.create_task(deliver())
    with contextlib.suppress(ConnectionError):
        while data := await reader.read(2**20):
            under_way.put_nowait((max(time.monotonic(), not_before) + ROUND_TRIP_S / 2, data))
    under_way.put_nowait(None)
    await delivering


def distant(link_port, folder):
    async def link(_):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(Path(folder, "cert.pem"), Path(folder, "key.pem"))
        await (runner := web.AppRunner(upstream(), access_log=None)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()

        async def carry(reader, writer):
            # Loopback connects at once. On a real link, nothing leaves for one round trip.
            connected = time.monotonic() + ROUND_TRIP_S
            far_reader, far_writer = await asyncio.open_connection(*runner.addresses[0])
            await asyncio.gather(
                _delayed(reader, far_writer, connected), _delayed(far_reader, writer)
            )

        with contextlib.closing(await asyncio.start_server(carry, "127.0.0.1", int(link_port))):
            yield
        await runner.cleanup()

    app = upstream()
    app.cleanup_ctx.append(link)
    return app


def free_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    started_s: float  # until it had forwarded a request

    def family(self):
        own = psutil.Process(self.process.pid)
        return [own, *own.children(recursive=True)]

    def megabytes(self):
        """Proportional set size, which counts a shared library once."""
        return sum(each.memory_full_info().pss for each in self.family()) / 2**20


@contextlib.asynccontextmanager
async def running(http, command, env=None):
    """`command` is a function of a free port."""
    port = free_port()
    url, began, quiet = f"http://127.0.0.1:{port}", time.perf_counter(), subprocess.DEVNULL
    probe = {"model": "m", "messages": [{"role": "user", "content": "Name a probe."}]}
    with subprocess.Popen(
        list(map(str, command(port))), stdout=quiet, stderr=quiet, env=os.environ | (env or {})
    ) as process:
        try:
            while True:
                assert process.poll() is None, f"{command(port)} ended"
                with contextlib.suppress(aiohttp.ClientConnectionError):
                    async with http.post(f"{url}/v1/chat/completions", json=probe) as reply:
                        assert reply.status == 200, await reply.text()
                        break
                await asyncio.sleep(0.02)
            yield Server(url, process, time.perf_counter() - began)
        finally:
            process.terminate()


def script(*arguments):
    return lambda port: [sys.executable, __file__, arguments[0], port, *arguments[1:]]


def ours(home: Path, upstream_url):
    serve = [sys.executable, "-m", "senter_proxy", "serve", "--home", home]
    return lambda port: [*serve, "--upstream", f"{upstream_url}/v1", "--port", port]


def litellm(program, folder: Path, upstream_url):
    model = {"model": "openai/m", "api_base": f"{upstream_url}/v1", "api_key": KEY}
    config = {"model_list": [{"model_name": "m", "litellm_params": model}]}
    (folder / "litellm.yaml").write_text(json.dumps(config))
    options = ["--config", folder / "litellm.yaml", "--host", "127.0.0.1", "--telemetry", "False"]
    return lambda port: [program, *options, "--port", port]


if __name__ == "__main__":
    app = {"upstream": upstream, "relay": relay, "distant": distant}[sys.argv[1]](*sys.argv[3:])
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[2]), backlog=2048, access_log=None)
