"""What the proxy spent and saved while a program ran."""

from senter_proxy.pipeline.itemising import PAID
from senter_proxy.policy.home import Home
from senter_proxy.replay.report import of_log
from senter_proxy.replay.summary import counted, dollars, saving


def summary_since(home: Home, since: float) -> str:
    report = of_log(home, since)
    if not report["requests"]:
        return (
            "no chat request was logged. If the program made one, it has a base URL of its own, "
            "or the proxy's mode is off."
        )
    shadow, paid = report["shadow"], dollars(report["bills"][PAID]["total"])
    # A request does not show which program sent it, and one may have the address in its settings.
    parts = [
        f"{counted(report['requests'], 'request')} while it ran, from all the proxy's clients."
    ]
    parts.append(f"Spent {paid} at list prices.")
    if not report["is_supposed"]:
        local, cost = report["upstream_calls_avoided"], report["cost"]["with_cache"]
        parts.append(f"Answered {local:,} locally, and {saving(cost)}.")
    if shadow:
        parts.append(f"In shadow, it would have {saving(shadow['cost']['with_cache'])}.")
    return " ".join(parts)
