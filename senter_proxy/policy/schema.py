"""The keys of policies.yaml. Their defaults and descriptions live in that file alone."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from senter_proxy.policy.access import Access, Logs
from senter_proxy.policy.modes import Mode
from senter_proxy.policy.notebook import Notebook as Notebook
from senter_proxy.policy.patterns import Pattern
from senter_proxy.policy.plugins import Locale, Media, Plugins
from senter_proxy.policy.section import (
    AnyCase,
    Name,
    Section,
    Variable,
    base_url,
)
from senter_proxy.policy.wiring.rules import REFUSE, Budget, DispatchRule
from senter_proxy.policy.wiring.upstream import MAIN, SENTER, Price, Upstream


def _llm_source(text: str) -> str:
    return base_url(text) if "://" in text else text


Share = Annotated[float, Field(ge=0, le=1)]


class Canary(Section):
    share: Share


class Gguf(Section):
    threads: PositiveInt | None
    context_tokens: Annotated[int, Field(ge=1024)]
    gpu_layers: Annotated[int, Field(ge=-1)]


class Endpoint(Section):
    model: Name
    api_key_env: Variable | None
    media: tuple[Literal["image", "audio"], ...]


class Senter(Section):
    timeout_ms: PositiveInt
    confidence: Annotated[float, Field(ge=0.5, le=1)]
    encoder: Annotated[str, Field(min_length=1)]
    tagger: Annotated[str, Field(min_length=1)]
    multilingual: Annotated[str, Field(min_length=1)] | None
    reader: Annotated[str, Field(min_length=1)] | None
    unload_after_s: PositiveFloat | None
    llm: Annotated[str, Field(min_length=1), AfterValidator(_llm_source)] | None
    aliases: tuple[Name, ...]
    private: bool
    direct: bool
    summaries: bool
    llm_timeout_s: PositiveFloat
    gguf: Gguf
    endpoint: Endpoint


class EscalationRule(Section):
    name: Name
    match: Pattern | None = None
    min_steps: PositiveInt | None = None
    reply: Annotated[Literal["prose", "decision"], AnyCase] = "prose"
    to: Name | None = None

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if self.match is None and self.min_steps is None:
            raise ValueError("a rule needs `match` or `min_steps`")
        return self


class Escalation(Section):
    rules: tuple[EscalationRule, ...]


class Handoff(Section):
    when: Annotated[Literal["auto", "always", "never"], AnyCase]
    max_tokens: PositiveInt
    cache_marks: bool
    old_results: Annotated[Literal["mask", "force", "keep"], AnyCase]
    repeats: Annotated[Literal["keep", "pointer"], AnyCase]


class SearchGate(Section):
    hide_tools: Annotated[Literal["auto"] | bool, AnyCase]


class TierGate(Section):
    lower_effort: tuple[Name, ...]
    cheaper_model: dict[Name, Name]


class Gates(Section):
    search: SearchGate
    model_tier: TierGate


class Tokens(Section):
    encoding: Name


class Limits(Section):
    max_body_mb: PositiveFloat
    max_messages: PositiveInt
    max_deciding: PositiveInt
    max_held_mb: PositiveFloat

    @property
    def max_body_bytes(self) -> int:
        return int(self.max_body_mb * 2**20)


class Policy(Section):
    mode: Annotated[Mode, AnyCase]
    acknowledged: bool
    canary: Canary
    upstream: Upstream
    upstreams: dict[Name, Upstream]
    dispatch: tuple[DispatchRule, ...]
    budgets: tuple[Budget, ...]
    senter: Senter
    notebook: Notebook
    escalation: Escalation
    handoff: Handoff
    gates: Gates
    locale: Locale
    plugins: Plugins
    media: Media
    prices: dict[str, Price]
    tokens: Tokens
    access: Access
    logs: Logs
    limits: Limits

    @property
    def running_mode(self) -> Mode:
        return Mode.SHADOW if self.mode.acts and not self.acknowledged else self.mode

    @property
    def upstream_names(self) -> tuple[str, ...]:
        return (MAIN, *self.upstreams, *([SENTER] if self.senter.llm else []))

    @property
    def has_a_choice(self) -> bool:
        """Whether a request can end up anywhere but at main."""
        named = [rule.to for rule in self.escalation.rules]
        named += [budget.then for budget in self.budgets if budget.then != REFUSE]
        is_private = self.senter.private and self.senter.llm
        return any((self.upstreams, self.dispatch, self.upstream.fallback, is_private, *named))

    @property
    def is_wired(self) -> bool:
        """Whether requests must be read in every mode."""
        return self.has_a_choice or bool(self.budgets)

    @property
    def private_rules(self) -> list[DispatchRule]:
        return [rule for rule in self.dispatch if rule.private]

    @property
    def fails_closed(self) -> bool:
        return bool(self.private_rules or self.budgets or self.senter.private)

    def is_free(self, name: str) -> bool:
        upstream = self.upstream if name == MAIN else self.upstreams.get(name)
        prices = upstream.prices if upstream else {}
        return "default" in prices and not any(p.input or p.output for p in prices.values())

    def fallbacks_of(self, name: str) -> tuple[str, ...]:
        upstream = self.upstream if name == MAIN else self.upstreams.get(name)
        return upstream.fallback if upstream else ()
