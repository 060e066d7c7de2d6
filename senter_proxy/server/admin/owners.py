"""Routes that list the notebook's owners, and name them."""

from dataclasses import dataclass
from typing import Annotated

from aiohttp import web
from pydantic import Field

from senter_proxy.notebook.admin import NotebookAdmin
from senter_proxy.notebook.maintenance import naming
from senter_proxy.server.admin.bodies import Fields, Id, Words, from_body, invalid, reply
from senter_proxy.server.admin.notebook_access import NotebookAccess
from senter_proxy.turn import Json


class _Named(Fields):
    owner: Id
    name: Annotated[Words, Field(max_length=200)]


@dataclass
class Owners:
    notebook: NotebookAccess

    async def list_all(self, _: web.Request) -> web.Response:
        def read(admin: NotebookAdmin) -> list[Json]:
            known, more = admin.owners(), admin.read(naming.particulars)
            return [each | more[each["id"]] for each in known if each["id"] in more]

        return reply({"owners": await self.notebook.if_present(read) or []})

    async def rename(self, request: web.Request) -> web.Response:
        asked = await from_body(request, _Named)
        name = " ".join(asked.name.replace("\0", " ").split())
        if name.isdecimal():
            raise invalid("A name needs more than digits, which `--owner` would take for an id.")

        def write(admin: NotebookAdmin) -> None:
            owner_id = admin.known_owner(asked.owner)
            with admin.database.writing() as db:
                naming.rename(db, owner_id, name)

        await self.notebook.read(write)
        return reply({"name": name})
