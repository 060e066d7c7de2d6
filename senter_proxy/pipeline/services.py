"""What the pipeline's stages share between requests: models, plugins and the notebook."""

import time
from collections.abc import Callable

from senter_proxy.answers.plugins.hosting.host import Plugins
from senter_proxy.handoff.cost.ledgers import Ledgers
from senter_proxy.handoff.prepare import Preparer
from senter_proxy.models.roster import Models
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Settings
from senter_proxy.upstreams.keys import RefusedKeys
from senter_proxy.upstreams.profiles import Profiles
from senter_proxy.wire.threads import Threads


class Services:
    def __init__(
        self,
        home: Home,
        indexed: bool = True,
        clock: Callable[[], float] = time.time,
        home_only: bool = False,
    ) -> None:
        """`home_only`: a replay must never reach the servers of a live notebook."""
        self.models = Models()
        self.plugins = Plugins(home, self.models)
        self.notebook = Notebook(home, self.models, indexed, clock, home_only)
        self.ledgers = Ledgers(self.notebook)
        self.preparer = Preparer(self.notebook)
        self.profiles = Profiles()
        self.refused_keys = RefusedKeys()
        self.threads = Threads()
        self._following: Settings | None = None

    def follow(self, settings: Settings, may_write: bool = True) -> None:
        """Load, in the background, whatever these settings need."""
        mode = settings.policy.running_mode
        if settings is not self._following and mode.decides:
            self._following = settings
            self.models.follow(settings.policy)
            self.plugins.follow(settings.policy)
            self.notebook.follow(settings.policy, may_create=may_write and mode.acts)

    def resume(self, settings: Settings) -> None:
        """Only what the very first request must not go without."""
        policy = settings.policy
        if not policy.running_mode.decides:
            return
        self.models.follow_llm(policy.senter)  # without it, its aliases would be the upstream's
        if self.notebook.may_exist(policy):  # a conversation's checkpoint may be in it
            self.notebook.follow(policy, may_create=policy.running_mode.acts)

    async def settled(self) -> None:
        """For commands, which would rather wait for the models than go on without them."""
        if self._following:
            for part in (self.models, self.plugins, self.notebook):
                await part.settled()

    async def close(self) -> None:
        for part in (self.plugins, self.notebook, self.models):
            await part.close()
