"""Many connections, against the limit on open files."""

import asyncio
import contextlib
import errno
import resource

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from senter_proxy.server import connections, intake
from tests.support import command
from tests.support.proxy import eventually, user
from tests.support.upstream import chunk, events

STORY = [user("Write a story about a fox")]


def connect(url):
    return asyncio.open_connection(URL(url).host, URL(url).port)


@pytest.mark.parametrize("sent", [b"", b"POST /v1/chat/completions HTTP/1.1\r\nHo"])
async def test_a_connection_that_asks_nothing_is_closed(proxy, monkeypatch, sent):
    monkeypatch.setattr(connections, "FIRST_REQUEST_S", 0.05)
    reader, writer = await connect(proxy.url)
    writer.write(sent)
    assert await asyncio.wait_for(reader.read(), 30) == b""
    writer.close()


async def test_one_that_has_asked_is_kept_for_its_next_request(proxy, monkeypatch):
    monkeypatch.setattr(connections, "FIRST_REQUEST_S", 0.2)
    reader, writer = await connect(proxy.url)
    for pause in (0.3, 0):
        writer.write(b"HEAD /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 200")
        await asyncio.sleep(pause)
    writer.close()


async def test_a_body_that_stops_coming_is_given_up(proxy, monkeypatch):
    monkeypatch.setattr(intake, "LONGEST_PAUSE_S", 0.05)
    reader, writer = await connect(proxy.url)
    writer.write(b"POST /v1/messages HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
    assert (await reader.readline()).startswith(b"HTTP/1.1 408")
    writer.close()


async def test_no_upstream_is_blamed_when_no_file_is_left(proxy, upstream, monkeypatch, logs):
    # Hermes Agent's kind never gets a connection from the pool.
    main = {"kind": "hermes-agent", "fallback": ["spare"]}
    proxy.configure(upstream=main, upstreams={"spare": {"url": upstream.url}})
    start = aiohttp.connector.aiohappyeyeballs.start_connection

    async def without_a_file(addr_infos, **options):
        if addr_infos[0][4][1] == upstream.port:
            raise OSError(errno.EMFILE, "Too many open files")
        return await start(addr_infos, **options)

    with monkeypatch.context() as patch:
        patch.setattr(aiohttp.connector.aiohappyeyeballs, "start_connection", without_a_file)
        async with proxy.post({"model": "m", "messages": STORY}) as refused:
            error = (await refused.json())["error"]
    assert (refused.status, error["code"], upstream.received) == (503, "too_many_open_files", [])
    assert any("open files" in each.get("cause", "") for each in logs)
    assert (await proxy.send(STORY)).headers["X-Senter-Upstream"] == "main"


@pytest.fixture
async def limited(upstream, tmp_path, monkeypatch):
    """Serves under those limits. Its upstream's streams last until the test ends."""
    before, ended = resource.getrlimit(resource.RLIMIT_NOFILE), asyncio.Event()
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(4096, before[0]), before[1]))

    async def held(request, _):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(events(chunk({"content": "Once"}), done=False))
        await ended.wait()
        return response

    @contextlib.asynccontextmanager
    async def serving(soft, hard):
        limits = f'ulimit -Sn {soft}; ulimit -Hn {hard}; exec "$@"'
        monkeypatch.setattr(command, "COMMAND", ("sh", "-c", limits, "sh", *command.COMMAND))
        arguments = ("--home", tmp_path, "--upstream", upstream.url, "--mode", "off")
        async with (
            command.serving(*arguments) as process,
            aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http,
        ):
            body = {"model": "m", "messages": STORY, "stream": True}
            process.stream = lambda: http.post(f"{process.url}/v1/chat/completions", json=body)
            yield process

    upstream.script = held
    yield serving
    ended.set()
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


@pytest.mark.slow
async def test_600_streams_pass_under_a_soft_limit_of_1024(limited):
    async with limited(1024, 4096) as process:
        replies = await asyncio.gather(*(process.stream() for _ in range(600)))
        assert {reply.status for reply in replies} == {200}


@pytest.mark.slow
@pytest.mark.parametrize("at_once", [1, 600])
async def test_at_the_hard_limit_each_refusal_names_open_files(limited, at_once):
    async with limited(1024, 1024) as process:
        replies = []
        while len(replies) < 600:
            replies += await asyncio.gather(*(process.stream() for _ in range(at_once)))
        refused = [reply for reply in replies if reply.status != 200]
        assert {(await each.json())["error"]["code"] for each in refused} == {"too_many_open_files"}
        assert len(refused) < 300
        await eventually(lambda: "open files" in "".join(process.log))
        assert "unreachable" not in "".join(process.log)


@pytest.mark.slow
async def test_connections_that_send_nothing_give_way_at_the_hard_limit(limited):
    async with limited(1024, 1024) as process:
        silent = [await connect(process.url) for _ in range(1020)]
        replies = [await process.stream() for _ in range(20)]
        assert {reply.status for reply in replies} == {200}
        assert b"open files" in await silent[0][0].read()
        for _, writer in silent:
            writer.close()
