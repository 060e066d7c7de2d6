"""Prometheus metrics, counted from the same records as the log.

Every label's values come from the code or the policy. None comes from a request, so that a client
can neither leak text into them nor make them grow.
"""

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import choose_encoder

from senter_proxy.policy.modes import Mode
from senter_proxy.replay.figures import Spend, costs
from senter_proxy.turn import Json

DECIDE_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1)
REQUEST_BUCKETS_S = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"senter_{name}", about, labels, registry=registry)

        def gauge(name: str, about: str, *labels: str) -> Gauge:
            return Gauge(f"senter_{name}", about, labels, registry=registry)

        decision = ("route", "intent", "reason")
        self._requests = counter("requests", "Requests, as they were handled.", *decision, "status")
        self._shadow = counter("shadow_decisions", "What would have been done.", *decision)
        self._gates = counter("gate_decisions", "What gates said.", "gate", "decision", "acted")
        self._handoffs = counter("handoffs", "Requests sent with a handoff.", "shadow")
        self._fallbacks = counter("fallbacks", "Originals sent in a rewrite's place.", "cause")
        self._tokens = counter("tokens", "Upstream tokens.", "side", "kind", "shadow")
        self._cost = counter("cost", "The upstream's bill, net of its cache.", "side", "shadow")
        self._dispatched = counter(
            "upstream_requests", "Requests, by where they went.", "upstream", "dispatch", "status"
        )
        self._failovers = counter("failovers", "Upstreams that gave way.", "upstream", "cause")
        self._failures = counter("failures", "Chat requests that ended badly.", "upstream", "cause")
        self._charged = counter("upstream_cost", "What budgets count.", "upstream")
        self._memory = counter(
            "memory_cost", "The part of the bill that is memory.", "kind", "shadow"
        )
        self._batches = counter("writer_batches", "Calls to notebook.writer.", "outcome")
        self._written = counter("writer_facts", "What became of the facts that it gave.", "outcome")
        self._budget = gauge("budget_used", "The share of a budget that is spent.", "budget")
        self._deciding = Histogram(
            "senter_decide_seconds",
            "Time that a request waited for its decision.",
            buckets=DECIDE_BUCKETS_S,
            registry=registry,
        )
        self._duration = Histogram(
            "senter_request_seconds",
            "Time to a reply's last byte.",
            ["route"],
            buckets=REQUEST_BUCKETS_S,
            registry=registry,
        )
        self._ready = gauge("ready", "1 once the models have loaded.")
        self._backlog = gauge("backlog", "Moments not yet stored and indexed.")
        self._dropped = gauge("dropped_writes", "What never reached the notebook.", "kind")
        self._task_failures = gauge("task_failures", "Failures of background tasks.", "task")
        self._mode = gauge("mode", "1 for the running mode.", "mode")
        self._problem = gauge("problem", "1 for each part that has a problem.", "part")

    def count(self, record: Json, spend: Spend | None = None) -> None:
        self._requests.labels(*_decision(record), record["status"]).inc()
        self._duration.labels(record["route"]).observe(record["ms"] / 1000)
        shadow = _flag("shadow" in record)
        if "shadow" in record:
            self._shadow.labels(*_decision(record["shadow"])).inc()
        if record.get("decide_ms"):
            self._deciding.observe(record["decide_ms"] / 1000)
        if record.get("handoff_bytes"):
            self._handoffs.labels(shadow).inc()
        if "fallback" in record:
            self._fallbacks.labels(record["fallback"]).inc()
        for name, gate in (record.get("gates") or {}).items():
            self._gates.labels(name, gate.get("decision"), _flag(gate.get("acted"))).inc()
        if "upstream" in record or "dispatch" in record:
            went = (record.get("upstream", ""), record.get("dispatch", ""))
            self._dispatched.labels(*went, record["status"]).inc()
        for upstream, cause in record.get("failed", {}).items():
            self._failovers.labels(upstream, cause).inc()
        if cause := record.get("failure"):
            self._failures.labels(record.get("upstream", ""), cause).inc()
        self._count_cost(record, spend, "handoff", shadow)

    def count_batch(self, record: Json, spend: Spend) -> None:
        self._batches.labels(record["outcome"]).inc()
        for outcome, count in record["facts"].items():
            self._written.labels(outcome).inc(count)
        self._count_cost(record, spend, "writer", _flag(False))

    def _count_cost(self, record: Json, spend: Spend | None, memory: str, shadow: str) -> None:
        for upstream, amount in record.get("charged", {}).items():
            self._charged.labels(upstream).inc(amount)
        if spend:
            self._memory.labels(memory, shadow).inc(max(0, spend.memory_cost))
            cost = costs([spend])
            for side, used in (("no_proxy", spend.original), ("proxy", spend.proxied)):
                self._cost.labels(side, shadow).inc(max(0, cost[side]))
                kinds = {"input": used.prompt, "cached_input": used.cached, "output": used.output}
                for kind, tokens in kinds.items():  # an upstream may report any number
                    self._tokens.labels(side, kind, shadow).inc(max(0, tokens))

    def response(self, request: web.Request, health: Json) -> web.Response:
        self._ready.set(health["ready"])
        self._backlog.set(health["backlog"])
        for kind, count in health["dropped"].items():
            self._dropped.labels(kind).set(count)
        for task, count in health["task_failures"].items():
            self._task_failures.labels(task).set(count)
        for mode in Mode:
            self._mode.labels(mode.value).set(mode == health["mode"])
        self._budget.clear()
        for name, share in health.get("budgets", {}).items():
            self._budget.labels(name).set(share)
        self._problem.clear()
        for part in health["problems"]:
            self._problem.labels(part).set(1)
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        return web.Response(body=encode(self._registry), headers={"Content-Type": content_type})


def _decision(record: Json) -> tuple[str, str, str]:
    return record["route"], record["intent"], record["reason"]


def _flag(value: object) -> str:
    return "true" if value else "false"
