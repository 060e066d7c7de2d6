import json
import time

import pytest

from senter_proxy.replay.report import of_log
from tests.support.billing import long_history
from tests.support.proxy import assistant, user
from tests.support.upstream import completion, refusal, tool_call

REWRITE = "Rewrite this more politely: send me the report."
TOOLS = [
    {"type": "function", "function": {"name": name}}
    for name in ("web_search", "terminal", "web_extract", "web_search_history")
]


async def gate(proxy, name, body):
    raw = body if isinstance(body, bytes) else json.dumps(body).encode()
    async with proxy.http.post(f"{proxy.url}/v1/workflows/{name}", data=raw) as reply:
        return reply.status, await reply.json()


@pytest.mark.parametrize(
    ("task", "fields", "decision", "reason"),
    [
        (REWRITE, {"external_lookup_required": True}, "search", "explicit_public_lookup_required"),
        (
            "Latest news",
            {"source_scope": "local_private"},
            "no_search",
            "source_scope_local_private",
        ),
        ("x", {"provided_context_sufficient": True}, "no_search", "provided_context_sufficient"),
        ("Check the official docs for asyncio", {}, "search", "explicit_public_web_instruction"),
        (
            "x",
            {"source_scope": "public", "freshness": "recent"},
            "search",
            "public_freshness_recent",
        ),
        ("What's the weather in Oslo?", {}, "search", "live_public_fact"),
        ("Who is the prime minister of Japan?", {}, "search", "volatile_public_fact"),
        ('Rephrase: "The weather is grim."', {}, "no_search", "bounded_transform_task"),
        ("Show the last lines of /var/log/syslog", {}, "no_search", "local_file_or_repo"),
        ("What is on my calendar on Friday?", {}, "no_search", "connected_app_data"),
    ],
)
async def test_the_search_gates_rules(proxy, task, fields, decision, reason):
    body = {"task": task, "context": None, "request_id": "r1", "unknown": 1} | fields
    status, said = await gate(proxy, "search-gate", body)
    assert (status, said.pop("latency_ms") >= 0) == (200, True)
    assert said == {
        "workflow": "search_gate",
        "decision": decision,
        "should_search": decision == "search",
        "probability_search": float(decision == "search"),
        "decision_source": "rule",
        "reason": reason,
        "confidence": 1.0,
        "backend": "senter-proxy",
        "route_reason": f"search_gate:{reason}",
        "token_count": 0,
        "request_id": "r1",
    }


@pytest.mark.parametrize(
    "task", ["Rewrite this with the latest figures: GDP grew.", "Is my package.json out of date?"]
)
async def test_a_guess_is_never_called_a_rule(proxy, task):
    for name in ("search-gate", "model-tier-gate"):
        _, said = await gate(proxy, name, {"task": task})
        assert (said["decision_source"], said["confidence"] < 1) == ("model", True)


@pytest.mark.parametrize(
    ("task", "fields", "tier", "reason"),
    [
        (REWRITE, {}, "fast", "bounded_transform"),
        ("Sort these: b, a", {"risk": "low"}, "fast", "bounded_structured_transform"),
        ("Shorten that", {"context": "assistant: A long text."}, "fast", "bounded_transform"),
        (REWRITE, {"risk": "critical"}, "strong", "risk_critical"),
        (REWRITE, {"irreversible": True}, "strong", "irreversible_action"),
        (REWRITE, {"requires_precision": True}, "strong", "precision_required"),
        (REWRITE, {"risk": "medium"}, None, "estimate"),
        ("Shorten that", {}, None, "estimate"),
    ],
)
async def test_the_tier_gates_rules(proxy, task, fields, tier, reason):
    _, said = await gate(proxy, "model-tier-gate", {"task": task} | fields)
    assert (said["tier"], said["reason"]) == (tier or said["tier"], reason)
    assert (said["difficulty_score"] >= 2) == (said["tier"] == "strong")


@pytest.mark.parametrize(
    ("fields", "delivery", "reason"),
    [
        ({"urgency": "critical", "blocking_failure": True}, "notify_now", "urgency_critical"),
        ({"blocking_failure": True, "routine_update": True}, "notify_now", "blocking_failure"),
        ({"deadline_minutes": 30}, "notify_now", "near_deadline"),
        ({"user_action_required": True, "urgency": "high"}, "notify_now", "urgent_user_action"),
        ({"routine_update": True, "deadline_minutes": 31}, "digest", "routine_update"),
    ],
)
async def test_the_notification_gates_rules(proxy, fields, delivery, reason):
    body = {"event": "The backup ran.", "context": {"model": "m"}} | fields
    _, said = await gate(proxy, "notification-gate", body)
    assert (said["delivery"], said["reason"]) == (delivery, reason)
    assert (said["priority_score"] >= 2.75) == said["notify_now"] == (delivery == "notify_now")


