"""The models that the current policy asks for."""

import asyncio
import copy

from senter_proxy.failure import Unavailable
from senter_proxy.models.encoder import Encoder
from senter_proxy.models.judge import Judgement, Odds
from senter_proxy.models.local_llm.endpoint import EndpointLLM
from senter_proxy.models.local_llm.gguf import GgufLLM
from senter_proxy.models.local_llm.llm import LocalLLM
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.models.understanding.on_demand import WAKING_S, OnDemand, uncounted
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.models.vectors import Vector
from senter_proxy.models.verdicts import Verdicts
from senter_proxy.policy.schema import Policy, Senter
from senter_proxy.supervision import reported


class Models:
    def __init__(self) -> None:
        self.tokens = TokenCounter()
        self.verdicts = Verdicts()
        self.encoder: Encoder | None = None
        self._understanding: Understanding | None = None
        self.llm: LocalLLM | None = None
        self._loaded_for: dict[str, object] = {}
        self._has_policy = asyncio.Event()
        self._closing: set[asyncio.Task[None]] = set()

    def follow(self, policy: Policy) -> None:
        """Start what is newly needed, and replace what the policy has changed."""
        senter = policy.senter
        if self._changed("tokens", policy.tokens.encoding):
            self.tokens = TokenCounter(policy.tokens.encoding)
        judges = policy.running_mode.decides or any(rule.examples for rule in policy.private_rules)
        if judges and self._changed("encoder", senter.encoder):
            self._retire(self.encoder)
            self.encoder = Encoder(senter.encoder)
        sources = (senter.tagger, senter.multilingual, senter.reader, senter.unload_after_s)
        if policy.running_mode.decides and self._changed("understanding", sources):
            self._retire(self._understanding)
            self._understanding = Understanding(senter, self.embed)
        self.follow_llm(senter)
        self._has_policy.set()

    def follow_llm(self, senter: Senter) -> None:
        if self._changed("llm", (senter.llm, senter.gguf, senter.endpoint, senter.llm_timeout_s)):
            self._retire(self.llm)
            back_end = EndpointLLM if "://" in (senter.llm or "") else GgufLLM
            self.llm = back_end(senter) if senter.llm else None

    def without_llm(self) -> "Models":
        """For a private conversation, as the local LLM may be an endpoint anywhere."""
        others = copy.copy(self)
        others.llm = None
        return others

    async def embed(self, text: str, background: bool = False) -> Vector:
        return await self._encoder.embed(text, background)

    async def judge(self, text: str) -> Judgement:
        return await self._encoder.judge(text)

    async def judge_turn(self, text: str) -> Odds:
        return await self._encoder.judge_turn(text)

    async def encoder_loaded(self) -> None:
        """Wait a moment for it, just after a start."""

        async def loading() -> None:
            await self._has_policy.wait()
            if self.encoder:
                await self.encoder.settled()

        if not (self.encoder and self.encoder.ready):
            await uncounted(loading(), WAKING_S)

    @property
    def understanding(self) -> Understanding:
        if self._understanding is None:
            raise Unavailable("the tagger is not loaded")
        return self._understanding

    @property
    def has_tagger(self) -> bool:
        """With the encoder, which gives its findings their vectors."""
        tagger = self._understanding.english if self._understanding else None
        return bool(tagger and tagger.ready and self.encoder and self.encoder.ready)

    @property
    def ready(self) -> bool:
        """The encoder is loaded, and the others have loaded or failed to."""
        others_settled = all(each.ready or each.problem is not None for each in self._others)
        return self.encoder is not None and self.encoder.ready and others_settled

    @property
    def on_demand(self) -> dict[str, str]:
        large = self._understanding.large if self._understanding else {}
        return {name: model.state for name, model in large.items()}

    @property
    def problems(self) -> dict[str, str | None]:
        if self.encoder is None:
            return {}
        llm = self.llm.problem if self.llm else None
        own = {"encoder": self.encoder.problem, "llm": llm, "tokens": self.tokens.problem}
        return own | (self._understanding.problems if self._understanding else {})

    async def settled(self) -> None:
        await asyncio.gather(*(each.settled() for each in (self.encoder, *self._others) if each))
        await asyncio.to_thread(self.tokens.wait, 2)

    async def close(self) -> None:
        self._retire(self.encoder)
        self._retire(self.llm)
        self._retire(self._understanding)
        await asyncio.gather(*self._closing)

    @property
    def _encoder(self) -> Encoder:
        if self.encoder is None:
            raise Unavailable("the encoder is not loaded")
        return self.encoder

    @property
    def _others(self) -> list[OnDemand | LocalLLM]:
        tagger = self._understanding.english if self._understanding else None
        return [each for each in (tagger, self.llm) if each]

    def _changed(self, part: str, settings: object) -> bool:
        before, self._loaded_for[part] = self._loaded_for.get(part), settings
        return before != settings

    def _retire(self, model: Encoder | Understanding | LocalLLM | None) -> None:
        if model:
            closing = reported("closing a model", model.close())
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
