"""The keys of a dispatch rule and of a budget."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from senter_proxy.policy.patterns import Pattern
from senter_proxy.policy.section import AnyCase, Name, OneOrMore, Section
from senter_proxy.policy.wiring.upstream import SENTER

REFUSE = "refuse"
MOST_EXAMPLES = 100

Names = Annotated[tuple[Name, ...], OneOrMore]
Example = Annotated[str, Field(min_length=1, max_length=600)]
Kind = Annotated[Literal["image", "audio", "file"], AnyCase]


class DispatchRule(Section):
    """It applies where all of its conditions hold."""

    name: Name
    to: Name
    private: bool = False
    model: Names = ()
    owner: Names = ()
    match: Pattern | None = None
    examples: Annotated[tuple[Example, ...], OneOrMore, Field(max_length=MOST_EXAMPLES)] = ()
    similarity: Annotated[float, Field(gt=0, le=1)] | None = None
    tier: Annotated[Literal["fast", "strong"] | None, AnyCase] = None
    housekeeping: bool | None = None
    attachments: bool | Annotated[tuple[Kind, ...], OneOrMore] | None = None
    min_tokens: PositiveInt | None = None
    max_tokens: PositiveInt | None = None

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        conditions = type(self).model_fields.keys() - {"name", "to", "private", "similarity"}
        if all(getattr(self, key) in (None, ()) for key in conditions):
            raise ValueError("a rule needs a condition, such as `match`; for all, say `model: '*'`")
        if self.max_tokens and (self.min_tokens or 0) > self.max_tokens:
            raise ValueError("`min_tokens` is above `max_tokens`, so nothing can meet it")
        if self.similarity and not self.examples:
            raise ValueError("`similarity` needs `examples`")
        return self

    @property
    def is_about_a_subject(self) -> bool:
        return bool(self.match or self.examples)

    @property
    def is_by_model(self) -> bool:
        """It judges nothing of what was said, and so holds in every mode."""
        is_judged = self.is_about_a_subject or self.tier or self.housekeeping is not None
        return bool(self.model) and not is_judged


class Budget(Section):
    name: Name
    limit: NonNegativeFloat
    per: Annotated[Literal["day", "month"], AnyCase] = "month"
    each: Annotated[Literal["owner", "all"], AnyCase] = "all"
    upstreams: Names = ()
    then: Name = REFUSE

    def covers(self, upstream: str) -> bool:
        return upstream in self.upstreams if self.upstreams else upstream not in (self.then, SENTER)
