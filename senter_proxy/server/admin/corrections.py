"""Routes that mend a wrong route, by adding the message to the user's rules as an example."""

from dataclasses import dataclass
from typing import Annotated

from aiohttp import web
from pydantic import Field

from senter_proxy.failure import HttpError
from senter_proxy.language.text import normalise
from senter_proxy.policy.documents import MAX_FILE_BYTES, PolicyError, read_document
from senter_proxy.policy.editing import replace_text
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.routing.classifier import SHORT_TURN
from senter_proxy.server.admin.bodies import Fields, Words, from_body, from_url, invalid, reply
from senter_proxy.turn import Json
from senter_proxy.wire import yaml_text

HEADING = "# Examples added from the dashboard, which rewrites this file and drops its comments.\n"


class _Example(Fields):
    text: Annotated[Words, Field(max_length=SHORT_TURN)]


class _Wanted(Fields):
    text: Words | None = None


class _Correction(_Example):
    intent: Words


@dataclass
class Corrections:
    """Nothing is awaited between reading the file and writing it, so edits cannot cross."""

    live: LiveSettings

    async def list_all(self, request: web.Request) -> web.Response:
        wanted = from_url(request, _Wanted).text
        listed = [
            {"text": text, "intent": intent}
            for text, intent in self.examples()
            if wanted is None or normalise(text) == normalise(wanted)
        ]
        return reply({"corrections": listed, "file": str(self.live.sources.home.corrections)})

    async def add(self, request: web.Request) -> web.Response:
        new = await from_body(request, _Correction)
        text, before = " ".join(new.text.split()), self._read()
        known = self.live.current().rules.intents
        if new.intent not in known:
            raise invalid(f"intent: must be one of {', '.join(known)}")
        if not normalise(text):
            raise invalid("text: an example needs at least one word")
        rules = _without(before, text)
        intent = rules["intents"].setdefault(new.intent, {})
        intent["examples"] = [*intent.get("examples", ()), text]
        self._write(rules)
        winner, _ = self.live.current().rules.examples.get(normalise(text), (new.intent, text))
        if winner != new.intent:
            self._write(before)
            message = f"Another rule file has this message under `{winner}`. Remove it there first."
            raise HttpError(409, "example_overruled", message)
        return reply({"text": text, "intent": new.intent}, status=201)

    async def remove(self, request: web.Request) -> web.Response:
        text = (await from_body(request, _Example)).text
        self._write(_without(self._read(), text))
        return reply({"text": text})

    def examples(self) -> list[tuple[str, str]]:
        """Each with its intent."""
        intents = self._read().get("intents") or {}
        return [
            (text, name)
            for name, intent in intents.items()
            for text in (intent or {}).get("examples") or ()
        ]

    def _read(self) -> Json:
        self.live.current()
        if self.live.problem:
            raise PolicyError(f"Mend the policy first: {self.live.problem}")
        file = self.live.sources.home.corrections
        return read_document(file).data if file.exists() else {}

    def _write(self, rules: Json) -> None:
        file, text = self.live.sources.home.corrections, HEADING + yaml_text.dump(rules)
        if len(text.encode()) > MAX_FILE_BYTES:
            raise PolicyError(f"{file} is full. Rename it, and a new one will be begun.")
        file.parent.mkdir(mode=0o700, exist_ok=True)
        replace_text(file, text)


def _without(rules: Json, text: str) -> Json:
    """A copy, since parsed documents are shared. Whatever else the user put there stays."""
    intents = {}
    for name, intent in (rules.get("intents") or {}).items():
        rest = dict(intent or {})
        kept = [e for e in rest.pop("examples", None) or () if normalise(e) != normalise(text)]
        if kept or rest:
            intents[name] = rest | ({"examples": kept} if kept else {})
    return rules | {"intents": intents}
