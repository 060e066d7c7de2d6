"""The `notebook` section."""

from typing import Annotated, Literal

from pydantic import AfterValidator, NonNegativeInt, PositiveFloat, SecretStr
from yarl import URL

from senter_proxy.policy.section import AnyCase, Name, Section


def _url_of(example: str, *schemes: str) -> AfterValidator:
    def check(secret: SecretStr) -> SecretStr:
        text = secret.get_secret_value().strip()
        try:
            url = URL(text)
        except ValueError:  # its message may quote the password
            url = URL()
        # PostgreSQL's URL needs no host: libpq then uses a local socket.
        if url.scheme not in schemes or not (url.host or url.scheme.startswith("postgres")):
            raise ValueError(f"must be a URL such as {example}")
        return SecretStr(text)

    return AfterValidator(check)


DatabaseUrl = Annotated[SecretStr, _url_of("postgresql://user@host/name", "postgresql", "postgres")]
ChromaUrl = Annotated[SecretStr, _url_of("http://host:8000", "http", "https")]


class Notebook(Section):
    memory_tokens: NonNegativeInt
    profile_tokens: NonNegativeInt
    learn: bool
    writer: Name | None
    writer_after_s: PositiveFloat
    scope: Annotated[Literal["auto", "owner", "conversation"], AnyCase]
    compact_every_hours: PositiveFloat | None
    retention_days: PositiveFloat | None
    database_url: DatabaseUrl | None
    chroma_url: ChromaUrl | None
