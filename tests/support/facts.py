"""Facts put straight into a running proxy's store, so that a test does not depend on the tagger."""

import time

from sqlalchemy import insert

from senter_proxy.notebook.content.owners import ensure_owner, inserted_id
from senter_proxy.notebook.store.tables import facts
from senter_proxy.wire.credentials import owner_key
from tests.support.command import invoke


class Facts:
    def __init__(self, proxy, key=None):
        self.proxy, self._store = proxy, proxy.services.notebook.store
        with self._store.writing() as db:
            self.owner = ensure_owner(db, owner_key(key or proxy.key), "", time.time())

    def add(self, text, topic="other", **columns):
        usual = {"kind": "note", "origin": "learned", "subject": "", "created_at": time.time()}
        row = usual | {"owner_id": self.owner, "text": text, "topic": topic} | columns
        with self._store.writing() as db:
            return inserted_id(db, insert(facts).values(row))

    async def command(self, name, *arguments, typed=""):
        """A number among the arguments is a fact."""
        named = (f"f_{each}" if isinstance(each, int) else each for each in arguments)
        where = ("--owner", self.owner, "--home", self.proxy.home.path)
        return await invoke("notebook", name, *named, *where, typed=typed)

    async def marks(self):
        return [(row.review, row.pin) for row in await self.proxy.stored(facts)]
