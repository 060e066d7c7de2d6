"""Reading a request for a picture, a video or music into the prompt for it."""

import re
from dataclasses import dataclass

from senter_proxy.answers.plugins.wording import bare

LONGEST = 1000  # characters
_WISH = r"(?:give|gimme|i (?:want|need)|i'd like)"
_MAKE = rf"(?:generate|create|make|produce|render|design|{_WISH})"
# "Give me a photo of Obama" asks to find one, and "paint a picture of the economy" to describe.
_MAY_BE_A_FIGURE = re.compile(rf"(?:{_WISH}|paint(?: me| us)? a picture)\b(?!.*\bof an? )", re.I)
_MODIFIERS = r"(?P<style>(?:(?!(?:of|for|with|to|about|from|in|on|that|and)\b)[\w'-]+,? ){0,5}?)"
_SHOWING = r"(?:of|showing|depicting|featuring)"


@dataclass(frozen=True)
class Medium:
    plain_nouns: str  # that say nothing of the style, and so are left out of a prompt
    nouns: str
    sure_nouns: str  # that need no "of": a logo for a shop is a picture, an image for Redis is not
    verbs: str  # that need no noun, as in "draw a fox"
    needs_subject: bool = True

    def named(self, words: str) -> str | None:
        """The prompt, where the request says in so many words what kind of thing it wants."""
        match = len(words) <= LONGEST and re.fullmatch(
            rf"(?:{_MAKE}|{self.verbs})(?: me| us)? (?:an? |some )?(?P<whole>{_MODIFIERS}"
            rf"(?:(?P<plain>{self.plain_nouns})|(?P<sure>{self.sure_nouns})|{self.nouns})"
            rf"(?:(?:(?P<of>:| {_SHOWING})"
            r"|,? (?:with|for|about|in|at|on|where|that|to)|,) (?P<subject>.+))?)",
            bare(words),
            re.I,
        )
        if not match or not (match["subject"] or (match["style"] and not self.needs_subject)):
            return None
        if _MAY_BE_A_FIGURE.match(match[0]):
            return None
        if self.needs_subject and not (match["of"] or match["sure"]):
            return None
        is_plain = match["plain"] and not match["style"] and match["of"]
        return match["subject"] if is_plain else match["whole"]

    def implied(self, words: str) -> str | None:
        """The prompt, where only the verb says what kind of thing is wanted."""
        match = re.fullmatch(
            rf"(?:{self.verbs})(?: me| us)? ((?:an?|two|three) .+)", bare(words), re.I
        )
        is_literal = match and len(words) <= LONGEST and not _MAY_BE_A_FIGURE.match(match[0])
        return match[1] if match and is_literal else None


PICTURES = Medium(
    "image|picture|pic",
    "photo(?:graph)?|sketch|portrait|render|avatar",
    "illustration|painting|drawing|wallpaper|logo|poster|art(?:work)?|watercolou?r|cartoon",
    "draw|paint|sketch|illustrate",
)
VIDEOS = Medium("video(?: clip)?|clip", "animation|footage", "time-?lapse", "animate")
MUSIC = Medium(
    "music",
    "beat|track|tune|loop",
    "instrumental song|melody|jingle|instrumental|soundtrack|lullaby|waltz",
    "compose",
    needs_subject=False,
)
