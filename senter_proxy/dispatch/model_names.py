"""The model names by which a client can choose an upstream without a rule."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.upstream import MAIN
from senter_proxy.upstreams.listings import may_be_a_provider


class Named(NamedTuple):
    upstream: str
    model: str


def named_by(model: str, policy: Policy) -> Named | None:
    """`model@upstream`, or the `model` that one of `upstreams` is set to."""
    bare, _, name = model.rpartition("@")
    if bare and (name == MAIN or name in policy.upstreams):
        return Named(name, bare)
    owners = (name for name, each in policy.upstreams.items() if each.model == model)
    owner = next((name for name in owners if not _may_be_mains_twin(name, policy)), None)
    return Named(owner, model) if owner and model != policy.upstream.model else None


def _may_be_mains_twin(name: str, policy: Policy) -> bool:
    """A stand-in often serves main's own model, and must not take all of its requests."""
    stand_ins = [*policy.upstream.fallback, *(each.then for each in policy.budgets)]
    for each in stand_ins:
        stand_ins += [further for further in policy.fallbacks_of(each) if further not in stand_ins]
    is_hosted, is_main_hosted = map(
        may_be_a_provider, (policy.upstreams[name].url, policy.upstream.url)
    )
    return name in stand_ins and (is_hosted or not is_main_hosted)


def spellings_of(model: str) -> list[str]:
    """As it is, without an `@upstream`, and without Ollama's `:latest`."""
    bare = model.rpartition("@")[0] or model
    return [model, bare, bare.removesuffix(":latest")]


def is_among(name: str, patterns: tuple[str, ...]) -> bool:
    return any(name == each or fnmatchcase(name.lower(), each.lower()) for each in patterns)
