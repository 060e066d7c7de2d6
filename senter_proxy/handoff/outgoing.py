"""One request's way upstream, which tool rounds and fallbacks change as they happen."""

import json
from dataclasses import dataclass, field, replace

from senter_proxy.handoff import decision_reply
from senter_proxy.handoff.cost.account import Account, Bill
from senter_proxy.handoff.cost.ledger import Ledger
from senter_proxy.handoff.layout import Layout
from senter_proxy.language.statements import Statement
from senter_proxy.notebook.content.history import History
from senter_proxy.policy.schema import Policy
from senter_proxy.turn import Json
from senter_proxy.upstreams.profiles import SMALLEST_CACHED


@dataclass
class Handoff:
    history: History
    policy: Policy
    account: Account
    ledger: Ledger
    bill: Bill
    layout: Layout | None = None  # None: the original, or nothing at all
    asks_decision: bool = False
    headers: dict[str, str] = field(default_factory=dict)  # to add to the request
    saved_facts: list[Statement] = field(default_factory=list)
    calls: int = 1
    _added_tokens: int = 0

    @property
    def tool_names(self) -> set[str]:
        return {tool["function"]["name"] for tool in self.layout.tools} if self.layout else set()

    @property
    def size(self) -> int:
        return sum(len(text.encode()) for text in self.layout.documents) if self.layout else 0

    def body(self) -> Json | None:
        if self.layout is None:
            return None
        schema = {"name": "hermes_response", "schema": decision_reply.JSON_SCHEMA, "strict": True}
        is_chat = self.layout.turn.inbound.format == "chat"
        constrained = self.asks_decision and self.policy.upstream.json_schema and is_chat
        form = {"response_format": {"type": "json_schema", "json_schema": schema}}
        return self.layout.body() | (form if constrained else {})

    def become(self, other: "Handoff") -> None:
        self.layout, self.asks_decision = other.layout, other.asks_decision
        self.bill, self.ledger = other.bill, other.ledger

    def give_up(self, billed: bool) -> None:
        """The original goes instead. `billed`: the rewrite was answered, and so is paid for too."""
        wasted, original = self.bill, self.account.original
        self.layout, self.asks_decision, self.headers = None, False, {}
        self.bill = self.account.bill(original)
        self.ledger = self.account.after(original).model_copy(update={"went_whole": True})
        if billed:
            self._charge(wasted.sent, wasted.sent_cached)

    def charge_round(self, added: list[Json]) -> None:
        """A tool round sends the last prompt again, from the cache if it is long enough."""
        assert self.layout
        before = self.layout.prompt.tokens + self._added_tokens
        new = self.layout.counter.count(json.dumps(added, ensure_ascii=False))
        self._added_tokens += new
        self._charge(before + new, before if before >= SMALLEST_CACHED else 0)

    def _charge(self, tokens: int, cached: int) -> None:
        bill = self.bill
        self.calls += 1
        self.bill = replace(bill, sent=bill.sent + tokens, sent_cached=bill.sent_cached + cached)
        credit = self.ledger.credit - bill.price.of_prompt(tokens, cached)
        self.ledger = self.ledger.model_copy(update={"credit": credit})
