"""Where a program sends its requests now, and how it is told to send them to the proxy."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from dotenv import dotenv_values, find_dotenv

from senter_proxy.cli.run.apis import ANTHROPIC, ANY_KEY, APIS, OPENAI, Api


class Client:
    """Any program. It may use either API, and may read a `.env` file."""

    apis: tuple[Api, ...] = APIS

    def __init__(self, command: Sequence[str]) -> None:
        self.command, self.environment = list(command), dict(os.environ)

    def chosen(self, api: Api) -> dict[str, str]:
        """The base URLs that the user has given it, by where each is set."""
        return given(api.url_variables, self.environment)

    def nearby(self, api: Api) -> dict[str, str]:
        """Those of a project's file, which may be a stranger's. They never become an upstream."""
        in_file = given(api.url_variables, self._dotenv())
        return {f"{name} in .env": url for name, url in in_file.items() if not self.chosen(api)}

    def point_at(self, api: Api, url: str, any_key_will_do: bool) -> None:
        for name in (self._url_variable(api), *self.chosen(api)):
            self.environment[name] = url
        known = (given(api.key_variables, each) for each in (self.environment, self._dotenv()))
        if any_key_will_do and api is self.apis[0] and not any(known):
            self.environment[api.key_variables[0]] = ANY_KEY

    def _url_variable(self, api: Api) -> str:
        return api.url_variables[0]

    def _dotenv(self) -> Mapping[str, str | None]:
        path = find_dotenv(usecwd=True)
        if not os.access(path, os.R_OK):
            return {}
        with Path(path).open(encoding="utf-8-sig", errors="replace") as text:
            return dotenv_values(stream=text)


class ClaudeCode(Client):
    apis = (ANTHROPIC,)

    def _dotenv(self) -> Mapping[str, str | None]:
        return {}


class Aider(Client):
    def _url_variable(self, api: Api) -> str:
        """Its own settings overwrite this one, so a server named there keeps its key."""
        return "OPENAI_API_BASE" if api is OPENAI else super()._url_variable(api)


def given(names: Sequence[str], values: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name in names if (value := values.get(name))}
