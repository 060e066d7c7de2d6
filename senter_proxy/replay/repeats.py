"""What `handoff.repeats: pointer` would save, estimated beside a replay that does without."""

from senter_proxy.handoff.results.calls import arrived, results_of
from senter_proxy.handoff.results.pointers import Shown, with_pointers
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.pipeline.plan import Plan
from senter_proxy.replay.figures import Spend
from senter_proxy.turn import Message, once_per_message


def saving_of(plan: Plan, spend: Spend, counter: TokenCounter) -> float:
    """In money, for one request. It counts our tokens."""
    handoff, layout = plan.settings.policy.handoff, plan.outgoing.layout
    if not plan.turn or not plan.upstream or handoff.repeats != "keep" or handoff.when == "never":
        return 0.0
    spoken, shown, old, new = plan.turn.spoken, list[Shown](), 0, 0
    cut, masked = (layout.cut, layout.masked) if layout else (0, ())
    unseen = arrived(spoken)
    for results in results_of(spoken, cut):
        if (at := results[0].at) in masked:
            continue
        if not (known := _known(spoken[at], cut, masked)):
            texts = [(each, with_pointers(each, shown)) for each in results]
            changed = ((each.text, text) for each, text in texts if text != each.text)
            saved = sum(counter.count(own) - counter.count(text) for own, text in changed)
            known.append((saved, [Shown(each, text) for each, text in texts]))
        saved, own = known[0]
        shown += own
        old, new = (old, new + saved) if at in unseen else (old + saved, new)
    sent, price = spend.proxied, spend.proxied_price or spend.price
    cached = old if sent.cached > sent.prompt / 2 else 0
    return price.of_prompt(old + new, cached, None if sent.written != 0 else 0)


@once_per_message
def _known(_: Message, *edits: object) -> list[tuple[int, list[Shown]]]:
    return []
