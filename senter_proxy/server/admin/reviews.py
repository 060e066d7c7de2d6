"""Routes for one owner's profile, and for their say on facts."""

from dataclasses import dataclass
from typing import Annotated

from aiohttp import web
from pydantic import Field

from senter_proxy.handoff.memory.profile import profile_shown
from senter_proxy.models.roster import Models
from senter_proxy.notebook.admin import NotebookAdmin
from senter_proxy.notebook.maintenance.reviewing import Action
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.server.admin.bodies import Fields, Id, Words, from_body, from_url, reply
from senter_proxy.server.admin.notebook_access import NotebookAccess
from senter_proxy.turn import Json


class _Profile(Fields):
    owner: Id
    speaker: Words | None = None


class _Say(Fields):
    owner: Id
    action: Action
    facts: Annotated[list[Annotated[Id, Field(strict=True)]], Field(min_length=1, max_length=500)]


@dataclass
class Reviews:
    live: LiveSettings
    notebook: NotebookAccess
    models: Models

    async def profile(self, request: web.Request) -> web.Response:
        asked, policy = from_url(request, _Profile), self.live.current().policy

        def read(admin: NotebookAdmin) -> Json:
            owner_id, count = admin.known_owner(asked.owner), self.models.tokens.count
            return admin.read(profile_shown, owner_id, asked.speaker, policy, count)

        return reply(await self.notebook.read(read))

    async def act(self, request: web.Request) -> web.Response:
        say = await from_body(request, _Say)
        items = [f"f_{fact_id}" for fact_id in say.facts]
        changed = await self.notebook.change(
            lambda admin: admin.review(admin.known_owner(say.owner), say.action, items)
        )
        return reply({"items": changed})
