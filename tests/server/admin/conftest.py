import pytest

from senter_proxy.notebook.store.tables import moments
from tests.dispatch.conftest import local, nobody, proxy

__all__ = ["local", "nobody", "proxy"]


@pytest.fixture
def admin(proxy):
    async def call(route, /, body=None, status=200, **query):
        method, path = route.split()
        token = proxy.server.admission.admin_token(proxy.server._live.current().policy.access)
        sent = {"json": body} if isinstance(body, dict | None) else {"data": body}
        headers = {"Authorization": f"Bearer {token}"}
        url = f"{proxy.url}/senter/api{path}"
        async with proxy.http.request(method, url, headers=headers, params=query, **sent) as reply:
            answer = await reply.json()
            assert reply.status == status, answer
            return answer["error"]["message"] if status >= 400 else answer

    yield call
    if proxy.home.corrections.exists():
        proxy.home.corrections.write_text("intents:")


@pytest.fixture
async def owner(proxy):
    await proxy.chat().say("My stall number is 41. We sell honey and candles.")
    return f"/owners/{(await proxy.stored(moments))[0].owner_id}"


@pytest.fixture
def newest(proxy, admin):
    async def listed_and_shown():
        await proxy.server.chat.finish_shadowing()
        await proxy.services.notebook.caught_up(vectors=False)
        (listed,) = (await admin("GET /requests", limit=1))["requests"]
        return listed | await admin(f"GET /requests/{listed['id']}")

    return listed_and_shown
