"""Reading text aloud: given text, or the previous answer."""

import html
import io
import re
import wave
from functools import partial

from senter_proxy.answers.plugins.media import openai_media
from senter_proxy.answers.plugins.service import percent
from senter_proxy.answers.plugins.wording import bare, link
from senter_proxy.models.child import Child
from senter_proxy.plugin import Ask, Job, Plugin, Unavailable, Work
from senter_proxy.policy.plugins import SpeechSettings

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

    async def start(self) -> None:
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
            sound = await _spoken_by(self._piper, text, work)
        else:
            sound = await openai_media.speech(self.settings, text, work)
        return link(f"▶ Listen: {text}", await work.save(sound))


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


async def _spoken_by(piper: Child, text: str, work: Work) -> bytes:
    """A sentence or so at a time, so that it can show progress and be stopped."""
    pieces = re.findall(r"\S.{0,400}?(?:[.!?](?=\s)|$)|\S.{0,400}(?=\s)|\S{1,400}", text, re.M)
    samples, rate = [], 0
    for done, piece in enumerate(pieces):
        work.progress(percent(done, len(pieces)))
        sound, rate = await piper.call("speak", piece)
        samples.append(sound)
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, rate, 0, "NONE", ""))
        wav.writeframes(b"".join(samples))
    return file.getvalue()
