"""A request that is ready for an upstream, and one attempt to send it. Neither ever changes."""

import json
from dataclasses import dataclass, replace
from typing import Self

from senter_proxy.handoff import decision_reply
from senter_proxy.handoff.cost.account import Forecast
from senter_proxy.handoff.cost.prompt_cache import Use
from senter_proxy.handoff.layout import Layout
from senter_proxy.turn import Json, Reply, Turn
from senter_proxy.upstreams.profiles import Refused
from senter_proxy.upstreams.target import Target


@dataclass(frozen=True)
class Outgoing:
    target: Target
    forecast: Forecast | None = None  # None where the proxy keeps no account
    body: Json | None = None  # None: the client's own request
    layout: Layout | None = None  # None: the client's own messages
    asks_decision: bool = False
    session: str | None = None  # of Hermes Agent
    is_tool_round: bool = False
    marks_its_end: bool = False  # for the cache, where the client does not

    def laid_out(self, layout: Layout, forecast: Forecast, asks_decision: bool) -> Self:
        if layout.is_original:
            return replace(self, forecast=forecast)
        body, target = layout.body(), self.target
        may_constrain = Refused.REPLY_SCHEMA not in target.profile.refused
        if asks_decision and target.settings.json_schema and may_constrain:
            schema = decision_reply.JSON_SCHEMA
            body = target.format.with_reply_schema(body, "hermes_response", schema)
        return replace(
            self, forecast=forecast, body=body, layout=layout, asks_decision=asks_decision
        )

    def followed_by(self, added: list[Json], memory_tokens: int, fields: Json) -> Self:
        """A tool round sends the last prompt again, from the cache if it is long enough."""
        assert self.body and self.layout and self.forecast
        key, before = self.target.format.items_key, self.forecast.bill.sent
        new = self.layout.counter.count(json.dumps(added, ensure_ascii=False))
        use = Use(before.tokens + new, cached=before.cached + before.written)
        bill = replace(self.forecast.bill, sent=use, memory=memory_tokens)
        body = self.body | {key: [*self.body[key], *added]} | fields
        forecast = replace(self.forecast, bill=bill)
        return replace(self, body=body, forecast=forecast, is_tool_round=True)

    def rewritten(self, own: Json) -> Json | None:
        """The body under the target's model. None where the client's `own` goes as it is."""
        if self.target.renames and (self.body or own).get("model") != self.target.model:
            return (self.body or own) | {"model": self.target.model}
        return self.body

    @property
    def tool_names(self) -> set[str]:
        """Of the tools that the proxy offers in it."""
        return self.layout.tool_names if self.layout else set()

    @property
    def documents(self) -> list[str]:
        return self.layout.documents if self.layout else []

    @property
    def handoff_bytes(self) -> int:
        return sum(len(text.encode()) for text in self.documents)


@dataclass(frozen=True)
class Attempt:
    outgoing: Outgoing
    status: int | None  # None: no answer came
    reply: Reply | None = None  # as the upstream gave it, with its usage
    because: str | None = None  # why this went in place of what was planned
    removed: frozenset[str] = frozenset()  # signatures that a repair took out
    refused: bool = False  # also by an error inside a 200

    def unsigned(self, turn: Turn) -> int:
        """How many spoken messages there are, up to the last that lost its reasoning."""
        signed_in, spoken = (
            self.outgoing.target.format.signed_in,
            turn.spoken if self.removed else (),
        )
        places = (
            at
            for at, said in enumerate(spoken, 1)
            if any(self.removed.intersection(signed_in(item)) for item in said.items)
        )
        return max(places, default=0)

    @property
    def is_billed(self) -> bool:
        return self.status == 200 and not self.refused
