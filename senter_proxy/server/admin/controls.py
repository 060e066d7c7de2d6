"""Routes for the proxy's state, and its mode switch."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import web

from senter_proxy.failure import HttpError
from senter_proxy.policy.editing import write_mode
from senter_proxy.policy.modes import Mode
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.server.admin.bodies import Fields, from_body, reply
from senter_proxy.turn import Json

Health = Callable[[], Awaitable[Json]]
WHEN_ACTING = "the proxy answers in the upstream's place and stores conversations"


class _Switch(Fields):
    mode: Mode
    acknowledge: bool = False


@dataclass
class Controls:
    live: LiveSettings
    health: Health

    async def status(self, _: web.Request) -> web.Response:
        settings = self.live.current()
        return reply(
            await self.health()
            | {
                "mode_is_fixed": self._mode_is_fixed,
                "canary_share": settings.policy.canary.share,
                "upstream": settings.policy.upstream.url,
                "intents": sorted(settings.rules.intents),
                "last_logged": self._last_logged(),
            }
        )

    async def switch_mode(self, request: web.Request) -> web.Response:
        asked = await from_body(request, _Switch)
        if self._mode_is_fixed:
            message = "The proxy was started with --mode. Start it without, to switch here."
            raise HttpError(409, "mode_is_fixed", message)
        is_acting = self.live.current().policy.running_mode.acts
        if asked.mode.acts and not (is_acting or asked.acknowledge):
            message = f"In {asked.mode}, {WHEN_ACTING}. Send `acknowledge: true` to go on."
            raise HttpError(409, "not_acknowledged", message)
        write_mode(self.live.sources.user_policy, asked.mode)
        return await self.status(request)

    def _last_logged(self) -> float | None:
        """By which a page knows that its counts are out of date."""
        try:
            return self.live.sources.home.decision_log.stat().st_mtime
        except OSError:
            return None

    @property
    def _mode_is_fixed(self) -> bool:
        return bool(self.live.sources.flags.get("--mode"))
