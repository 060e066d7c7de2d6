"""Who is asking, and in which conversation. It needs only the headers and the body as JSON."""

import contextlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from senter_proxy.language.text import well_formed
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.rulebook import SessionUser, UserField
from senter_proxy.turn import Inbound, Json
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable
from senter_proxy.wire.contents import text_of, tool_name
from senter_proxy.wire.credentials import credential_in, owner_key, secret_in

LONGEST_JSON = 4096  # characters of a field whose text is looked into
OPENING = 300  # characters of a system prompt
_UNFILLED = re.compile(r"\{\{ ?\w+ ?\}\}")  # an app's placeholder, which is the same for everyone


@dataclass(frozen=True)
class Asker:
    owner_key: str
    user: str
    conversation_id: str | None
    is_a_person: bool  # and not whoever uses an app's key
    stands_on: tuple[str, ...]  # the fields' values that stand in for a rotating token


def asker_of(inbound: Inbound, body: Json, settings: Settings) -> Asker:
    headers, clients = inbound.headers, settings.rules.clients
    secret = secret_in(credential_in(headers))
    conversation = _first_header(headers, "x-senter-session", clients.conversation_headers)
    conversation = conversation or _first_field(body, clients.conversation_fields)
    user = _first_header(headers, "x-senter-user", clients.user_headers)
    user_paths = (each.path for each in clients.user_fields if _has_neighbours(body, each))
    user, app = user or _first_field(body, user_paths), None
    if not user:
        user = usual_user(inbound.format, body)
        if app := next((each for each in clients.session_users if _is_of(each, user, body)), None):
            conversation, user = conversation or user, app.name
    is_a_person = bool(user and not app) or settings.policy.access.is_personal(secret)
    stands_on = _standing_in(secret, inbound, body, settings)
    # No header can hold a line break, so no key equals this.
    credential = "\n".join(("", *stands_on)) if stands_on else credential_in(headers)
    return Asker(owner_key(credential, user), user, conversation or None, is_a_person, stands_on)


def usual_user(format_name: str, body: Json) -> str:
    """What the format's own field for a user holds."""
    named = None
    if format_name == "messages":
        named = _at(body, "metadata.user_id")
    elif format_name != "ollama":
        named = body.get("user")
        if named in (None, ""):
            named = body.get("safety_identifier")
    return "" if named is None else well_formed(str(named))


def with_usual_user(format_name: str, user: str) -> Json:
    """A body that holds nothing else."""
    return {"metadata": {"user_id": user}} if format_name == "messages" else {"user": user}


def _standing_in(secret: str, inbound: Inbound, body: Json, settings: Settings) -> tuple[str, ...]:
    """A claim replaces a key only on a proxy that is one machine's own, and checks no keys."""
    policy, rules = settings.policy, settings.rules.clients.rotating_tokens
    rule = next((each for each in rules if secret.startswith(each.opens)), None)
    if not rule or inbound.exposed or policy.notebook.database_url or policy.access.keys:
        return ()
    values = tuple(_text_at(body, path) for path in rule.known_by)
    return values if values[0] else ()


def _is_of(app: SessionUser, user: str, body: Json) -> bool:
    if user and app.match.found_in(user[:OPENING]):
        with contextlib.suppress(*OTHER_SHAPE, Unreadable):
            if app.tool and any(map(app.tool.found_in, map(tool_name, body.get("tools") or ()))):
                return True
            return bool(app.prompt and app.prompt.found_in(_system_prompt(body)[:OPENING]))
    return False


def _system_prompt(body: Json) -> str:
    if apart := body.get("instructions") or body.get("system"):
        return text_of(apart)
    first = (body.get("messages") or body["input"])[0]
    return text_of(first["content"]) if first["role"] in ("system", "developer") else ""


def _first_header(headers: Mapping[str, str], ours: str, others: Iterable[str]) -> str:
    values = filter(None, map(headers.get, (ours, *map(str.lower, others))))
    return well_formed(next((each for each in values if not _UNFILLED.fullmatch(each)), ""))


def _has_neighbours(body: Json, field: UserField) -> bool:
    parent = field.path.split(".")[:-1]
    return all(_at(body, ".".join((*parent, name))) is not None for name in field.beside)


def _first_field(body: Json, paths: Iterable[str]) -> str:
    return next(filter(None, (_text_at(body, path) for path in paths)), "")


def _text_at(body: Json, path: str) -> str:
    value = _at(body, path)
    return well_formed(str(value)) if type(value) in (str, int) else ""


def _at(value: Any, path: str) -> Any:
    for name in path.split("."):
        if isinstance(value, str) and len(value) <= LONGEST_JSON:
            with contextlib.suppress(ValueError, RecursionError):
                value = json.loads(value)
        value = value.get(name) if isinstance(value, dict) else None
    return value
