import pytest
from aiohttp import web

from senter_proxy.policy.loading import Sources
from senter_proxy.replay.live import Version, both_answers
from senter_proxy.wire.formats import CHAT
from tests.support.proxy import user

BODY = {"model": "m", "messages": [user("Name a bird")]}


@pytest.fixture
def ask(own_proxy, monkeypatch):
    async def ask(key):
        monkeypatch.setenv("OPENAI_API_KEY", key)
        policy, version = Sources(own_proxy.home).load_policy(), Version("main", BODY)
        return await both_answers(policy, CHAT, version, version)

    return ask


async def test_a_key_is_sent_without_the_line_ending_of_its_file(ask, upstream):
    assert await ask("secret\r\n") == {"original": upstream.DEFAULT, "rewritten": upstream.DEFAULT}
    assert upstream.last.headers["Authorization"] == "Bearer secret"


async def test_a_refusal_that_is_not_utf8_is_shown_in_place_of_the_answer(ask, upstream):
    upstream.answers(lambda _: web.Response(status=502, body="Passerelle fermée".encode("latin-1")))
    assert "answered 502: Passerelle ferm" in (await ask("secret"))["original"]
