"""Whether there is a writer, and at which address, with which model and key it is asked."""

from dataclasses import replace

from senter_proxy.notebook.content.for_writer import Caller
from senter_proxy.pipeline.plan import Plan
from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.upstream import MAIN
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.credentials import credential_in
from senter_proxy.wire.formats import CHAT, FORMATS

LONGEST_MODEL = 200


def writer_of(policy: Policy) -> str | None:
    is_on = policy.notebook.learn and policy.running_mode.acts and not is_barred(policy)
    return policy.notebook.writer if is_on else None


def is_barred(policy: Policy) -> bool:
    """Its upstream is to be told nothing from the notebook."""
    upstream = ({MAIN: policy.upstream} | policy.upstreams).get(policy.notebook.writer or "")
    return upstream is not None and not upstream.memory


def caller_for_writer(plan: Plan) -> Caller | None:
    """None where the writer is not to read this request's messages."""
    policy, turn = plan.settings.policy, plan.turn
    if not (turn and writer_of(policy)) or plan.course.is_private:
        return None
    model = "".join(filter(str.isprintable, (plan.course.model or turn.model)[:LONGEST_MODEL]))
    has_key = bool(credential_in(turn.inbound.headers))
    return Caller(turn.owner_key, turn.inbound.format, model, has_key)


def target_for(name: str, policy: Policy, caller: Caller) -> Target:
    """Where that caller's own request would go, as its key belongs there. We write it as chat."""
    theirs = Target.of(policy, FORMATS[caller.format], renames=True, name=name)
    settings = theirs.settings.model_copy(update={"format": theirs.speaks.name})
    return replace(theirs, settings=settings, format=CHAT, model=theirs.model or caller.model)
