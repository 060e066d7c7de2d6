"""The route that shows each upstream's health and spending, and how the budgets stand."""

import time
from dataclasses import dataclass
from heapq import nlargest
from operator import itemgetter

from aiohttp import web

from senter_proxy.dispatch.budgets import EVERYONE, Standing, renewal_of, spent_by_owner
from senter_proxy.dispatch.dispatcher import Dispatcher
from senter_proxy.failure import Unavailable
from senter_proxy.notebook.maintenance import naming
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.rules import Budget
from senter_proxy.server.admin.activity import Activity
from senter_proxy.server.admin.bodies import reply
from senter_proxy.server.admin.notebook_access import NotebookAccess
from senter_proxy.server.admin.upstream_tally import UNUSED
from senter_proxy.turn import Json
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.formats import CHAT

MOST_OWNERS = 10


@dataclass
class Upstreams:
    """Health is read from real requests. `doctor` is what calls an upstream to find out."""

    live: LiveSettings
    dispatcher: Dispatcher
    activity: Activity
    notebook: NotebookAccess

    async def show(self, request: web.Request) -> web.Response:
        policy, now = self.live.current().policy, time.time()
        seen = (await self.activity.figures(request))["upstreams"]
        resting = self.dispatcher.rests.causes(now) if policy.has_a_choice else {}
        upstreams = [
            _described(name, policy, seen.get(name, UNUSED), resting.get(name))
            for name in dict.fromkeys([*policy.upstream_names, *seen])
        ]
        budgets = [await self._standing(budget, now) for budget in policy.budgets]
        return reply({"upstreams": upstreams, "budgets": budgets})

    async def _standing(self, budget: Budget, now: float) -> Json:
        end = renewal_of(budget, now)
        try:
            sums = await self.dispatcher.store.read(spent_by_owner, budget, now, fresh=True)
        except Unavailable:
            return budget.model_dump() | {"renews": end, "spenders": None}
        most = nlargest(MOST_OWNERS, (sums or {}).items(), key=itemgetter(1))
        keys = [key for key, _ in most if key != EVERYONE]
        owners = await self.notebook.if_readable(lambda admin: admin.read(naming.holders, keys))
        spenders = [
            {"key": key[: naming.SHOWN_OF_A_KEY], "owner": (owners or {}).get(key)}
            | {"spent": spent, "share": Standing(budget, spent).share}
            for key, spent in most or [(EVERYONE, 0)]
        ]
        return budget.model_dump() | {"renews": end, "spenders": spenders}


def _described(name: str, policy: Policy, seen: Json, resting: str | None) -> Json:
    if name not in policy.upstream_names:
        return seen | {"name": name, "state": "removed"}
    failure, answered_at = seen["last_failure"], seen["answered_at"]
    if resting:
        state = "resting"
    elif failure and failure["time"] > (answered_at or 0):
        state = "failing"
    else:
        state = "working" if answered_at else "unused"
    settings = Target.of(policy, CHAT, name=name).settings
    wiring = settings.model_dump(include={"url", "model", "format", "fallback"})
    return seen | wiring | {"name": name, "state": state}
