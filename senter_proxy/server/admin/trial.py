"""The route behind Try it: `explain`, as any owner, with no need of that owner's key."""

import contextlib
import secrets
import time
from dataclasses import dataclass
from typing import Annotated

from aiohttp import web
from pydantic import Field

from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.server.admin.bodies import Fields, Id, from_body, reply
from senter_proxy.server.admin.notebook_access import NotebookAccess
from senter_proxy.server.routes.explain import explain
from senter_proxy.turn import Inbound, Json
from senter_proxy.wire.coding import serialise
from senter_proxy.wire.credentials import owner_key


class _Trial(Fields):
    messages: Annotated[list[Json], Field(min_length=1)]
    owner: Id | None = None
    model: str = "default"


@dataclass
class Trial:
    live: LiveSettings
    pipeline: Pipeline
    notebook: NotebookAccess

    async def run(self, request: web.Request) -> web.Response:
        asked = await from_body(request, _Trial)
        # Only hashes of owners' keys are stored, so the trial gets a key of its own for a moment.
        credential = secrets.token_hex(24)
        key, owner = owner_key(credential), asked.owner
        body = serialise({"model": asked.model, "messages": asked.messages})
        headers = {"authorization": credential}
        inbound = Inbound(body, headers, time.time(), own_url=str(request.url.origin()))
        async with contextlib.AsyncExitStack() as stack:
            if owner is not None:
                stack.push_async_callback(
                    self.notebook.read, lambda admin: admin.take_back_key(key)
                )
                await self.notebook.read(lambda admin: admin.lend_key(owner, key))
            return reply(await explain(self.pipeline, inbound, self.live.current()))
