"""A proxy with a writer, whose clock, tagger and replies a test scripts."""

import asyncio
import json
import time

from sqlalchemy import delete, update

from senter_proxy.language.tags import Part, Role, Tagged
from senter_proxy.models.roster import Models
from senter_proxy.models.understanding.on_demand import OnDemand
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.notebook.admin import NotebookAdmin
from senter_proxy.notebook.content.wording import SENTENCE
from senter_proxy.notebook.store.tables import facts, for_writer, moments
from tests.support.upstream import completion

HOUR = 3600


def fact(text, cites, replaces=None):
    return {"text": text, "cites": cites, "replaces": replaces}


def listing(*given):
    return json.dumps({"facts": given}, ensure_ascii=False)


def is_batch(received):
    return b"known_facts" in received.raw


def script_tagger(monkeypatch):
    """Returns a table of sentences, each with its role and topic. Any other is a request."""
    tags = {}

    async def tag(_, text, reply="", background=False):
        parts = []
        for found in SENTENCE.finditer(text):
            role, topic = tags.get(found[0].rstrip("."), (Role.REQUEST, "other"))
            odds = {each: float(each is role) for each in Role}
            parts.append(Part(found.start(), found[0], role, topic, odds, len(parts)))
        return Tagged(text, tuple(parts))

    monkeypatch.setattr(Understanding, "tag", tag)
    monkeypatch.setattr(Understanding, "is_foreign", lambda *_: False)
    monkeypatch.setattr(OnDemand, "is_downloaded", False)
    monkeypatch.setattr(Models, "has_tagger", property(lambda m: m.encoder and m.encoder.ready))
    return tags


class Desk:
    """`reply` is the writer's: a text, or `async (received) -> text or response`."""

    def __init__(self, proxy, upstream):
        self.proxy, self.upstream, self.reply = proxy, upstream, listing()
        self.answer, self._skipped = upstream.DEFAULT, 0
        upstream.script = self._respond
        self.configure()

    def configure(self, notebook=None, **policy):
        self.proxy.configure(notebook={"writer": "main"} | (notebook or {}), **policy)

    @property
    def batches(self):
        return list(filter(is_batch, self.upstream.received))

    async def say(self, words, **fields):
        """In a new conversation, which is returned."""
        await (chat := self.proxy.chat(**fields)).say(words)
        await self.proxy.stored(moments)
        return chat

    async def rest(self, seconds=HOUR):
        """Let that long pass, for the writer."""
        await self.proxy.stored(moments)
        writer = self.proxy.server.writer
        self._skipped += seconds
        writer.clock = lambda: time.time() + self._skipped
        try:
            await writer.catch_up()
        finally:
            writer.clock = time.time

    async def learn(self, words, *given, **fields):
        self.reply = listing(*given)
        await self.say(words, **fields)
        await self.rest()
        return await self.facts()

    async def facts(self):
        return await self.proxy.stored(facts)

    async def mark(self, row, **values):
        change = update(facts).filter_by(id=row.id).values(values)
        await self.proxy.services.notebook.store.write(lambda db: db.execute(change))

    async def forget(self, what):
        owner_id = (await self.proxy.stored(moments))[0].owner_id
        admin = NotebookAdmin(self.proxy.services.notebook.store)
        await asyncio.to_thread(admin.forget, owner_id, what)

    async def problem(self):
        return (await self.proxy.health())["problems"].get("notebook.writer")

    async def clear(self):
        await self.proxy.stored(moments)
        await self.proxy.services.notebook.store.write(lambda db: db.execute(delete(for_writer)))

    async def _respond(self, _, received):
        reply = self.reply if is_batch(received) else self.answer
        reply = await reply(received) if callable(reply) else reply
        return completion(received, reply) if isinstance(reply, str) else reply
