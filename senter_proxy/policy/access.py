"""The `access` and `logs` sections: who may use the proxy, and how long its records last."""

import os
import re
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    SecretStr,
    model_validator,
)

from senter_proxy.policy.section import Name, Section, Variable

SHORTEST_SECRET = 16
_SECRET = re.compile(rf"[!-+\--~]{{{SHORTEST_SECRET},}}")  # visible ASCII without the comma
_ORIGIN = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*)://(?P<host>\*|(\*\.)?[\w.-]*|\[[0-9a-f:]+\])(:(\d+|\*))?",
    re.ASCII,
)
_HOST = re.compile(r"(\*\.)?[\w-]+(\.[\w-]+)*", re.ASCII)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def _secret(secret: SecretStr) -> SecretStr:
    if not _SECRET.fullmatch(secret.get_secret_value()):
        raise ValueError(
            f"must be {SHORTEST_SECRET} or more ASCII characters, with no space or comma; "
            "`openssl rand -hex 24` makes one"
        )
    return secret


def _secrets_in(variable: str | None) -> list[SecretStr]:
    listed = os.environ.get(variable, "") if variable else ""
    return [SecretStr(each.strip()) for each in listed.split(",") if each.strip()]


def _holds_secrets(variable: str) -> str:
    if not _secrets_in(variable):
        raise ValueError("names a variable that is not set")
    for secret in _secrets_in(variable):
        _secret(secret)
    return variable


def _origin(text: str) -> str:
    """As a browser writes it: in lower case, with no path and no default port."""
    origin = text.strip().lower()
    origin = origin if origin.endswith("://") else origin.removesuffix("/")
    parts = _ORIGIN.fullmatch(origin)
    if origin in ("*", "null") or (
        parts and parts["scheme"] in _DEFAULT_PORTS and parts["host"] == "*"
    ):
        raise ValueError("would let any web page in; name each site, as in https://chat.example")
    if parts is None:
        raise ValueError("must be an origin with no path, such as http://localhost:3000")
    return origin.removesuffix(_DEFAULT_PORTS.get(parts["scheme"], ""))


def _host(text: str) -> str:
    host = text.strip().lower().removesuffix(".")
    if not _HOST.fullmatch(host):
        raise ValueError("must be a host name with no scheme or port, such as senter.example")
    return host


Secret = Annotated[SecretStr, AfterValidator(_secret)]
SecretVariable = Annotated[Variable, AfterValidator(_holds_secrets)]


class ClientKey(Section):
    name: Name | None = None
    key: Secret | None = None
    key_env: SecretVariable | None = None
    personal: bool = False  # whoever holds it may read all that is said with it

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.key is None) == (self.key_env is None):
            raise ValueError("needs either `key` or `key_env`")
        return self

    @property
    def secrets(self) -> list[str]:
        every = [self.key] if self.key else _secrets_in(self.key_env)
        return [each.get_secret_value() for each in every]


def _bare_key_has_no_name(given: Any) -> Any:
    return given if isinstance(given, dict | ClientKey) else {"key": given}


class Access(Section):
    client_keys: tuple[Annotated[ClientKey, BeforeValidator(_bare_key_has_no_name)], ...]
    client_keys_env: SecretVariable | None
    admin_token: Secret | None
    admin_token_env: SecretVariable | None
    allowed_origins: tuple[Annotated[str, AfterValidator(_origin)], ...]
    allowed_hosts: tuple[Annotated[str, AfterValidator(_host)], ...]

    @model_validator(mode="after")
    def _token_is_no_key(self) -> Self:
        if self.token in self.keys:
            raise ValueError("the admin token must not be a client key, as it opens every notebook")
        return self

    @property
    def keys(self) -> list[str]:
        listed = (secret for each in self.client_keys for secret in each.secrets)
        return [*listed, *(each.get_secret_value() for each in _secrets_in(self.client_keys_env))]

    def is_personal(self, secret: str) -> bool:
        return any(each.personal and secret in each.secrets for each in self.client_keys)

    @property
    def token(self) -> str | None:
        token = next(iter(_secrets_in(self.admin_token_env)), self.admin_token)
        return token.get_secret_value() if token else None


class Logs(Section):
    retention_days: PositiveFloat | None
    max_mb: Annotated[float, Field(ge=0.01)]

    @property
    def max_bytes(self) -> int:
        return int(self.max_mb * 2**20)
