"""A report as data: from replayed steps, or from the decision log."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from senter_proxy.language.text import excerpt
from senter_proxy.pipeline.itemising import NO_PROXY, PROXY
from senter_proxy.policy.home import Home
from senter_proxy.replay.breakdown import Breakdowns, bills_of
from senter_proxy.replay.decision_log import NOT_A_RECORD, log_files, outcome_of, writing_of
from senter_proxy.replay.figures import NOWHERE, Outcome, Spend, Writing, costs, summarise
from senter_proxy.replay.replayer import Step
from senter_proxy.turn import Json
from senter_proxy.wire.coding import parse_object

CURVE_POINTS = 200
COARSE_S = 60  # by which a file's time may lag its last record's


def of_replay(steps: Sequence[Step], problems: list[str]) -> Json:
    by_session: dict[str, list[Outcome]] = defaultdict(list)
    turns, money = [], Breakdowns()
    for step in steps:
        earlier, spend = by_session[step.request.session], step.outcome.spend
        earlier.append(step.outcome)
        bills = bills_of(spend, as_it_came=True)
        money.count(bills, step.request.time, f"{step.request.session} #{len(earlier)}")
        turns.append(
            {
                "session": step.request.session,
                "turn": len(earlier),
                "said": excerpt(step.words, 200),
            }
            | step.outcome.model_dump(mode="json", exclude={"spend"})
            | {"cost": costs([spend] if spend else [])}
            | {"bills": {name: each.model_dump() for name, each in bills.items()}}
        )
    return _figures([step.outcome for step in steps]) | {
        "problems": problems,
        "bills": money.as_dict(),
        "pointers_would_save": round(sum(step.pointers_save for step in steps), 6),
        "sessions": [
            {"session": name, "requests": len(outcomes)}
            | {"cost": costs(each.spend for each in outcomes if each.spend)}
            for name, outcomes in by_session.items()
        ],
        "local_answers": [
            {key: turn[key] for key in ("session", "turn", "said", "intent")}
            | {"answer": step.answer, "recorded": step.recorded}
            for step, turn in zip(steps, turns, strict=True)
            if step.answer is not None
        ],
        "turns": turns,
    }


def compared(report: Json, other: Json, name: str) -> Json:
    """What another policy changes: in all, and turn by turn."""

    def way(turn: Json) -> str:
        handoff = f", handoff of {turn['handoff_bytes']:,} bytes" * bool(turn["handoff_bytes"])
        moved = f" to {turn['upstream'] or NOWHERE} by {turn['dispatch']}" * bool(turn["dispatch"])
        return f"{turn['route']} ({turn['reason']}{handoff}){moved}"

    changes = [
        {key: before[key] for key in ("session", "turn", "said")}
        | {"before": way(before), "after": way(after)}
        | {"cost_change": round(after["cost"]["proxy"] - before["cost"]["proxy"], 6)}
        for before, after in zip(report["turns"], other["turns"], strict=True)
        if way(before) != way(after)
    ]
    figures = {key: other[key] for key in ("routes", "upstream_calls_avoided", "upstreams", "cost")}
    return {"policy": name, **figures, "changes": changes}


def of_log(home: Home, since: float) -> Json:
    """What was decided in shadow stands apart, under `shadow`, since that saving was not made.

    The other figures are of what the proxy did, or the shadow's again (`is_supposed`) where it
    priced nothing else. Only `requests` and `bills` always cover both.
    """
    real, supposed = list[Outcome](), list[Outcome]()
    writings, problems, billed = [], [], []
    for file in (each for each in log_files(home) if each.stat().st_mtime > since - COARSE_S):
        for number, line in enumerate(file.read_bytes().splitlines(), 1):
            try:
                record = parse_object(line)
                if record["time"] < since:
                    continue
                spend: Spend | None
                if spend := writing_of(record):
                    writings.append(spend)
                else:
                    spend = (outcome := outcome_of(record)).spend
                    (supposed if "shadow" in record else real).append(outcome)
                billed.append((spend, "shadow" in record, record["time"], str(record.get("id"))))
            except NOT_A_RECORD:
                problems.append(f"{file}:{number}: not a decision record")
    is_supposed = bool(supposed) and not (writings or any(each.spend for each in real))
    money, shadow = Breakdowns(), _figures(supposed) if supposed else None
    for spend, in_shadow, time, request in billed:
        bills = bills_of(spend, as_it_came=in_shadow)
        if bills and in_shadow and not is_supposed:
            bills = {**bills, PROXY: bills[NO_PROXY]}
        money.count(bills, time, request)
    return (shadow if shadow and is_supposed else _figures(real, writings)) | {
        "requests": len(real) + len(supposed),
        "in_shadow": len(supposed),
        "shadow": shadow,
        "is_supposed": is_supposed,
        "bills": money.as_dict(),
        "problems": problems,
    }


def _figures(outcomes: Sequence[Outcome], writings: Sequence[Writing] = ()) -> Json:
    each = [costs([outcome.spend] if outcome.spend else []) for outcome in outcomes]
    step = max(1, len(each) // CURVE_POINTS)
    totals = {side: [0.0, *accumulate(c[side] for c in each)] for side in ("no_proxy", "proxy")}
    curve = {
        side: [round(x, 6) for x in [*so_far[:-1:step], so_far[-1]]]
        for side, so_far in totals.items()
    }
    return summarise(outcomes, writings) | {"cost_so_far": curve}


@dataclass(frozen=True)
class Thresholds:
    max_cost_ratio: float | None = None
    max_session_ratio: float | None = None
    min_local_share: float | None = None
    max_changes: int | None = None

    def broken_by(self, report: Json) -> list[str]:
        ratios = [session["cost"]["ratio"] or 0 for session in report.get("sessions", ())]
        requests = sum(report["routes"].values())
        measured = {
            "max_cost_ratio": report["cost"]["with_cache"]["ratio"] or 0,
            "max_session_ratio": max(ratios, default=0),
            "min_local_share": report["upstream_calls_avoided"] / max(1, requests),
            "max_changes": len(report.get("comparison", {}).get("changes", ())),
        }
        return [
            f"--{name.replace('_', '-')} is {limit:g}, and the result is {measured[name]:.4g}"
            for name, limit in vars(self).items()
            if limit is not None
            and (measured[name] < limit if name.startswith("min") else measured[name] > limit)
        ]
