"""A report's result, in a few sentences."""

from senter_proxy.replay.logged_bill import in_words
from senter_proxy.turn import Json


def summary_of(report: Json) -> list[str]:
    other = report.get("comparison")
    lines = [_against(report, other)] if other else []
    if not report.get("is_supposed"):
        opening = "With the current policy, " if other else ""
        lines.append(opening + _outcome(report, "were", "The proxy"))
    if shadow := report.get("shadow"):
        lines.append(f"In shadow, {_outcome(shadow, 'would have been', 'It would have')}")
    return lines


def remarks_on(report: Json) -> list[str]:
    lines = in_words(report["logged"]) if "logged" in report else []
    if (saved := report.get("pointers_would_save", 0)) > 0:
        share = saved / report["cost"]["with_cache"]["no_proxy"]
        lines.append(
            f"`handoff.repeats: pointer` would save about {dollars(saved)} more, or {share:.1%} "
            "of the bill with no proxy."
        )
    return lines


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def saving(cost: Json) -> str:
    saved = cost["no_proxy"] - cost["proxy"]
    share = f" ({abs(saved) / cost['no_proxy']:.1%})" if cost["no_proxy"] else ""
    return f"saved {dollars(saved)}{share}" if saved >= 0 else f"cost {dollars(-saved)} more{share}"


def _outcome(figures: Json, verb: str, subject: str) -> str:
    cost, requests = figures["cost"]["with_cache"], sum(figures["routes"].values())
    return (
        f"{figures['upstream_calls_avoided']:,} of {counted(requests, 'request')} {verb} answered "
        f"locally, and {figures['handoffs']:,} handed off. {subject} {saving(cost)}: "
        f"{dollars(cost['proxy'])}, against {dollars(cost['no_proxy'])} with no proxy."
    )


def _against(report: Json, other: Json) -> str:
    now, then = (each["cost"]["with_cache"]["proxy"] for each in (report, other))
    change = f", {abs(then / now - 1):.1%} {'more' if then > now else 'less'}" if now else ""
    return (
        f"The bill is {dollars(now)} with the current policy, and {dollars(then)} with "
        f"{other['policy']}{change * (then != now)}. That changes "
        f"{counted(len(other['changes']), 'turn')}."
    )
