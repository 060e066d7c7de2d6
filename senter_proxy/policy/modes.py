"""How much the proxy may do."""

from enum import StrEnum


class Mode(StrEnum):
    OFF = "off"
    SHADOW = "shadow"
    CANARY = "canary"
    ACTIVE = "active"

    @property
    def decides(self) -> bool:
        return self is not Mode.OFF

    @property
    def acts(self) -> bool:
        """Answers, rewrites and keeps a notebook, and so needs acknowledgement."""
        return self in (Mode.CANARY, Mode.ACTIVE)
