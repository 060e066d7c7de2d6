"""The plugins that the current policy switches on, and what they are given."""

import asyncio
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import aiohttp

from senter_proxy import __version__
from senter_proxy.answers.answer import Answer, Question
from senter_proxy.answers.direct import Generation
from senter_proxy.answers.plugins.calculate.calculator import Calculator
from senter_proxy.answers.plugins.clock.clock import Date, Time
from senter_proxy.answers.plugins.convert.converter import Convert
from senter_proxy.answers.plugins.hosting import media_store, progress
from senter_proxy.answers.plugins.hosting.home_town import home_town
from senter_proxy.answers.plugins.hosting.slot import Slot, Unanswered
from senter_proxy.answers.plugins.media.generators import Image, Music, Video
from senter_proxy.answers.plugins.media.speech import Speech
from senter_proxy.answers.plugins.search.web_search import Search
from senter_proxy.answers.plugins.weather.forecast import Weather
from senter_proxy.failure import Unavailable, describe
from senter_proxy.models.local_llm.llm import collect
from senter_proxy.models.roster import Models
from senter_proxy.plugin import Ask, Job, Plugin, Work
from senter_proxy.policy.home import Home
from senter_proxy.policy.installed import installed
from senter_proxy.policy.schema import Policy
from senter_proxy.supervision import reported
from senter_proxy.turn import Reply, Turn

BUILT_IN = (Time, Date, Calculator, Convert, Weather, Search, Image, Video, Music, Speech)
LONGEST_TURN = 5000  # characters; text to be read aloud is longer than other local requests
WRITING_S = 10


class Plugins:
    def __init__(self, home: Home, models: Models) -> None:
        self.known: dict[str, type[Plugin[Any]]] = {each.intent: each for each in BUILT_IN}
        self.known |= installed().plugins
        self.slots: dict[str, Slot] = {}  # those that are on
        self._home, self._models = home, models
        self._retiring: dict[asyncio.Task[None], Slot] = {}
        self._faults: dict[str, str] = {}  # in an installed plugin's own code, outside any slot

    def follow(self, policy: Policy) -> None:
        for intent, plugin in self.known.items():
            settings = getattr(policy.plugins, intent)
            if intent in self.slots and self.slots[intent].plugin.settings != settings:
                old = self.slots.pop(intent)
                self._retiring[retiring := reported("closing a plugin", old.retire())] = old
                retiring.add_done_callback(self._retiring.pop)
            if settings.enabled and intent not in self.slots:
                try:
                    self.slots[intent] = Slot(plugin(settings))
                    self._faults.pop(intent, None)
                except Exception as error:
                    self._faults[intent] = f"it cannot be set up: {describe(error)}"

    @property
    def ready(self) -> bool:
        return all(slot.tried.is_set() for slot in self.slots.values())

    @property
    def problems(self) -> dict[str, str | None]:
        running = {intent: slot.problem for intent, slot in self.slots.items() if slot.problem}
        every = installed().problems | self._faults | running
        return {f"plugin {name}": problem for name, problem in every.items()}

    async def settled(self) -> None:
        await asyncio.gather(*(slot.tried.wait() for slot in self.slots.values()))

    async def close(self) -> None:
        slots = (*self.slots.values(), *self._retiring.values())
        for retiring in self._retiring:
            retiring.cancel()
        await asyncio.gather(*(slot.close() for slot in slots))
        if "http" in vars(self):
            await self.http.close()

    def recognise(self, words: str) -> str | None:
        """The intent of a plugin that is certain of this wording, whether or not it is on."""
        for intent, plugin in self.known.items() if len(words) <= LONGEST_TURN else ():
            try:
                if plugin.recognises(words):
                    return intent
            except Exception as error:  # one plugin's fault must not end all local answers
                self._faults[intent] = f"`recognises` raised {describe(error)}"
        return None

    def hindrance(self, intent: str, policy: Policy) -> str | None:
        if intent in self.slots:
            return self.slots[intent].hindrance
        if intent not in self.known:
            return "no-plugin"
        return "plugin-unavailable" if getattr(policy.plugins, intent).enabled else "plugin-off"

    async def answer(self, intent: str, question: Question) -> Answer | None:
        turn, slot = question.turn, self.slots[intent]
        latest = {said.role: said for said in turn.history}
        ask = Ask(
            words=turn.words,
            now=question.now,
            previous_words=latest["user"].words if "user" in latest else "",
            previous_reply=latest["assistant"].words if "assistant" in latest else "",
            has_tools=bool(turn.tool_names),
            units=question.settings.policy.locale.units,
            home_town=partial(home_town, question),
        )
        try:
            made = await slot.plugin.read(ask)
        except Exception as error:
            raise slot.failed("plugin-failed", describe(error)) from None
        if not made:
            return None
        return Answer(made) if isinstance(made, str) else Answer("", job=made)

    async def run(self, intent: str, job: Job, turn: Turn, policy: Policy) -> Reply | Generation:
        if (slot := self.slots.get(intent)) is None:
            raise Unanswered("plugin-off", "it was switched off")

        async def to_the_end(note: Callable[[str], None]) -> str:
            return await slot.run(job, self.work(policy, turn.inbound.own_url, note))

        if turn.stream:
            return await progress.streamed(intent, to_the_end)
        return Reply(await to_the_end(lambda _: None))

    def work(self, policy: Policy, own_url: str, note: Callable[[str], None]) -> Work:
        async def save(content: bytes) -> str:
            folder, media = self._home.media, policy.media
            name = await asyncio.to_thread(media_store.store, folder, content, media.max_bytes)
            return f"{media.base_url or own_url}{media_store.ROUTE}{name}"

        return Work(self.http, note, save, self._write)

    @cached_property
    def http(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(force_close=True),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": f"senter-proxy/{__version__}"},
            timeout=aiohttp.ClientTimeout(sock_connect=5),
        )

    async def _write(self, prompt: str) -> str | None:
        llm = self._models.llm
        if llm is None or not llm.ready:
            return None
        request = {"messages": [{"role": "user", "content": prompt}], "temperature": 0}
        try:
            async with asyncio.timeout(WRITING_S):
                reply = await collect(llm.stream(request | {"max_tokens": 200}))
        except (Unavailable, TimeoutError):
            return None
        return reply.text.strip() if reply.finish_reason == "stop" else None
