"""What joins a client's format to an upstream's."""

from typing import Protocol

from senter_proxy.turn import Json
from senter_proxy.wire.base_format import Format


class Bridge(Protocol):
    """For one exchange: `request`, and then `reply`, or `events` for each event and `end`.

    No argument is changed. JSON of an unexpected shape raises one of `coding.OTHER_SHAPE`.
    """

    left_out: list[str]  # names of fields and types, and never text

    def request(self, body: Json) -> Json:
        """Raises `Untranslatable`."""

    def reply(self, body: Json) -> Json: ...

    def events(self, event: Json) -> list[Json]:
        """An error becomes the client's kind of error, and nothing follows it."""

    def end(self) -> list[Json]:
        """The closing events. Raises `Unreadable` if the reply was not finished."""


def bridge_between(client: Format, upstream: Format) -> Bridge:
    from senter_proxy.wire.translation.exchange import Exchange  # its library is slow to import

    return Exchange(client, upstream)
