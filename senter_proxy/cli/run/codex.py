"""Codex takes its base URL from a provider setting, which `-c` overrides for one run."""

import json
import re
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path

from senter_proxy.cli.run.apis import ANY_KEY, OPENAI, Api
from senter_proxy.cli.run.clients import Client
from senter_proxy.failure import Quotable
from senter_proxy.turn import Json

BUILT_IN = "openai"
SUBSCRIPTION = "https://chatgpt.com/backend-api/codex"
_CHOOSES_A_PROVIDER = re.compile(
    r"-p|--profile|--oss|(-c|--config=)?(model_provider|openai_base_url|profile) *="
)


class Codex(Client):
    apis = (OPENAI,)

    def __init__(self, command: Sequence[str]) -> None:
        super().__init__(command)
        folder = Path(self.environment.get("CODEX_HOME") or "~/.codex").expanduser()
        self._config = _read(folder / "config.toml", tomllib.loads)
        self._login = _read(folder / "auth.json", json.loads)
        self._provider = self._config.get("model_provider", BUILT_IN)

    def chosen(self, api: Api) -> dict[str, str]:
        if api is not OPENAI:
            return super().chosen(api)
        if self._provider != BUILT_IN:
            own = self._config.get("model_providers", {}).get(self._provider, {})
            return {f"Codex's provider `{self._provider}`": own.get("base_url", "")}
        if url := self._config.get("openai_base_url"):
            return {"Codex's openai_base_url": url}
        if self._login.get("tokens") and "CODEX_API_KEY" not in self.environment:
            return {"Codex's ChatGPT login": SUBSCRIPTION}
        return super().chosen(api)

    def nearby(self, api: Api) -> dict[str, str]:
        return {}

    def point_at(self, api: Api, url: str, any_key_will_do: bool) -> None:
        """Its provider stays where it can, since its login and its sessions belong to that."""
        if self._provider != BUILT_IN:
            settings = {f"model_providers.{self._provider}.base_url": url}
        elif self._has_a_login() or self._may_choose_a_provider():
            settings = {"openai_base_url": url}
        else:  # the built-in one does not read OPENAI_API_KEY
            own = {"name": "senter-proxy", "base_url": url, "wire_api": "responses"}
            own["env_key"] = "OPENAI_API_KEY"
            settings = {f"model_providers.senter.{key}": value for key, value in own.items()}
            settings["model_provider"] = "senter"
            if any_key_will_do:
                self.environment.setdefault(own["env_key"], ANY_KEY)
        for key, value in settings.items():
            self.command[1:1] = ["-c", f"{key}={json.dumps(value)}"]

    def _has_a_login(self) -> bool:
        in_keyring = self._config.get("cli_auth_credentials_store", "file") != "file"
        return bool(self._login) or in_keyring or "CODEX_API_KEY" in self.environment

    def _may_choose_a_provider(self) -> bool:
        return "profile" in self._config or any(map(_CHOOSES_A_PROVIDER.match, self.command))


def _read(path: Path, parse: Callable[[str], Json]) -> Json:
    try:
        return parse(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise Quotable(f"{path} cannot be read: {error}") from None
