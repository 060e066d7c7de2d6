"""The real proxy on a real socket, and a person who talks to it through the official SDK."""

import asyncio
import contextlib
import io
import json
import secrets
from dataclasses import dataclass

import aiohttp
import openai
import yaml
from sqlalchemy import delete, select

from senter_proxy.notebook.content.owners import find_owner
from senter_proxy.notebook.store.tables import metadata, passages, unread
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Sources
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.server.serving import listening
from senter_proxy.wire.credentials import owner_key
from tests.support.files import names_holding

# A busy test machine must not pass the deadline, which has tests of its own.
# Only the tests of other languages download their model.
BASE_POLICY = {
    "tokens": {"encoding": "cl100k_base_offline"},
    "senter": {"timeout_ms": 20_000, "multilingual": None},
}


def system(text):
    return {"role": "system", "content": text}


def user(text):
    return {"role": "user", "content": text}


def assistant(text, **fields):
    return {"role": "assistant", "content": text} | fields


def dialogue(*said):
    return [(user, assistant)[index % 2](text) for index, text in enumerate(said)]


async def eventually(condition, seconds=90):
    """Wait for something that happens in the background. The limit only ends a hang."""
    async with asyncio.timeout(seconds):
        while True:
            result = condition()
            if result := await result if asyncio.iscoroutine(result) else result:
                return result
            await asyncio.sleep(0.02)


@dataclass
class Said:
    text: str
    route: str
    intent: str
    reason: str


class Chat:
    def __init__(self, client, messages=(), **fields):
        self.client, self.messages, self.fields = client, list(messages), {"model": "m"} | fields

    async def say(self, words, **fields):
        self.messages.append(user(words))
        create = self.client.chat.completions.with_raw_response.create
        raw = await create(messages=self.messages, **self.fields | fields)
        if fields.get("stream"):
            deltas = [each.choices[0].delta.content async for each in raw.parse() if each.choices]
            text = "".join(filter(None, deltas))
        else:
            text = raw.parse().choices[0].message.content
        self.messages.append(assistant(text))
        return Said(
            text, *(raw.headers[f"x-senter-{name}"] for name in ("route", "intent", "reason"))
        )


class RunningProxy:
    def __init__(self, folder, upstream_url, notebook=None):
        self.notebook_settings = notebook or {}
        self.home, self.upstream_url = Home(folder), upstream_url
        self.home.create()
        self.reset()

    def reset(self):
        """The default policy and rules, and an owner whom the notebook has not seen."""
        self.key = f"key-{secrets.token_hex(6)}"
        self.configure()
        if self.home.rules.exists():
            self.write_rules("intents:")

    def configure(self, **policy):
        base = BASE_POLICY | {"upstream": {"url": self.upstream_url}}
        base |= {"notebook": self.notebook_settings} if self.notebook_settings else {}
        sections = {key: base[key] | policy[key] for key in base.keys() & policy.keys()}
        self.home.policies.write_text(yaml.safe_dump(base | policy | sections))

    async def switch_on(self, plugins, **policy):
        """These plugins besides the offline ones, loaded and with no failure behind them."""
        self.configure(plugins=plugins, **policy)
        await self.health()
        await self.services.settled()
        for slot in self.services.plugins.slots.values():
            slot.failures = slot.rests_until = 0

    async def load(self, name):
        """A model that would otherwise come in the background."""
        await self.health()
        await self.services.models.understanding.large[name].wake().settled()

    def write_rules(self, text):
        self.home.rules.mkdir(exist_ok=True)
        (self.home.rules / "mine.yaml").write_text(text)

    @contextlib.asynccontextmanager
    async def running(self, host="127.0.0.1", record=None, wait=True):
        async with (
            listening(LiveSettings(Sources(self.home)), host, 0, record) as (proxy, self.url),
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
            ) as self.http,
            openai.AsyncOpenAI(base_url=f"{self.url}/v1", api_key="-", max_retries=0) as self._sdk,
        ):
            self.server, self.pipeline, self.services = (
                proxy,
                proxy.pipeline,
                proxy.pipeline.services,
            )
            if wait:
                await proxy.warming
                await self.health()
                await self.services.settled()
            yield self

    def sdk(self, key=None):
        return self._sdk.with_options(api_key=key or self.key)

    def chat(self, *messages, key=None, **fields):
        return Chat(self.sdk(key), messages, **fields)

    def post(self, body, path="/v1/chat/completions", headers=None):
        raw = body if isinstance(body, bytes) else json.dumps(body).encode()
        usual = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        return self.http.post(
            self.url + path,
            data=io.BytesIO(raw),
            headers=usual | (headers or {}),
            allow_redirects=False,
        )

    async def send(self, messages, headers=None, **fields):
        async with self.post(
            {"model": "m", "messages": messages} | fields, headers=headers
        ) as reply:
            await reply.read()
            return reply

    async def explain(self, messages, headers=None, **fields):
        body = {
            "model": "m",
            "messages": [user(messages)] if isinstance(messages, str) else messages,
        }
        async with self.post(body | fields, "/senter/explain", headers) as reply:
            return await reply.json()

    async def health(self):
        async with self.http.get(f"{self.url}/health") as reply:
            return await reply.json()

    async def caught_up(self):
        """Until this owner's moments are indexed. Other tests' may take far longer."""
        notebook = self.services.notebook

        def waiting(db):
            owner_id = find_owner(db, owner_key(self.key))
            unindexed = (passages.c.owner_id == owner_id, ~passages.c.indexed)
            return db.execute(select(passages.c.id).where(*unindexed)).first()

        async def idle():
            return not (notebook.index and await notebook.store.read(waiting))

        await notebook.caught_up(vectors=False)
        await eventually(idle)

    async def leave_the_rest_unread(self):
        """Earlier tests' long histories would keep the tagger busy, and this test waiting."""
        notebook = self.services.notebook
        await notebook.caught_up(vectors=False, facts=False)
        if notebook.database:
            await notebook.store.write(lambda db: db.execute(delete(unread)))

    async def ready(self):
        async def is_ready():
            return (await self.health())["ready"]

        await eventually(is_ready)

    async def stored(self, table, key=None):
        """This owner's rows of one table."""
        await self.services.notebook.caught_up(vectors=False)

        def rows(db):
            owned = table.c.owner_id == find_owner(db, owner_key(key or self.key))
            return db.execute(select(table).where(owned).order_by(table.c.id)).all()

        return await self.services.notebook.store.read(rows)

    def files_holding(self, text):
        holding = names_holding(self.home.path, text)
        if self.services.notebook.shared:  # the server's tables stand in for files
            with self.services.notebook.store.reading() as db:
                for name in (*metadata.tables, "passage_words"):
                    rows = db.exec_driver_sql(f"SELECT * FROM {name}").all()
                    holding += [name] * (text.lower() in str(list(map(tuple, rows))).lower())
        return holding
