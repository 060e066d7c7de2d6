"""What can be shown of a decision reply while it is still being written."""

import re

from senter_proxy.handoff import decision_reply
from senter_proxy.handoff.decision_reply import Shown
from senter_proxy.language.text import well_formed

CHATTER = 300  # characters; a reply that has gone on this long with no key of ours is prose
LONGEST_FOLLOWED = 4000  # characters; each step parses it all again
OPEN_LINE = 40  # characters of a line of prose that could still turn into a key
# Where an item begins, so that all before it is settled: a line with a dash or key, or in JSON.
_NEXT_ITEM = re.compile(r"\n(?=[ \t]*(?:-\s|\d+[.)]\s|[\"']?\w+[\"']?:|```))|(?<=[\"\]]),")
_DECISION = re.compile(r"\bdecision[\"']?\s*:")


class DecisionStream:
    def __init__(self) -> None:
        self.shown = ""
        self._text = ""
        self._settled = 0
        self._is_structured = False

    def advance(self, piece: str) -> str:
        """More to show, which nothing later is likely to change."""
        self._text += piece
        recent = self._text[-len(piece) - OPEN_LINE :]
        self._is_structured |= decision_reply.may_be_structured(recent)
        return self._more(self._rendered() if self._is_structured else self._prose())

    def rest(self, final: Shown) -> str:
        """Where what was shown is not how the final text begins, the lines that it lacks."""
        if final.text.startswith(self.shown):
            return self._more(final.text)
        known = set(self.shown.splitlines())
        lacking = (line for line in final.text.splitlines() if not line or line not in known)
        return self._more(f"{self.shown}\n\n" + "\n".join(lacking).strip())

    def _more(self, text: str) -> str:
        if not text.startswith(self.shown):
            return ""
        more, self.shown = text[len(self.shown) :], text
        return more

    def _prose(self) -> str:
        text = self._text
        if len(text) < CHATTER or text.lstrip().startswith("<think>"):
            return ""
        # Up to a space, so that neither a key nor half a surrogate pair is shown.
        end = max(text.rfind(each, 0, len(text) - OPEN_LINE) for each in " \n。")
        return well_formed(text[: max(0, end)])

    def _rendered(self) -> str:
        text = self._text
        if len(text) > LONGEST_FOLLOWED:
            return ""
        end = max((each.start() for each in _NEXT_ITEM.finditer(text, self._settled)), default=0)
        if end <= self._settled or not _DECISION.search(text, 0, end):
            return ""
        self._settled = end
        return decision_reply.so_far(text[:end])
