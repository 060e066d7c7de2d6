"""A report as tables of text, which the terminal and the HTML page both show."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from senter_proxy.handoff.cost.misses import Cause
from senter_proxy.handoff.cost.parts import OTHER, PARTS
from senter_proxy.pipeline.itemising import NO_PROXY, PAID, PROXY
from senter_proxy.replay.breakdown import adding_up
from senter_proxy.replay.figures import BILLINGS
from senter_proxy.turn import Json

AGAINST = ("no proxy", "proxy", "change")
BILLS = {PAID: "paid", NO_PROXY: "no proxy", PROXY: "proxy"}
DEAREST = 10  # misses; --json lists them all
CAUSES: dict[str, str] = {
    Cause.PAUSE: "a pause",
    Cause.INSTRUCTIONS: "a changed system prompt",
    Cause.TOOLS: "a changed tool list",
    Cause.MARK: "a missing cache mark",
    Cause.MODEL: "a change of model",
    Cause.HISTORY: "an edited or compacted history",
    Cause.UPSTREAM: "a move to another upstream",
    Cause.PROXY: "the proxy's own edit",
}


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    numeric: bool = True  # all columns but those of words
    words: int = 1  # columns, at the left
    note: str = ""


def change(compared: Json) -> str:
    return "no change" if compared["ratio"] in (None, 1) else f"{compared['ratio'] - 1:+.1%}"


def tables_of(report: Json) -> list[Table]:
    """The figures first, and then the long lists of turns."""
    sessions = [
        (s["session"], str(s["requests"]), *_money(s["cost"])) for s in report.get("sessions", ())
    ]
    other, shadow = report.get("comparison"), report.get("shadow")
    tables = [] if report.get("is_supposed") else _figure_tables(report)
    if shadow:
        tables += [replace(t, title=f"{t.title}, in shadow") for t in _figure_tables(shadow)]
    if other:
        tables.append(_upstream_table(f"Upstreams with {other['policy']}", other["upstreams"]))
    tables += [
        _part_table(report["bills"]),
        _cause_table(report["bills"]),
        _miss_table(report["bills"][PAID]["misses"]),
        Table("Sessions", ("session", "requests", *AGAINST), sessions),
        _turn_table("Changed turns", other["changes"] if other else [], "before", "after"),
        _turn_table("Local answers", report.get("local_answers", []), "answer", "recorded"),
        _turn_table("Live answers", report.get("live", []), "original", "rewritten"),
    ]
    return [table for table in tables if table.rows]


def both_bills(report: Json) -> list[Table]:
    """Empty unless a second policy was tried."""
    if not (other := report.get("comparison")):
        return []
    rows = []
    for name, label in BILLINGS.items():
        ours, then = report["cost"][name], other["cost"][name]["proxy"]
        ratio = round(then / ours["proxy"], 4) if ours["proxy"] else None
        bills = map(_amount, (ours["no_proxy"], ours["proxy"], then))
        rows.append((label, *bills, change({"ratio": ratio})))
    return [Table("Both bills", ("", "no proxy", "current policy", "other policy", "change"), rows)]


def _figure_tables(figures: Json) -> list[Table]:
    bill = [(label, *_money(figures["cost"][name])) for name, label in BILLINGS.items()]
    if (memory := figures["memory"])["tokens"]:
        label = f"of which memory from other conversations ({memory['tokens']:,} tokens)"
        bill.append((label, "", _amount(memory["cost"]), ""))
    tokens = [
        (name.replace("_", " "), f"{each['no_proxy']:,.0f}", f"{each['proxy']:,.0f}", change(each))
        for name, each in figures["tokens"].items()
    ]
    routes = [
        (route, f"{count:,}", *(f"{ms:.1f}" for ms in figures["latency_ms"][route].values()))
        for route, count in figures["routes"].items()
    ]
    counted = ("requests", "by_rule", "acted")
    gates = [
        (f"{each['gate']}: {each['decision']}", *(f"{each[name]:,}" for name in counted))
        for each in figures["gates"]
    ]
    return [
        Table("Cost, output included", ("", *AGAINST), bill),
        Table("Tokens", ("", *AGAINST), tokens),
        Table("Routes", ("route", "requests", "median ms", "p95 ms"), routes),
        _upstream_table("Upstreams", figures["upstreams"]),
        Table("Gates", ("gate", "requests", "by rule", "acted on"), gates),
    ]


def _part_table(bills: Json) -> Table:
    totals = [bills[name]["total"] for name in BILLS]
    amounts = [adding_up(bills[name]["parts"], bills[name]["total"], digits=4) for name in BILLS]
    rows = [
        (part, *(_amount(each[part]) for each in amounts))
        for part in PARTS
        if part != OTHER or any(each[part] for each in amounts)
    ]
    rows.append(("total", *map(_amount, totals)))
    note = (
        f"Paid is by the provider's usage for {bills[PAID]['reported']:,} of "
        f"{bills[PAID]['requests']:,} requests. The other two are estimates, to be compared with "
        "each other."
    )
    return Table("Where the money went", ("part", *BILLS.values()), rows * any(totals), note=note)


def _cause_table(bills: Json) -> Table:
    found = {(name, each["cause"]): each for name in BILLS for each in bills[name]["causes"]}

    def figure(bill: str, cause: str, name: str) -> float:
        return found[bill, cause][name] if (bill, cause) in found else 0

    rows = [
        (
            CAUSES.get(cause, cause),
            *(f"{figure(PAID, cause, name):,}" for name in ("misses", "tokens")),
            *(_amount(figure(bill, cause, "cost")) for bill in BILLS),
        )
        for cause in dict.fromkeys(cause for _, cause in found)
    ]
    columns = ("cause", "misses", "tokens", *BILLS.values())
    return Table("Cache misses, and their cost over a hit", columns, rows)


def _miss_table(misses: list[Json]) -> Table:
    rows = [
        (
            _dated(miss["time"]),
            miss["request"],
            CAUSES.get(miss["cause"]) or miss["cause"],
            f"{miss['tokens']:,}",
            _amount(miss["cost"]),
        )
        for miss in misses[:DEAREST]
    ]
    columns = ("time", "request", "cause", "tokens", "paid")
    return Table("The dearest misses", columns, rows, words=3)


def _dated(moment: float) -> str:
    with contextlib.suppress(OverflowError, OSError, ValueError):  # a file may give any time
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
    return ""


def _upstream_table(title: str, ways: list[Json]) -> Table:
    rows = [
        (
            way["upstream"] + f", by {way['dispatch']}" * bool(way["dispatch"]),
            f"{way['requests']:,}",
            *_money(way["cost"]),
        )
        for way in ways
    ]
    is_all_main = not any(way["dispatch"] for way in ways)
    return Table(title, ("upstream", "requests", *AGAINST), [] if is_all_main else rows)


def _turn_table(title: str, turns: list[Json], *sides: str) -> Table:
    rows = [
        (f"{t['session']} #{t['turn']}", t["said"], *(t[side] or "" for side in sides))
        for t in turns
    ]
    return Table(title, ("turn", "said", *sides), rows, numeric=False)


def _money(compared: Json) -> tuple[str, str, str]:
    return _amount(compared["no_proxy"]), _amount(compared["proxy"]), change(compared)


def _amount(dollars: float) -> str:
    return f"${dollars:.4f}"
