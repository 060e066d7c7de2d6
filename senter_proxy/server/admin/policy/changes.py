"""What an edit changes, setting by setting, and what each change takes."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, SecretStr

from senter_proxy.policy.loading import FLAGS, VARIABLES, Sources
from senter_proxy.policy.patterns import Pattern
from senter_proxy.policy.schema import Policy
from senter_proxy.server.admin.controls import WHEN_ACTING
from senter_proxy.turn import Json

_AT_THE_NEXT_START = ("notebook.database_url", "notebook.chroma_url")
# Settings that reach keys, files or other hosts, and so need the code.
_GUARDED = {
    r"access\..*": "decides who may use the proxy",
    r".*_env|.*\.forward_key": "decides which key is sent",
    r".*[._]url": "decides where conversations and keys go",
    r"senter\.(encoder|tagger|multilingual|reader|llm)": "loads a model",
    r"plugins\.(?!(time|date|calculate|convert)\.).*": "lets a plugin reach files or hosts",
}
_BY_NAME = ("dispatch", "budgets", "escalation.rules")  # lists of entries that each have a name


@dataclass(frozen=True)
class Change:
    key: str
    before: Any
    after: Any
    guard: str | None = None  # why it needs the code
    overridden_by: str | None = None

    def as_dict(self) -> Json:
        values = {"before": _shown(self.before), "after": _shown(self.after)}
        return vars(self) | values | {"needs_restart": self.key in _AT_THE_NEXT_START}


def changes_between(running: Policy, draft: Policy) -> list[Change]:
    return list(_differences("", _plain(running), _plain(draft)))


def overridden_changes(sources: Sources, on_disk: Json, draft: Json) -> Iterator[Change]:
    """They change nothing now, but would at a start without that flag or variable."""
    given = {key: name for name, key in VARIABLES.items() if os.environ.get(name)}
    given |= {FLAGS[flag]: flag for flag, value in sources.flags.items() if value}
    for key, name in given.items():
        before, after = _written(on_disk, key), _written(draft, key)
        if before != after:
            yield Change(key, before, after, _guard_of(key), name)


def warnings_about(running: Policy, draft: Policy) -> Iterator[str]:
    """What cannot be undone by editing the file back."""
    if draft.running_mode.acts and not running.running_mode.acts:
        yield f"In {draft.mode}, {WHEN_ACTING}."
    kept = [_plain(rule) for rule in draft.private_rules]
    for rule in running.private_rules:
        if _plain(rule) not in kept:
            yield f"The private rule `{rule.name}` changes, so its conversations may go elsewhere."
    if running.senter.private and not draft.senter.private:
        yield "Conversations with the local LLM are no longer private."
    for section, what in (("notebook", "Messages"), ("logs", "Logged requests")):
        old, new = (getattr(each, section).retention_days for each in (running, draft))
        if new and (old is None or new < old):
            yield f"{what} older than {new:g} days will be erased."


def _differences(key: str, before: Any, after: Any) -> Iterator[Change]:
    if before == after:
        return
    if key in _BY_NAME:
        yield from _of_entries(key, before, after)
    elif isinstance(before, dict) and isinstance(after, dict) and key != "access.client_keys":
        for name in before | after:
            yield from _differences(f"{key}.{name}".lstrip("."), before.get(name), after.get(name))
    elif (
        isinstance(after or before, dict)
        and key.startswith("upstreams.")
        and "url" in (after or before)
    ):
        guard = "is a new place for conversations and keys" if after else None
        yield Change(key, _outline(before), _outline(after), guard)
    else:
        yield Change(key, before, after, _guard_of(key))


def _of_entries(key: str, before: list[Json], after: list[Json]) -> Iterator[Change]:
    old, new = ({entry["name"]: entry for entry in each} for each in (before, after))
    if old == new or len(old) != len(before) or len(new) != len(after):
        yield Change(key, [each["name"] for each in before], [each["name"] for each in after])
    for name in old | new:
        if old.get(name) != new.get(name):
            yield Change(f"{key}: {name}", _stated(old.get(name)), _stated(new.get(name)))


def _stated(entry: Json | None) -> Json | None:
    return entry and {k: v for k, v in entry.items() if k != "name" and v not in (None, [])}


def _outline(upstream: Json | None) -> Json | None:
    """With all that says where a key goes, since that is what the code approves."""
    if upstream is None:
        return None
    named = {key: upstream[key] for key in ("url", "model", "api_key_env", "forward_key")}
    named |= {f"messages.{key}": value for key, value in upstream["messages"].items()}
    return {key: value for key, value in named.items() if value}


def _guard_of(key: str) -> str | None:
    return next((why for form, why in _GUARDED.items() if re.fullmatch(form, key, re.S)), None)


def _written(data: Any, key: str) -> Any:
    for step in key.split("."):
        data = data.get(step) if isinstance(data, dict) else None
    return data


def _plain(value: Any) -> Any:
    """Values that compare by content. Secrets stay wrapped."""
    if isinstance(value, BaseModel):
        return {key: _plain(each) for key, each in value}
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return list(map(_plain, value))
    return value.source if isinstance(value, Pattern) else value


def _shown(value: Any) -> str | None:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_shown(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(str(_shown(each)) for each in value)}]"
    if isinstance(value, SecretStr):
        return "(hidden)"
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value).removesuffix(".0" * isinstance(value, float))
