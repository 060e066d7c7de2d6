"""The image, video and music plugins."""

import re
from functools import partial
from typing import ClassVar, TypeVar

from senter_proxy.answers.plugins.media import comfyui, openai_media, prompts
from senter_proxy.answers.plugins.wording import bare, last_exchange, link, names_in, stands_alone
from senter_proxy.plugin import Ask, Job, Plugin, Work
from senter_proxy.policy.plugins import MusicSettings, PictureSettings

SettingsT = TypeVar("SettingsT", PictureSettings, MusicSettings)


class _Maker(Plugin[SettingsT]):
    medium: ClassVar[prompts.Medium]

    @classmethod
    def recognises(cls, words: str) -> bool:
        return cls.medium.named(words) is not None

    async def start(self) -> None:
        if self.settings.workflow:
            comfyui.read_workflow(self.settings.workflow)

    async def read(self, ask: Ask) -> Job | None:
        prompt = self.medium.named(ask.words) or self.medium.implied(ask.words)
        if not prompt or not stands_alone(prompt, ask) or _may_mean_code(ask):
            return None
        # The service would draw some other Bob than the one in the story.
        if names_in(ask.words) & names_in(last_exchange(ask)):
            return None
        return partial(self._deliver, prompt)

    async def check(self, work: Work) -> None:
        if self.settings.workflow:
            await comfyui.check(self.settings.comfyui_url, work)
        elif isinstance(self.settings, PictureSettings):
            await openai_media.check(self.settings, work)

    async def _deliver(self, prompt: str, work: Work) -> str:
        work.progress(f"Making the {self.intent}…")
        settings = self.settings
        if settings.workflow:
            made = await comfyui.run(
                settings.comfyui_url, settings.workflow, prompt, self.intent, work
            )
        else:
            assert isinstance(settings, PictureSettings)
            make = openai_media.image if self.intent == "image" else openai_media.video
            made = await make(settings, prompt, work)
        url = await work.save(made)
        # ComfyUI saves some videos as animated pictures, which clients show in place.
        if self.intent == "image" or url.endswith((".webp", ".gif", ".png")):
            return "!" + link(prompt, url)
        return link(f"▶ {self.intent.capitalize()}: {prompt}", url)


def _may_mean_code(ask: Ask) -> bool:
    """An agent, or a chat about a program, is asked for animations and logos in its own medium."""
    words = bare(ask.words).lower()
    if words.startswith("generate "):
        return False
    names_a_picture = re.search(r"\b(?:image|picture|photo|video) of an? ", words)
    return "```" in ask.previous_reply or (ask.has_tools and not names_a_picture)


class Image(_Maker[PictureSettings]):
    intent, medium, Settings = "image", prompts.PICTURES, PictureSettings


class Video(_Maker[PictureSettings]):
    intent, medium, Settings = "video", prompts.VIDEOS, PictureSettings


class Music(_Maker[MusicSettings]):
    intent, medium, Settings = "music", prompts.MUSIC, MusicSettings
