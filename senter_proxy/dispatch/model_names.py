"""The model names by which a client can choose an upstream without a rule."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.upstream import MAIN


class Named(NamedTuple):
    upstream: str
    model: str


def named_by(model: str, policy: Policy) -> Named | None:
    """`model@upstream`, or the `model` that one of `upstreams` is set to."""
    bare, _, name = model.rpartition("@")
    if bare and (name == MAIN or name in policy.upstreams):
        return Named(name, bare)
    owners = (name for name, each in policy.upstreams.items() if each.model == model)
    owner = None if model == policy.upstream.model else next(owners, None)
    return Named(owner, model) if owner else None


def is_among(name: str, patterns: tuple[str, ...]) -> bool:
    return any(name == each or fnmatchcase(name.lower(), each.lower()) for each in patterns)


def listed_as(model: str, upstream: str, policy: Policy) -> str:
    """The shortest name that leads to this model of this upstream."""
    rules = (each for each in policy.dispatch if each.is_by_model and is_among(model, each.model))
    rule, named = next(rules, None), named_by(model, policy)
    reached = rule.to if rule else named.upstream if named else MAIN
    return model if upstream in (reached, MAIN) else f"{model}@{upstream}"
