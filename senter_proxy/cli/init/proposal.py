"""The text of a policy for what was found. It names keys' variables, and never their values."""

from collections import Counter
from collections.abc import Sequence

import yaml

from senter_proxy.cli.init.finding import Found
from senter_proxy.cli.run.apis import ANTHROPIC, OPENAI, is_same_server
from senter_proxy.policy.documents import parse_document
from senter_proxy.policy.loading import over_defaults
from senter_proxy.turn import Json

_OPENING = "# Laid over the defaults, which docs/reference.md lists. Saved edits apply at once.\n"
_NOTHING_FOUND = """
# With no upstream, `senter-proxy run` keeps each program's own provider. `serve` needs one:
# upstream:
#   url: http://127.0.0.1:11434/v1
"""
_COMMENTS = {
    "upstream": "Where requests go. With no api_key_env, it is sent each client's own key.",
    "upstreams": "Ask for one as MODEL@NAME. A fallback answers with its `model` after an error\n"
    "# or a limit, a subscription's too. If it has an api_key_env, that key is billed.",
    "budgets": "In dollars at list prices. What a subscription covers is counted too.",
}


def proposal(servers: Sequence[Found], providers: Sequence[Found], budget: float) -> str:
    if not (servers or providers):
        return _OPENING + _NOTHING_FOUND
    text = _OPENING + "".join(
        f"\n# {_COMMENTS[key]}\n{yaml.safe_dump({key: value}, sort_keys=False, width=200)}"
        for key, value in _sections(servers, providers, budget).items()
        if value
    )
    over_defaults(parse_document("the proposal", text))
    return text


def _sections(servers: Sequence[Found], providers: Sequence[Found], budget: float) -> Json:
    main = next(iter(providers), None) or max(servers, key=lambda each: bool(each.model))
    spares = [each for each in servers if each.model and not is_same_server(each.url, main.url)]
    local = _named(spares)
    hosted = _named([each for each in providers if each.key_variable and each is not main])
    upstream: Json = {"url": main.url} if main.api is OPENAI else _reaching(main)
    if any(is_same_server(each.url, main.url) for each in servers):
        upstream |= _free()
    anthropic = next((each.url for each in providers if each.api is ANTHROPIC), None)
    if anthropic or "prices" not in upstream:  # or Anthropic's clients would show main their keys
        upstream["messages"] = {"url": anthropic or ANTHROPIC.provider}
    upstreams = {name: _reaching(each) for name, each in hosted.items()}
    if local:
        upstream["fallback"] = list(local)
    elif spare := _hosted_fallback(main, hosted):
        upstream["fallback"] = [spare]
        upstreams[spare]["model"] = hosted[spare].model
    for name, each in local.items():
        upstreams[name] = {"url": each.url, "model": each.model, "format": "chat"} | _free()
    limit = int(budget) if float(budget).is_integer() else budget
    monthly = {"name": "monthly", "limit": limit, "per": "month"}
    budgets = [monthly | {"then": next(iter(local), "refuse")}] if budget else []
    return {"upstream": upstream, "upstreams": upstreams, "budgets": budgets}


def _hosted_fallback(main: Found, hosted: dict[str, Found]) -> str | None:
    """None behind a gateway or a server of one's own, which may be there to keep chats inside."""
    is_a_provider = main.api is None or is_same_server(main.url, main.api.provider)
    return next((name for name, each in hosted.items() if each.model and is_a_provider), None)


def _reaching(found: Found) -> Json:
    if not found.key_variable:
        return {"url": found.url}
    if found.api is ANTHROPIC:
        url, wire = f"{found.url.removesuffix('/v1')}/v1", "messages"
    else:
        url, wire = found.url, "chat"
    return {"url": url, "format": wire, "api_key_env": found.key_variable}


def _free() -> Json:
    return {"prices": {"input": 0, "output": 0}}


def _named(found: Sequence[Found]) -> dict[str, Found]:
    seen, named = Counter[str](), {}
    for each in found:
        seen[each.name] += 1
        named[each.name if seen[each.name] == 1 else f"{each.name}-{seen[each.name]}"] = each
    return named
