"""Checking that the names by which settings refer to upstreams and keys lead somewhere."""

import difflib
import os
import re
from collections.abc import Iterator

from senter_proxy.policy.documents import KeyPath
from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.rules import REFUSE
from senter_proxy.policy.wiring.upstream import MAIN, SENTER

Fault = tuple[KeyPath, str]


def wiring_faults(policy: Policy) -> Iterator[Fault]:
    for name in policy.upstreams:
        if name in (MAIN, SENTER, REFUSE):
            yield ("upstreams", name), "this name has a meaning of its own; choose another"
        if not re.fullmatch(r"[\w.-]+", name):
            yield ("upstreams", name), "a name holds only letters, digits, dots, - and _"
    for path, name in _references(policy):
        if name not in policy.upstream_names:
            yield path, _unknown(name, policy)
    yield from _circles(policy, (MAIN,), done := set[str]())
    for name in policy.upstreams:
        yield from _circles(policy, (name,), done)
    for key, entries in (("dispatch", policy.dispatch), ("budgets", policy.budgets)):
        names = [each.name for each in entries]
        for at, name in enumerate(names):
            if name in names[:at]:
                yield (key, at, "name"), f"`{name}` is already the name of an earlier entry"
    for at, budget in enumerate(policy.budgets):
        if budget.then in budget.upstreams:
            yield ("budgets", at, "then"), f"`{budget.then}` is itself under this budget"


def unset_keys(policy: Policy) -> Iterator[Fault]:
    variables: dict[KeyPath, str | None] = {}
    variables["senter", "endpoint"] = policy.senter.endpoint.api_key_env
    for name, upstream in ({MAIN: policy.upstream} | policy.upstreams).items():
        variables[_path_of(name)] = upstream.api_key_env
        variables[*_path_of(name), "messages"] = upstream.messages.api_key_env
    for path, variable in variables.items():
        if variable and not os.environ.get(variable):
            yield (*path, "api_key_env"), f"{variable} is not set"


def _references(policy: Policy) -> Iterator[tuple[KeyPath, str]]:
    for name in (MAIN, *policy.upstreams):
        for at, fallback in enumerate(policy.fallbacks_of(name)):
            yield (*_path_of(name), "fallback", at), fallback
    for at, rule in enumerate(policy.dispatch):
        yield ("dispatch", at, "to"), rule.to
    for at, escalation in enumerate(policy.escalation.rules):
        if escalation.to:
            yield ("escalation", "rules", at, "to"), escalation.to
    if policy.notebook.writer:
        yield ("notebook", "writer"), policy.notebook.writer
    for at, budget in enumerate(policy.budgets):
        if budget.then != REFUSE:
            yield ("budgets", at, "then"), budget.then
        for place, name in enumerate(budget.upstreams):
            yield ("budgets", at, "upstreams", place), name


def _circles(policy: Policy, way: tuple[str, ...], done: set[str]) -> Iterator[Fault]:
    for at, name in enumerate(policy.fallbacks_of(way[-1])):
        if name in way:
            circle = " -> ".join((*way[way.index(name) :], name))
            yield (*_path_of(way[-1]), "fallback", at), f"the fallbacks form a circle: {circle}"
        elif name not in done:
            yield from _circles(policy, (*way, name), done)
    done.add(way[-1])


def _path_of(name: str) -> KeyPath:
    return ("upstream",) if name == MAIN else ("upstreams", name)


def _unknown(name: str, policy: Policy) -> str:
    if name == SENTER:
        return "`senter` is the local LLM, and senter.llm is not set"
    known = policy.upstream_names
    if close := difflib.get_close_matches(name.lower(), (*known, REFUSE), n=1):
        return f"no upstream is named `{name}`; did you mean `{close[0]}`?"
    return f"no upstream is named `{name}`; the upstreams are {', '.join(known)}"
