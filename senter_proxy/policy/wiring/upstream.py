"""The keys of one upstream, and its prices."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, NonNegativeFloat, PositiveFloat, PositiveInt

from senter_proxy.policy.section import (
    AnyCase,
    BaseUrl,
    Name,
    OneOrMore,
    Section,
    Variable,
    upstream_url,
)

MAIN, SENTER = "main", "senter"


class Price(Section):
    input: NonNegativeFloat
    cached_input: NonNegativeFloat
    output: NonNegativeFloat
    cache_write: NonNegativeFloat | None = None

    def of_prompt(self, tokens: int, cached: int, written: int | None = None) -> float:
        """`written` to the cache is all that was not read from it, unless said."""
        written = tokens - cached if written is None else written
        premium = 0 if self.cache_write is None else self.cache_write - self.input
        fresh = (tokens - cached) * self.input + written * premium
        return (fresh + cached * self.cached_input) / 1e6

    def of_reply(self, tokens: int) -> float:
        return tokens * self.output / 1e6


def _by_model(given: Any) -> Any:
    """One price stands for all of the upstream's models, and needs no `cached_input`."""
    if not isinstance(given, dict):
        return given
    named = {"default": given} if given.keys() & Price.model_fields.keys() else given
    return {
        model: {"cached_input": each.get("input")} | each if isinstance(each, dict) else each
        for model, each in named.items()
    }


class MessagesUpstream(Section):
    url: BaseUrl | None
    model: Name | None
    api_key_env: Variable | None


NO_OTHER = MessagesUpstream(url=None, model=None, api_key_env=None)


class Upstream(Section):
    url: Annotated[str, AfterValidator(upstream_url)]
    kind: Annotated[Literal["auto", "plain", "anthropic", "hermes-agent"], AnyCase]
    format: Annotated[Literal["chat", "responses", "messages", "ollama"] | None, AnyCase]
    fallback: Annotated[tuple[Name, ...], OneOrMore]
    messages: MessagesUpstream
    model: Name | None
    api_key_env: Variable | None
    forward_key: bool
    memory: bool
    prices: Annotated[dict[str, Price], BeforeValidator(_by_model)]
    tools: Annotated[Literal["auto"] | bool, AnyCase]
    json_schema: bool
    context_tokens: PositiveInt | None
    cache_seconds: NonNegativeFloat | None
    connect_timeout_s: PositiveFloat
    idle_timeout_s: PositiveFloat
