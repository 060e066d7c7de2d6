"""Running the proxy until it is told to stop."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from urllib.parse import quote

import structlog
from aiohttp import web
from filelock import Timeout
from yarl import URL

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.content.scope import scope_notice
from senter_proxy.policy.access import Access
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.replay.recorder import Recorder
from senter_proxy.server.access import Admission
from senter_proxy.server.app import Proxy
from senter_proxy.server.connections import KEPT_ALIVE_S
from senter_proxy.upstreams.client import LONGEST_HEADER
from senter_proxy.upstreams.outbound import open_files

log = structlog.get_logger()

DRAIN_S = 30


@contextlib.asynccontextmanager
async def listening(
    live: LiveSettings, host: str, port: int, record: Path | None = None
) -> AsyncIterator[tuple[Proxy, str]]:
    """The proxy and its URL, for as long as the context lasts."""
    home = live.sources.home
    admission = Admission(home, host)
    if problem := admission.problem(live.current().policy.access):
        raise Unavailable(f"{problem}; or leave out --host")
    async with contextlib.AsyncExitStack() as stack:
        try:
            home.create()
            stack.enter_context(home.lock())
            recorder = stack.enter_context(contextlib.closing(Recorder(record))) if record else None
        except Timeout:
            raise Unavailable(
                f"another senter-proxy is serving from {home.path}; see --home"
            ) from None
        except OSError as error:
            raise Unavailable(f"cannot write to {error.filename}: {error.strerror}") from None
        proxy = Proxy(live, admission, recorder)
        runner = web.AppRunner(
            proxy.application(),
            access_log=None,
            auto_decompress=False,
            handler_cancellation=True,  # a client that hangs up must stop the upstream's work
            shutdown_timeout=DRAIN_S / 2,  # aiohttp waits it out twice
            keepalive_timeout=KEPT_ALIVE_S,
            max_line_size=LONGEST_HEADER,
            max_field_size=LONGEST_HEADER,
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        assert runner.server
        opened = partial(proxy.connections.opened, runner.server)
        try:
            server = await asyncio.get_running_loop().create_server(
                opened, host, port, backlog=1024
            )
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise Unavailable(
                f"cannot listen on {host}:{port}: {cause}; see --host and --port"
            ) from None
        stack.callback(server.close)
        reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = str(URL.build(scheme="http", host=reachable, port=server.sockets[0].getsockname()[1]))
        with contextlib.suppress(OSError):  # a full disk must not keep the relay from starting
            home.address.write_text(url)
            stack.callback(home.address.unlink, missing_ok=True)
        yield proxy, url


async def serve(live: LiveSettings, host: str, port: int, record: Path | None) -> None:
    open_files.raise_limit()
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with listening(live, host, port, record) as (proxy, url):
        policy = live.current().policy
        log.info(
            f"listening; set OPENAI_BASE_URL={url}/v1",
            upstream=policy.upstream.url,
            mode=policy.running_mode.value,
        )
        if notice := scope_notice(policy.notebook, proxy.admission.exposed):
            log.info(notice)
        with contextlib.suppress(OSError):  # nobody may be reading
            print(f"Dashboard: {_dashboard_link(url, proxy.admission, policy.access)}", flush=True)
        await stop.wait()


def _dashboard_link(url: str, admission: Admission, access: Access) -> str:
    """The token is in the fragment, which a browser sends to no server."""
    if access.token and not sys.stdout.isatty():
        return f"{url}/senter/"  # the user knows their own token, and this output may be kept
    return f"{url}/senter/#token={quote(admission.admin_token(access), safe='')}"
