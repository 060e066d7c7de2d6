"""The models that a client can ask for, and the upstream that each name leads to."""

import asyncio
import contextlib
from dataclasses import dataclass, field, replace

import structlog
from aiohttp import web

from senter_proxy.dispatch.model_names import Named, is_among, named_by
from senter_proxy.failure import HttpError
from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.rules import DispatchRule
from senter_proxy.policy.wiring.upstream import MAIN, SENTER
from senter_proxy.server.intake import SETTINGS
from senter_proxy.upstreams.catalogue import Catalogue, Model, asking_for_models, catalogue_in
from senter_proxy.upstreams.client import UpstreamClient
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.formats import OLLAMA

log = structlog.get_logger()

PATIENCE_S = 3.0  # for one upstream's list, where there is something to say without it
_NO_SUCH_ROUTE = (404, 405)


@dataclass(frozen=True)
class Offer:
    name: str
    model: Model
    target: Target


@dataclass(frozen=True)
class Answer:
    target: Target
    outcome: UpstreamReply | HttpError
    catalogue: Catalogue | None = None


def aliases_in(policy: Policy) -> tuple[str, ...]:
    return tuple(policy.senter.aliases) if policy.senter.llm and policy.running_mode.acts else ()


def leads_to(name: str, policy: Policy) -> Named:
    """Where no rule about the request itself moves it."""
    if name in aliases_in(policy):
        return Named(SENTER, name)
    if (named := named_by(name, policy)) and named.model != name:
        return named
    rules = (each for each in policy.dispatch if is_among(name, each.model) and _is_bare(each))
    return Named(next((each.to for each in rules), named.upstream if named else MAIN), name)


def _is_bare(rule: DispatchRule) -> bool:
    """The model's name is its only condition."""
    return rule.model_fields_set <= {"name", "to", "private", "model"}


@dataclass
class Offers:
    """For one request. Leaving it closes the replies."""

    request: web.Request
    wire: Format
    client: UpstreamClient
    _open: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)

    def __enter__(self) -> "Offers":
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    @property
    def policy(self) -> Policy:
        return self.request[SETTINGS].policy

    async def answers(self) -> list[Answer]:
        """Main's comes first."""
        patience_s = PATIENCE_S if self.policy.upstreams else None
        names = (MAIN, *self.policy.upstreams)
        return await asyncio.gather(*(self._ask(name, patience_s) for name in names))

    def among(self, answers: list[Answer]) -> list[Offer]:
        offers = [
            Offer(self._name_of(model.id, each.target.name), model, each.target)
            for each in answers
            if each.catalogue
            for model in each.catalogue.models
            if not (each.target.name == MAIN and model.id in aliases_in(self.policy))
        ]
        return offers + [self._local(alias) for alias in aliases_in(self.policy)]

    async def named(self, name: str) -> Offer:
        """Also one that is not listed: many upstreams take more names than they list."""
        upstream, model_id = leads_to(name, self.policy)
        if upstream == SENTER:
            return self._local(name)
        answer = await self._ask(upstream, PATIENCE_S)
        if model_id == name and answer.target.renames:
            model_id = answer.target.model
        listed = answer.catalogue.models if answer.catalogue else ()
        model = next((each for each in listed if each.id == model_id), Model(model_id))
        return Offer(name, model, answer.target)

    def target(self, upstream: str) -> Target:
        return Target.of(self.policy, self.wire, self.policy.running_mode.acts, upstream)

    def _name_of(self, model_id: str, upstream: str) -> str:
        is_enough = leads_to(model_id, self.policy) == (upstream, model_id)
        # An upstream's `model` replaces a bare name. Main's names stay as clients know them.
        is_replaced = upstream != MAIN and self.target(upstream).model not in ("", model_id)
        return model_id if is_enough and not is_replaced else f"{model_id}@{upstream}"

    def _local(self, alias: str) -> Offer:
        return Offer(alias, Model(alias), self.target(SENTER))

    async def _ask(self, upstream: str, patience_s: float | None) -> Answer:
        target = self.target(upstream)
        try:
            async with asyncio.timeout(patience_s):
                answer = await self._answer_of(target)
        except TimeoutError:
            message = f"The upstream at {target.url} gave no list of models in {patience_s:g} s."
            answer = Answer(target, HttpError(504, "upstream_timeout", message))
        except HttpError as error:
            answer = Answer(target, error)
        if answer.catalogue is None:
            log.warning("an upstream's models are not listed", cause=_cause(answer))
        return answer

    async def _answer_of(self, target: Target) -> Answer:
        asked = asking_for_models(Asked.of(self.request, None), target)
        reply = UpstreamReply(await self.client.send(asked, target), target.speaks)
        self._open.callback(reply.close)
        body = await reply.whole() or b""
        catalogue = catalogue_in(body, target) if reply.status == 200 else None
        # Some chat servers have no list. One with no /api/tags has no /api/chat either.
        if reply.status in _NO_SUCH_ROUTE and target.model and target.speaks is not OLLAMA:
            catalogue = Catalogue([])
        if catalogue and target.model and all(m.id != target.model for m in catalogue.models):
            catalogue = replace(catalogue, models=[Model(target.model), *catalogue.models])
        return Answer(target, reply, catalogue)


def _cause(answer: Answer) -> str:
    target, outcome = answer.target, answer.outcome
    if isinstance(outcome, HttpError):
        return outcome.message
    cause = f"{target.url} answered {outcome.status} with no list."
    if target.speaks is OLLAMA and not target.settings.format:
        cause += f" If it is not Ollama, set {target.setting}.format in policies.yaml."
    return cause
