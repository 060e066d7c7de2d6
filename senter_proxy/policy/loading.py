"""Laying defaults, the user's files, the environment and flags over one another."""

import difflib
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from senter_proxy.policy.checks import unset_keys, wiring_faults
from senter_proxy.policy.documents import Document, read_document
from senter_proxy.policy.home import Home
from senter_proxy.policy.installed import installed
from senter_proxy.policy.patterns import COMPILE_LATER
from senter_proxy.policy.plugins import spelled_out
from senter_proxy.policy.rulebook import Rulebook
from senter_proxy.policy.schema import Policy

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the defaults inside the package; a checkout has them at its root.
DEFAULTS = _PACKAGE / "defaults" if (_PACKAGE / "defaults").is_dir() else _PACKAGE.parent

# Later ones win. OPENAI_BASE_URL is absent on purpose: it points at the proxy.
VARIABLES = {
    "INFERENCE_BASE_URL": "upstream.url",
    "SENTER_UPSTREAM": "upstream.url",
    "INFERENCE_MODEL": "upstream.model",
    "HERMES_TOOLS": "upstream.tools",
}
FLAGS = {"--upstream": "upstream.url", "--mode": "mode", "--senter-model": "senter.llm"}


@dataclass(frozen=True)
class Settings:
    """Everything that one request is handled by, from start to end."""

    policy: Policy
    rules: Rulebook


@dataclass(frozen=True)
class Sources:
    home: Home
    policies: Path | None = None
    flags: Mapping[str, str | None] = field(default_factory=dict)

    @property
    def user_policy(self) -> Path:
        return self.policies or self.home.policies

    @property
    def rule_folders(self) -> list[Path]:
        """The shipped one first."""
        beside_policy = self.user_policy.absolute().parent / "rules"
        return list(dict.fromkeys([DEFAULTS / "rules", self.home.rules, beside_policy]))

    def rule_files(self) -> list[Path]:
        return [
            Path(parent, name)
            for folder in self.rule_folders
            for parent, _, names in sorted(os.walk(folder))
            for name in sorted(names)
            if name.endswith((".yaml", ".yml")) and not name.startswith(".")
        ]

    def files(self) -> list[Path]:
        return [DEFAULTS / "policies.yaml", self.user_policy, *self.rule_files()]

    def load(self, hurry: bool = False) -> Settings:
        """`hurry`: leave the shipped rules unchecked, whose patterns take long to compile."""
        try:
            return Settings(self.load_policy(), self._load_rules(hurry))
        except ValidationError:
            if not hurry:
                raise
            return self.load()  # which names the file and the line

    def load_policy(self, draft: Document | None = None) -> Policy:
        """`draft` stands in for the user's file."""
        layers = []
        if draft or self.policies or self.user_policy.exists():
            own = draft or read_document(self.user_policy)
            folder = self.user_policy.absolute().parent
            layers.append(replace(own, data=spelled_out(own.data, folder)))
        given = [(name, key, os.environ.get(name)) for name, key in VARIABLES.items()]
        given += [(flag, FLAGS[flag], value) for flag, value in self.flags.items()]
        layers += [Document(name, _nested(key, value)) for name, key, value in given if value]
        policy = over_defaults(*layers)
        if fault := next(unset_keys(policy), None):
            raise layers[0].complaint(*fault)
        return policy

    def _load_rules(self, hurry: bool) -> Rulebook:
        merged = installed().rules()
        for path in self.rule_files():
            is_shipped = path.is_relative_to(DEFAULTS / "rules")
            document = _shipped(path) if is_shipped else read_document(path)
            data = _without_blanks(document.data)
            if not (is_shipped and hurry):
                known = () if is_shipped else merged["intents"]
                _check_intents(document, document.validate(Rulebook, data), known)
            merged = _extend(merged, data)
        return Rulebook.model_validate(merged, context=COMPILE_LATER)


def _shipped(path: Path) -> Document:
    """Read again only once it has changed, as it seldom does."""
    return _read_as_of(path, path.stat().st_ctime_ns if path.exists() else 0)


@lru_cache(maxsize=64)
def _read_as_of(path: Path, _changed: int) -> Document:
    return read_document(path)


def _check_intents(document: Document, rules: Rulebook, known: Collection[str]) -> None:
    for name, intent in rules.intents.items():
        is_new = name not in known and not intent.replies
        if is_new and (close := difflib.get_close_matches(name, known, n=1, cutoff=0.8)):
            raise document.complaint(
                ("intents", name), f"unknown intent; did you mean `{close[0]}`?"
            )
        if any(reply.when is None for reply in intent.replies[:-1]):
            cause = "only the last reply may lack `when`; put text with a comma in 'single quotes'"
            raise document.complaint(("intents", name, "replies"), cause)


def over_defaults(*layers: Document) -> Policy:
    merged: dict[str, Any] = {}
    shipped = _shipped(DEFAULTS / "policies.yaml")
    usual = {key: value for key, value in shipped.data["upstream"].items() if key != "url"}
    for layer in (shipped, *layers):
        merged = _overlay(merged, layer.data)
        if isinstance(named := merged["upstreams"], dict):
            merged["upstreams"] = {name: _overlay(usual, own) for name, own in named.items()}
        policy = layer.validate(Policy, merged)
    # Only now, since a flag may name the local LLM that the file refers to.
    if fault := next(wiring_faults(policy), None):
        raise layers[0].complaint(*fault)
    return policy


def _nested(dotted_key: str, value: Any) -> dict[str, Any]:
    first, _, rest = dotted_key.partition(".")
    return {first: _nested(rest, value) if rest else value}


def _overlay(under: Any, over: Any) -> Any:
    """Mappings merge and the rest replaces. A blank section is unchanged; a blank list, empty."""
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _overlay(under.get(key), value) for key, value in over.items()}
    if over is None and isinstance(under, dict | list):
        return under if isinstance(under, dict) else []
    return over


def _extend(under: Any, over: Any) -> Any:
    """Rule files add to one another. Later entries go first, so that a user's reply wins."""
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _extend(under.get(key), value) for key, value in over.items()}
    return over + under if isinstance(under, list) else over


def _without_blanks(data: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_blanks(value) if isinstance(value, dict) else value
        for key, value in data.items()
        if value is not None
    }
