"""Where a notebook is kept: in the home folder, or on the servers that the policy names."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from yarl import URL

from senter_proxy.policy.home import Home
from senter_proxy.policy.notebook import Notebook


@dataclass(frozen=True)
class Location:
    home: Home
    database_url: str | None = field(default=None, repr=False)
    chroma_url: str | None = field(default=None, repr=False)

    @classmethod
    def of(cls, home: Home, settings: Notebook) -> Self:
        urls = (settings.database_url, settings.chroma_url)
        return cls(home, *(url.get_secret_value() if url else None for url in urls))

    @property
    def store(self) -> Path | str:
        return self.database_url or self.home.notebook

    @property
    def index(self) -> Path | str | None:
        """None for a shared store with no Chroma server: no replica's folder would be whole."""
        return self.chroma_url or (None if self.database_url else self.home.index)

    @property
    def may_exist(self) -> bool:
        return self.database_url is not None or self.home.notebook.exists()


def shown(place: Path | str) -> str:
    """Without the user, and without the query, either of which may hold a password."""
    if isinstance(place, Path):
        return str(place)
    url = URL(place)
    return f"{url.scheme}://{url.host_port_subcomponent or ''}{url.path}".rstrip("/")
