"""What a report opens with."""

import json
import time

import pytest

from senter_proxy.policy.home import Home
from senter_proxy.replay.report import of_log
from senter_proxy.replay.views import print_report, write_page
from tests.support.command import invoke

PRICE = {"input": 1e6, "cached_input": 1e6, "output": 0}  # a dollar a token


def logged(home, *costs):
    """Each is a request's bill with no proxy and with it, and whether it was in shadow."""
    usual = {"time": time.time(), "route": "escalate", "intent": "other", "reason": "r", "ms": 1}
    records = [
        usual
        | {"spend": {"price": PRICE, "original": {"prompt": before}, "proxied": {"prompt": after}}}
        | ({"route": "pass", "shadow": {"route": "escalate"}} if in_shadow else {})
        for before, after, in_shadow in costs
    ]
    home.decision_log.write_text("".join(f"{json.dumps(each)}\n" for each in records))
    return of_log(home, 0)


async def test_savings_in_shadow_are_kept_from_real_ones(tmp_path):
    report = logged(Home(tmp_path), (10, 9, False), (100, 50, True))
    assert report["cost"]["with_cache"] == {"no_proxy": 10, "proxy": 9, "ratio": 0.9}
    assert (report["requests"], report["bills"]["proxy"]["total"]) == (2, 109)
    ran = await invoke("report", "--home", tmp_path, "--max-cost-ratio", 0.8)
    real, supposed, *_ = ran.out.splitlines()
    assert "saved $1.00 (10.0%)" in real and "would have saved $50.00 (50.0%)" in supposed
    assert ran.status == 1


def test_a_comparison_opens_with_both_bills(tmp_path, capsys):
    other, report = (logged(Home(tmp_path), (10, cost, False)) for cost in (10.0, 6))
    report["comparison"] = other | {"policy": "<dear>.yaml", "changes": []}
    print_report(report)
    write_page(report, tmp_path / "r.html")
    top = (tmp_path / "r.html").read_text().partition("<svg")[0]
    for opening in (capsys.readouterr().out.splitlines()[0], top):
        assert "$6.00 with the current policy, and $10.00 with" in opening
        assert "66.7% more" in opening
    assert ">$6.0000</td>" in top and ">$10.0000</td>" in top and "<dear>" not in top


@pytest.mark.parametrize(
    ("page", "cause"), [("gone/r.html", "no folder"), (".", "is a folder"), ("s.jsonl", "an input")]
)
async def test_the_page_is_checked_before_anything_is_read(tmp_path, page, cause):
    (sessions := tmp_path / "s.jsonl").write_text("not JSON")
    ran = await invoke("replay", sessions, "--html", tmp_path / page, "--home", tmp_path)
    assert (ran.status, cause in ran.err, "skipped" in ran.err) == (2, True, False)
