"""One owner's notebook through the admin API, and forgetting in a bare store."""

from senter_proxy.notebook.content.visible_facts import is_in_use
from senter_proxy.notebook.forgetting.erasing import erase
from senter_proxy.notebook.forgetting.finding import find_words
from senter_proxy.notebook.forgetting.tracing import traced
from senter_proxy.notebook.store.tables import facts, moments


def forget_words(db, owner_id, words):
    erase(db, traced(db, find_words(db, owner_id, words)))


class Owner:
    def __init__(self, proxy):
        self.proxy = proxy

    async def tell(self, *said, history=(), **options):
        """In a new conversation, which it returns."""
        chat = self.proxy.chat(*history, **options)
        for words in said:
            await chat.say(words)
        await self.written()
        return chat

    async def written(self):
        await self.proxy.server.chat.finish_shadowing()
        await self.proxy.services.notebook.caught_up(vectors=False)

    async def rows(self, table):
        await self.written()
        return await self.proxy.stored(table)

    async def facts(self):
        return [row.text for row in await self.rows(facts) if is_in_use(row)]

    async def texts(self):
        return [row.text for row in await self.rows(moments)]

    async def call(self, route, body=None):
        """A route under this owner, unless it begins with a slash."""
        proxy, (method, path) = self.proxy, route.split()
        if not path.startswith("/"):
            path = f"/owners/{(await self.rows(moments))[0].owner_id}/{path}"
        token = proxy.server.admission.admin_token(proxy.server._live.current().policy.access)
        url, headers = f"{proxy.url}/senter/api{path}", {"Authorization": f"Bearer {token}"}
        async with proxy.http.request(method, url, headers=headers, json=body) as reply:
            answer = await reply.json()
            assert reply.ok, answer
            return answer

    async def forget(self, kind, holding, **more):
        """The first fact, moment or session that holds those words."""
        row = next(
            r for r in await self.rows(facts if kind == "f" else moments) if holding in r.text
        )
        what = f"{kind}_{row.session_id if kind == 's' else row.id}"
        return await self.call("POST forget", {"what": what} | more)
