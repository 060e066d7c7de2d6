"""A certificate, a forward proxy, and an upstream that shows which connection each request used."""

import asyncio
import contextlib
import ssl
import subprocess

from aiohttp import web

from tests.support.upstream import Upstream

HOSTED = "llm.test"  # only the forward proxy knows where it is


def certificate(folder):
    """Its file, for a client to trust, and the context for a server."""
    public, private = folder / "cert.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = f"subjectAltName=DNS:{HOSTED},IP:127.0.0.1"
    arguments = [*command.split(), "-addext", names, "-keyout", private, "-out", public]
    subprocess.run(arguments, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(public, private)
    return public, context


class WatchedUpstream(Upstream):
    """`used` numbers the connection of each request, from 0."""

    def reset(self):
        super().reset()
        self.used, self._transports = [], []

    async def _handle(self, request):
        if request.transport not in self._transports:
            self._transports.append(request.transport)
        self.used.append(self._transports.index(request.transport))
        return await super()._handle(request)

    @property
    def is_reused(self):
        return self.used.count(self.used[-1]) > 1

    @contextlib.asynccontextmanager
    async def running(self, tls=None):
        server = web.Server(self._handle, handler_cancellation=True)
        runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await runner.setup()
        self.site = web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls)
        await self.site.start()
        self.port = runner.addresses[0][1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/v1"
        try:
            yield self
        finally:
            await runner.cleanup()


class ForwardProxy:
    """Whatever host it is asked for, it leads to one port on loopback."""

    def __init__(self, port):
        self.heads, self.refusal, self._port = [], None, port

    async def _serve(self, reader, writer):
        with contextlib.closing(writer):
            head = await reader.readuntil(b"\r\n\r\n")
            self.heads.append(head.decode())
            if self.refusal is not None:
                writer.write(self.refusal)
                return
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
            if head.startswith(b"CONNECT"):
                writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            else:
                far_writer.write(head)
            await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))

    @contextlib.asynccontextmanager
    async def running(self):
        with contextlib.closing(await asyncio.start_server(self._serve, "127.0.0.1", 0)) as server:
            self.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
            yield self


async def _pipe(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        while data := await reader.read(2**16):
            writer.write(data)
