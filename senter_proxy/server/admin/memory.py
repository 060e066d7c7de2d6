"""Routes that read and change one owner's notebook."""

import time
from dataclasses import dataclass, replace
from typing import Annotated

from aiohttp import web
from pydantic import Field
from sqlalchemy import Connection

from senter_proxy.notebook.admin import NotebookAdmin
from senter_proxy.notebook.maintenance import browsing, reviewing, whereabouts
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.server.admin.bodies import Fields, Id, Words, from_body, from_url, reply
from senter_proxy.server.admin.notebook_access import NotebookAccess
from senter_proxy.turn import Json

BEFORE_A_HIT = 3  # moments


class _Owner(Fields):
    owner: Id


class _Listing(_Owner):
    q: Annotated[Words, Field(max_length=600)] = ""
    offset: Annotated[int, Field(ge=0, lt=2**31)] = 0
    limit: Annotated[int, Field(ge=1, le=500)] = 50

    @property
    def page(self) -> browsing.Page:
        return browsing.Page(self.owner, self.q, self.offset, self.limit)


class _FactListing(_Listing):
    history: bool = False


class _SessionPage(_Listing):
    session: Id
    around: Id | None = None  # a moment, in place of `offset`


class _NewFact(_Owner):
    text: Words
    kind: Words | None = None


class _EditedFact(_NewFact):
    fact: Id


class _Forgetting(_Owner):
    what: Annotated[Words, Field(min_length=1, max_length=600)]
    dry_run: bool = False


@dataclass
class Memory:
    notebook: NotebookAccess
    running: Notebook  # for its encoder
    live: LiveSettings
    exposed: bool

    async def facts(self, request: web.Request) -> web.Response:
        asked = from_url(request, _FactListing)

        def read(db: Connection, page: browsing.Page) -> Json:
            return browsing.fact_page(db, page, asked.history) | self._reach(db, asked.owner)

        return await self._list(asked, read)

    async def to_review(self, request: web.Request) -> web.Response:
        return await self._list(from_url(request, _Listing), reviewing.review_page)

    async def sessions(self, request: web.Request) -> web.Response:
        return await self._list(from_url(request, _Listing), browsing.session_page)

    async def decisions(self, request: web.Request) -> web.Response:
        return await self._list(from_url(request, _Listing), browsing.decision_page)

    async def session(self, request: web.Request) -> web.Response:
        asked = from_url(request, _SessionPage)

        def read(db: Connection, page: browsing.Page) -> Json:
            if asked.around:
                before = whereabouts.moments_before(db, asked.owner, asked.session, asked.around)
                page = replace(page, words="", offset=max(0, before - BEFORE_A_HIT))
            return browsing.session(db, page, asked.session) | {"offset": page.offset}

        return await self._list(asked, read)

    async def moments(self, request: web.Request) -> web.Response:
        asked = from_url(request, _Listing)
        if not asked.q.strip():
            return await self._list(asked, browsing.moment_page)
        query = await self.running.query(asked.q, time.time())

        def search(admin: NotebookAdmin) -> Json:
            found = admin.related(admin.known_owner(asked.owner), query)
            return browsing.page_of_passages(found, asked.page)

        return reply(await self.notebook.read(search))

    async def add_fact(self, request: web.Request) -> web.Response:
        new = await from_body(request, _NewFact)
        text = await self.notebook.change(
            lambda admin: admin.remember(admin.known_owner(new.owner), new.text, new.kind)
        )
        reach = await self.notebook.read(lambda admin: admin.read(self._reach, new.owner))
        return reply({"text": text} | reach, status=201)

    async def edit_fact(self, request: web.Request) -> web.Response:
        new = await from_body(request, _EditedFact)
        text = await self.notebook.change(
            lambda admin: admin.revise(new.owner, new.fact, new.text, new.kind)
        )
        return reply({"text": text})

    async def forget(self, request: web.Request) -> web.Response:
        asked = await from_body(request, _Forgetting)
        act = NotebookAdmin.would_forget if asked.dry_run else NotebookAdmin.forget
        removal = await self.notebook.change(
            lambda admin: act(admin, admin.known_owner(asked.owner), asked.what)
        )
        named = {"would_forget" if asked.dry_run else "forgot": removal.name}
        return reply(
            named | {"items": removal.items, "more": removal.more, "spared": removal.spared}
        )

    def _reach(self, db: Connection, owner_id: int) -> Json:
        """Whether this owner's chats see a fact that was added outside them."""
        settings = self.live.current().policy.notebook
        may_be_strangers = settings.scope == "auto" and (self.exposed or settings.database_url)
        is_apart = settings.scope == "conversation" or (
            may_be_strangers and whereabouts.talks_apart(db, owner_id)
        )
        return {"scope": "conversation" if is_apart else "owner"}

    async def _list(self, asked: _Listing, reader: browsing.Reader) -> web.Response:
        def read(admin: NotebookAdmin) -> Json:
            admin.known_owner(asked.owner)
            return admin.read(reader, asked.page)

        return reply(await self.notebook.read(read))