@pytest.mark.parametrize(
    ("name", "body", "field"),
    [
        ("search-gate", {}, "task"),
        ("search-gate", {"task": " "}, "task"),
        ("search-gate", {"task": "x", "freshness": "new"}, "freshness"),
        ("model-tier-gate", {"task": "x", "irreversible": "yes"}, "irreversible"),
        ("notification-gate", {"event": "x", "context": "text"}, "context"),
        ("notification-gate", b"[1]", "body"),
        ("search-gate", {"task": "x" * 2**20}, "body"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_malformed_request_is_told_its_field(proxy, name, body, field):
    status, said = await gate(proxy, name, body)
    assert (status, said["error"], said["field"]) == (400, "invalid_request", field)


async def test_other_workflows_are_never_relayed(proxy, upstream):
    assert (await gate(proxy, "completion-gate", {"task": "x"}))[0] == 404
    assert not upstream.received


@pytest.mark.parametrize(
    ("policy", "hides"),
    [
        ({}, False),
        ({"gates": {"search": {"hide_tools": True}}}, True),
        ({"mode": "canary", "canary": {"share": 1}}, True),
        ({"mode": "canary", "canary": {"share": 1}, "acknowledged": False}, False),
        ({"mode": "shadow", "gates": {"search": {"hide_tools": True}}}, False),
    ],
)
async def test_web_tools_are_hidden_only_where_the_policy_says(proxy, upstream, policy, hides):
    proxy.configure(**policy)
    loop = [
        assistant(None, tool_calls=[tool_call("c", "terminal")]),
        {"role": "tool", "content": ""},
    ]
    for messages in ([user(REWRITE)], [user(REWRITE), *loop]):
        await proxy.send(messages, tools=TOOLS)
        assert upstream.last.body["tools"] == (TOOLS[1::2] if hides else TOOLS)
    await proxy.send([user("Write a sonnet on tides")], tools=TOOLS)
    assert upstream.last.body["tools"] == TOOLS


async def test_a_bounded_task_gets_less_effort_on_its_first_call_only(proxy, upstream):
    await proxy.send([user(REWRITE)], reasoning_effort="high")
    assert upstream.last.body["reasoning_effort"] == "high"
    proxy.configure(
        gates={"model_tier": {"lower_effort": ["m"], "cheaper_model": {"big": "small"}}}
    )
    await proxy.send([user(REWRITE)], reasoning_effort="high")
    await proxy.send([user(REWRITE)], reasoning_effort="high", model="big")
    await proxy.send([user(REWRITE), {"role": "tool", "content": ""}], reasoning_effort="high")
    asked = [(each.body["model"], each.body["reasoning_effort"]) for each in upstream.received[1:]]
    assert asked == [("m", "low"), ("small", "high"), ("m", "high")]
    body = {"model": "m", "input": REWRITE, "reasoning": {"effort": "high", "summary": "auto"}}
    async with proxy.post(body, "/senter/explain") as reply:
        explained = await reply.json()
    assert explained["upstream_request"]["reasoning"] == {"effort": "low", "summary": "auto"}
    assert explained["gates"]["model_tier"]["acted"]


async def test_a_refused_change_falls_back_and_verdicts_reach_log_and_report(proxy, upstream, logs):
    proxy.configure(gates={"model_tier": {"cheaper_model": {"m": "small"}}})
    upstream.answers(
        lambda sent: (
            completion(sent, "Kindly.") if sent.body["model"] == "m" else refusal("no", 404)
        )
    )
    assert (await proxy.chat().say(REWRITE)).text == "Kindly."
    record = next(each for each in logs if "gates" in each)
    assert record["gates"]["notification"]["reply_chars"] == len("Kindly.")
    assert "Kindly" not in str(record)
    fast = next(row for row in of_log(proxy.home, 0)["gates"] if row["decision"] == "fast")
    assert fast["by_rule"] >= fast["acted"] >= 1


async def test_a_cheaper_model_is_billed_at_its_own_price(proxy):
    usual, cheaper = ({"input": n, "cached_input": n, "output": n} for n in (10, 1))
    gates = {"model_tier": {"cheaper_model": {"big": "small"}}}
    proxy.configure(gates=gates, prices={"big": usual, "small": cheaper})
    await proxy.server.chat.finish_shadowing()
    since = time.time() + 0.001  # the log rounds its times
    await proxy.send([user(REWRITE)], model="big")
    await proxy.server.chat.finish_shadowing()
    assert of_log(proxy.home, since)["cost"]["with_cache"]["ratio"] == 0.1


async def test_a_cheaper_model_has_its_own_window_and_no_history_is_cut_for_it(proxy, upstream):
    proxy.configure(gates={"model_tier": {"cheaper_model": {"roomy": "cramped"}}})
    overflow = "This model's maximum context length is 600 tokens."
    upstream.answers(
        lambda r: refusal(overflow) if r.body["model"] == "cramped" else completion(r, "Kindly.")
    )
    messages = [*long_history(12), user(REWRITE)]
    for _ in range(2):
        assert (await proxy.send(messages, model="roomy")).status == 200
    assert [each.body["model"] for each in upstream.received] == ["cramped", "roomy", "roomy"]
    assert all(each.body["messages"] == messages for each in upstream.received)


async def test_canarys_share_is_by_conversation_and_stable(proxy):
    proxy.configure(mode="canary", canary={"share": 0.5})
    proxy.key, shares = "a-fixed-key", set()
    for number in range(12):
        opening = [user(f"Tell me about topic {number}")]
        turns = (opening, [*opening, assistant("It is large."), user("thanks")])
        outside = {(await proxy.explain(each))["reason"] == "outside-canary" for each in turns}
        assert len(outside) == 1
        shares |= outside
    assert shares == {True, False}
