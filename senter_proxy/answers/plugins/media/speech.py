"""Reading text aloud: given text, or the previous answer."""

import html
import io
import re
import wave
from functools import partial

import structlog
from yarl import URL

from senter_proxy.answers.plugins.media import openai_media, openai_realtime
from senter_proxy.answers.plugins.service import Refused, percent
from senter_proxy.answers.plugins.wording import bare, link
from senter_proxy.models.child import Child
from senter_proxy.plugin import Ask, Job, Plugin, Unavailable, Work
from senter_proxy.policy.plugins import SpeechSettings

log = structlog.get_logger()

USUAL_MODEL = "tts-1"  # the name that other servers have taken over from OpenAI
NO_SUCH_MODEL = (400, 404, 410)
LONGEST_FOR_PIPER = 20_000  # characters
STALL_S = 60
_ALOUD = r"(?:aloud|out loud)"
_EARLIER = (
    r"(?:that|this|it|(?:your|the|that) (?:last |previous )?(?:answer|reply|response|message))"
)
_PREVIOUS = re.compile(
    rf"(?:read|say|speak) (?:me )?{_EARLIER}(?: back)?(?: to me)? {_ALOUD}(?: to me)?"
    rf"|read {_EARLIER} (?:out|(?:out |back )?to me)|read (?:{_ALOUD}|out) {_EARLIER}"
    rf"|(?:turn|convert) {_EARLIER} (?:in)?to (?:speech|audio)",
    re.I,
)
_THIS = r"(?:this|the following)(?: text| sentence| line| paragraph)?"
_ORDER = re.compile(
    rf"(?:read|say|speak)(?: {_THIS})? {_ALOUD}|speak {_THIS}|read (?:out {_THIS}|{_THIS} out)"
    rf"|(?:convert|turn) {_THIS} (?:in)?to (?:speech|audio)|text[ -]to[ -]speech|tts",
    re.I,
)
_QUOTED = re.compile(
    rf'(?:say|read|speak) ["“](?P<before>[^"”]+)["”] {_ALOUD}'
    rf"|(?:(?:say|read) {_ALOUD}|(?:generate|create|make) (?:speech|audio|an? voice-?over) "
    r'(?:for|of|saying)) ["“](?P<after>[^"”]+)["”]',
    re.I,
)
_MARKS = re.compile(r"^[ \t]*(?:#+|[-*>]) |(?<!\d)\*\*|\*\*(?!\d)|`|\\(?=\W)", re.M)


class Speech(Plugin[SpeechSettings]):
    intent = "speech"
    Settings = SpeechSettings
    _piper: Child | None = None

    @classmethod
    def recognises(cls, words: str) -> bool:
        return bool(_given_text(words) or _PREVIOUS.fullmatch(bare(words)))

    @property
    def _is_openai(self) -> bool:
        return (URL(self.settings.url or "").host or "").endswith("api.openai.com")

    @property
    def _model(self) -> str:
        return self.settings.model or (openai_realtime.MODEL if self._is_openai else USUAL_MODEL)

    async def start(self) -> None:
        if self._is_openai and self._model.startswith(openai_realtime.RETIRED_MODELS):
            log.warning(
                f"OpenAI serves {self._model} only until 6 January 2027, and "
                f"{openai_realtime.MODEL} "
                "then takes its place; set plugins.speech.model to null to use that at once"
            )
        if self._is_openai and self.settings.voice in openai_realtime.RETIRED_VOICES:
            log.warning(
                f"OpenAI's Realtime models lack the voice {self.settings.voice}, so they use "
                f"{openai_realtime.SPARE_VOICE}; see plugins.speech.voice"
            )
        if self.settings.piper:
            worker = "senter_proxy.models.piper_worker:PiperWorker"
            self._piper = Child("Piper voice", worker, self.settings.piper, stall_s=STALL_S)
            await self._piper.settled()
            if self._piper.problem:
                raise Unavailable(self._piper.problem)

    async def read(self, ask: Ask) -> Job | None:
        asks_for_previous = _PREVIOUS.fullmatch(bare(ask.words))
        text = _prose(ask.previous_reply) if asks_for_previous else _given_text(ask.words)
        longest = LONGEST_FOR_PIPER if self._piper else openai_media.LONGEST_SPEECH
        if not any(map(str.isalnum, text)) or len(text) > longest:
            return None
        return partial(self._deliver, text)

    async def check(self, work: Work) -> None:
        if self.settings.url:
            await openai_media.check(self.settings, work)

    async def close(self) -> None:
        if self._piper:
            await self._piper.close()

    async def _deliver(self, text: str, work: Work) -> str:
        work.progress("Reading it aloud…")
        if self._piper:
            sound = await _spoken_by(partial(self._piper.call, "speak"), text, work)
        elif "realtime" in self._model:
            sound = await self._narrated(self._model, text, work)
        else:
            sound = await self._from_the_endpoint(text, work)
        return link(f"▶ Listen: {text}", await work.save(sound))

    async def _from_the_endpoint(self, text: str, work: Work) -> bytes:
        """By the refusal and not by the host, since a gateway may stand in front of OpenAI."""
        try:
            return await openai_media.speech(self.settings, self._model, text, work)
        except Refused as refusal:
            is_retired = self._model.startswith(openai_realtime.RETIRED_MODELS)
            if not (is_retired and refusal.status in NO_SUCH_MODEL):
                raise
            try:
                return await self._narrated(openai_realtime.MODEL, text, work)
            except Unavailable as error:
                tried = f"for {self._model}, {refusal}; for {openai_realtime.MODEL}, {error}"
                raise Unavailable(f"{tried}; check plugins.speech.model") from None

    async def _narrated(self, model: str, text: str, work: Work) -> bytes:
        async with openai_realtime.narrator(self.settings, model, work) as speak:
            return await _spoken_by(speak, text, work)


def _given_text(words: str) -> str:
    order, colon, text = words.partition(":")
    if colon and _ORDER.fullmatch(bare(order)):
        return text.strip().strip('"“”')
    quoted = _QUOTED.fullmatch(bare(words))
    return quoted["before"] or quoted["after"] if quoted else ""


def _prose(markdown: str) -> str:
    """Without code, addresses and marks, which a voice would spell out."""
    text = re.sub(r"```.*?(?:```|\Z)", "", markdown[: 2 * LONGEST_FOR_PIPER], flags=re.DOTALL)
    text = re.sub(r"!?(?<!\\)\[((?:\\.|[^][\\]){0,500}+)\]\([^\s()]*+\)", r"\1", text)
    return html.unescape(_MARKS.sub("", text)).strip()


async def _spoken_by(speak: openai_realtime.Speak, text: str, work: Work) -> bytes:
    """A sentence or so at a time, so that it can show progress and be stopped."""
    pieces = re.findall(r"\S.{0,400}?(?:[.!?](?=\s)|$)|\S.{0,400}(?=\s)|\S{1,400}", text, re.M)
    pieces = [piece for piece in pieces if any(map(str.isalnum, piece))]
    samples, rate = [], 0
    for done, piece in enumerate(pieces):
        work.progress(percent(done, len(pieces)))
        sound, rate = await speak(piece)
        samples.append(sound)
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, rate, 0, "NONE", ""))
        wav.writeframes(b"".join(samples))
    return file.getvalue()
