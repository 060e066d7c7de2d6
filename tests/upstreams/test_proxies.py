"""TLS, and the forward proxies that the environment names."""

import base64
import contextlib
import os
import ssl

import aiohttp
import pytest
from multidict import CIMultiDict
from yarl import URL

from senter_proxy.failure import HttpError, NotSent, Unreachable
from senter_proxy.upstreams.client import UpstreamClient
from senter_proxy.upstreams.outbound.proxies import Proxies
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.formats import CHAT
from tests.support.command import serving
from tests.support.network import HOSTED, ForwardProxy, WatchedUpstream, certificate
from tests.support.proxy import user
from tests.support.upstream import completion

URL_HOSTED, LOGIN = f"https://{HOSTED}/v1", "name:s3cret"


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    return certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def trusted(tls, monkeypatch):
    """aiohttp read $SSL_CERT_FILE when it was imported."""
    context = ssl.create_default_context(cafile=tls[0])
    monkeypatch.setattr(aiohttp.connector, "_SSL_CONTEXT_VERIFIED", context)


@pytest.fixture
async def far(tls):
    async with WatchedUpstream().running(tls[1]) as far:
        yield far


@pytest.fixture
async def between(far, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    async with ForwardProxy(far.port).running() as between:
        monkeypatch.setenv("HTTPS_PROXY", f"http://{LOGIN}@{between.address}")
        yield between


@pytest.fixture
def ask(settings):
    async def ask(url, times=1):
        upstream = settings.policy.upstream.model_copy(update={"url": url})
        target, client = Target(upstream, CHAT, "", name="cloud"), UpstreamClient()
        try:
            for _ in range(times):
                asked = Asked("POST", "/v1/chat/completions", CIMultiDict(), b"{}")
                reply = UpstreamReply(await client.send(asked, target), CHAT)
                with contextlib.closing(reply):
                    assert (reply.status, b"upstream's answer" in await reply.whole()) == (
                        200,
                        True,
                    )
        finally:
            await client.close()

    return ask


async def test_one_tunnel_serves_many_requests(trusted, far, between, ask, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    await ask(URL_HOSTED, times=3)
    (head,) = between.heads
    assert head.startswith(f"CONNECT {HOSTED}:443 ")
    assert f"Proxy-Authorization: Basic {base64.b64encode(LOGIN.encode()).decode()}" in head
    assert (far.used, "authorization" in str(far.last.headers).lower()) == ([0, 0, 0], False)


async def test_loopback_goes_direct(trusted, far, between, ask):
    await ask(far.url, times=2)
    assert (between.heads, far.used) == ([], [0, 0])


async def test_plain_http_has_its_own_variable(between, upstream, ask, monkeypatch):
    async with ForwardProxy(upstream.port).running() as plain:
        monkeypatch.setenv("http_proxy", plain.address)
        await ask(f"http://{HOSTED}/v1")
    assert plain.heads[0].startswith(f"POST http://{HOSTED}/v1/chat/completions ")


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_direct"),
    [
        ("api.llm.test", "", False),
        ("api.llm.test", "other.test, llm.test", True),
        ("api.llm.test", ".LLM.test", True),
        ("api.llm.test", "m.test", False),
        ("api.llm.test", "*", True),
        ("api.llm.test:8443", "api.llm.test:8443", True),
        ("api.llm.test", "api.llm.test:8443", False),
        ("192.0.2.7", "192.0.2.0/24", True),
        ("192.0.2.7", "198.51.100.0/24,::1", False),
        *((host, "", True) for host in ("localhost", "a.localhost", "127.0.0.2", "[::1]")),
    ],
)
def test_what_goes_direct(host, no_proxy, is_direct):
    proxies = Proxies({"https": "proxy.test:3128", "no": no_proxy})
    assert (proxies.to(URL(f"https://{host}/v1")) is None) == is_direct


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (b"HTTP/1.1 407 Who?\r\nContent-Length: 0\r\n\r\n", "the proxy answered 407"),
        (b"", "the connection closed"),
        (b"no HTTP at all\r\n\r\n", "cannot reach"),
        (b"HTTP/1.1 200 OK\r\n\r\n", "cannot reach"),  # and then no handshake
        (None, "its certificate"),
    ],
)
async def test_a_failed_tunnel_or_handshake_has_sent_nothing(far, between, ask, refusal, cause):
    between.refusal = refusal
    with pytest.raises(Unreachable) as raised:
        await ask(URL_HOSTED)
    message = raised.value.message
    assert all(each in message for each in (cause, "$HTTPS_PROXY", "upstreams.cloud.url")), message
    assert ("s3cret" in message, far.received) == (False, [])


@pytest.mark.parametrize(
    "form", ["http://{}@127.0.0.1:{}", "socks5://{}@127.0.0.1:{}", "http://{}/x@127.0.0.1:{}"]
)
async def test_a_proxy_that_cannot_be_used_is_named(
    between, ask, monkeypatch, unused_tcp_port, form
):
    monkeypatch.setenv("HTTPS_PROXY", form.format(LOGIN, unused_tcp_port))
    with pytest.raises(Unreachable) as raised:
        await ask(URL_HOSTED)
    assert ("$HTTPS_PROXY" in raised.value.message, "s3cret" in raised.value.message) == (
        True,
        False,
    )


async def test_a_second_attempt_that_cannot_connect_does_not_deny_the_first(trusted, far, ask):
    async def stop_when_reused(request, received):
        if far.is_reused:
            await far.site.stop()
            request.transport.abort()
        return completion(received, far.DEFAULT)

    far.script = stop_when_reused
    with pytest.raises(HttpError) as raised:
        await ask(far.url, times=2)
    assert (raised.value.code, isinstance(raised.value, NotSent)) == ("upstream_unreachable", False)


@pytest.mark.slow
async def test_the_command_reads_its_proxy_and_authorities(tls, far, between, own_proxy):
    own_proxy.configure(mode="off", upstream={"url": URL_HOSTED})
    body = {"model": "m", "messages": [user("Write a poem about rain")], "stream": True}
    async with serving("--home", own_proxy.home.path, env={"SSL_CERT_FILE": str(tls[0])}) as served:
        for _ in range(2):
            url = f"{served.url}/v1/chat/completions"
            async with aiohttp.request("POST", url, json=body) as reply:
                assert b"[DONE]" in await reply.read()
    assert (len(between.heads), far.used) == (1, [0, 0])
