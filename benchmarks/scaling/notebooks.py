"""Large notebooks, written straight to the store, and a proxy that serves one."""

import contextlib
import json
import random
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import contenders
from driving import configure, until_idle
from harness import OFFLINE_TOKENS, rows, scaled, settings
from sqlalchemy import bindparam, select, update

from senter_proxy.language import statements
from senter_proxy.language.text import content_words
from senter_proxy.models.onnx_encoder import CheckedEncoder
from senter_proxy.models.vectors import packed, unit
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.store import tables
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.tables import passages
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.recording import record
from senter_proxy.policy.home import Home
from senter_proxy.turn import Inbound
from senter_proxy.wire.formats import read_turn

CONVERSATION = 20  # messages
ENCODED = 1000  # real messages, whose vectors are mixed to spare encoding the rest
START = 1_767_258_000
FACT_FORMS = (
    "My {} {} is {number}",
    "I like {} and {}",
    "I never use {} for {}",
    "Our {} {} is in room {number}",
    "I prefer {} to {}",
)


@dataclass
class Bench:
    http: object
    upstream: contenders.Server
    data: Path
    scale: float
    tokens: dict

    @contextlib.contextmanager
    def home(self, **policy):
        with tempfile.TemporaryDirectory() as scratch:
            # The stored moments are dated, and would be folded as soon as they were old enough.
            configure(
                Path(scratch), tokens=self.tokens, notebook={"compact_every_hours": None}, **policy
            )
            yield Home(Path(scratch))

    def serving(self, home):
        return contenders.running(self.http, contenders.ours(home.path, self.upstream.url))

    @contextlib.asynccontextmanager
    async def idle_proxy(self, home):
        async with self.serving(home) as server:
            await until_idle(self.http, server)
            yield server

    @cached_property
    def said(self):
        chats = rows(self.data / "long-chats.jsonl")
        return [message["content"] for chat in chats for message in chat["messages"]]

    def write(self, home, moments, facts=0, users=(None,)):
        """For each user, that many moments. Each fact is among them, in a chat of its own."""
        chance = random.Random(0)
        with contextlib.closing(Database(home.notebook)) as store, store.writing() as db:
            for user in users:
                for start in range(facts, moments, CONVERSATION):
                    self._talk(db, user, min(CONVERSATION, moments - start), START + start, chance)
            words = sorted({w for text in self.said for w in content_words(text) if w.isalpha()})
            for number in range(facts):
                form = FACT_FORMS[number % len(FACT_FORMS)]
                text = form.format(*chance.sample(words, 2), number=100 + number)
                fact = statements.taught(text), ("learned", "taught")[number % 2]
                history = self._history([text], users[0], START + number)
                record(db, Exchange(history, None, "other", firsthand=False, facts=(fact,)))
            # Only now are they the person's own words, or more facts would have been learned.
            db.execute(update(tables.moments).filter_by(role="user").values(origin=Origin.PERSON))

    def _talk(self, db, user, count, time, chance):
        pairs = [chance.sample(self._encoded, 2) for _ in range(count)]
        said = [f"{a[:110]} {' '.join(content_words(b)[:8])}" for (a, _), (b, _) in pairs]
        record(db, Exchange(self._history(said, user, time), None, "other", firsthand=False))
        new = db.scalars(select(passages.c.id).order_by(passages.c.id.desc()).limit(count)).all()
        vectors = [
            {"key": key, "vector": packed(unit(a + 0.6 * b))}
            for key, ((_, a), (_, b)) in zip(new, reversed(pairs), strict=False)
        ]
        db.execute(update(passages).where(passages.c.id == bindparam("key")), vectors)

    def _history(self, said, user, time):
        messages = [
            {"role": ("user", "assistant")[i % 2], "content": s} for i, s in enumerate(said)
        ]
        body = json.dumps({"messages": messages} | ({"user": user} if user else {})).encode()
        inbound = Inbound(body, {"authorization": f"Bearer {contenders.KEY}"}, time)
        return History.of(read_turn(inbound, self._settings), self._settings.policy.notebook)

    @cached_property
    def _settings(self):
        return settings(tokens=OFFLINE_TOKENS)

    @cached_property
    def _encoded(self):
        encoder = CheckedEncoder(self._settings.policy.senter.encoder)
        count = min(len(self.said), scaled(ENCODED, self.scale, least=20))
        return [(text, encoder.embed(text)) for text in random.Random(0).sample(self.said, count)]
