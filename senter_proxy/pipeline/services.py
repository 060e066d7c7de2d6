"""What the pipeline's stages share between requests: models, plugins and the notebook."""

import time
from collections.abc import Callable

from senter_proxy.answers.plugins.hosting.host import Plugins
from senter_proxy.dispatch.dispatcher import Dispatcher
from senter_proxy.handoff.cost.ledgers import Ledgers
from senter_proxy.handoff.cost.outlines import Outlines
from senter_proxy.handoff.prepare import Preparer
from senter_proxy.models.roster import Models
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.notebook.store.location import Location
from senter_proxy.pipeline.joining import Joining
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.schema import Policy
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
        self.joining = Joining(self.notebook)
        self.ledgers = Ledgers(self.notebook)
        self.outlines = Outlines()
        self.preparer = Preparer(self.notebook, self.models)
        self.profiles = Profiles()
        self.refused_keys = RefusedKeys()
        self.threads = Threads()
        self.dispatcher = Dispatcher(self.models, clock)
        self._home, self._home_only = home, home_only
        self._following: Settings | None = None

    def follow(self, settings: Settings, may_write: bool = True) -> None:
        """Load, in the background, whatever these settings need."""
        policy, mode = settings.policy, settings.policy.running_mode
        if settings is self._following or not (mode.decides or policy.is_wired):
            return
        self._following = settings
        self.models.follow(policy)
        self.follow_wiring(policy, may_write)
        if mode.decides:
            self.plugins.follow(policy)
            self.notebook.follow(policy, may_create=may_write and mode.acts)

    def follow_wiring(self, policy: Policy, may_create: bool = True) -> None:
        """No request may come before this, or it would pass every budget."""
        if not policy.is_wired:
            return
        self.models.follow_llm(policy.senter)
        if any(rule.examples for rule in policy.private_rules):
            self.models.follow(policy)
        url = None if self._home_only else Location.of(self._home, policy.notebook).database_url
        if url or may_create or self._home.dispatch.exists():
            self.dispatcher.store.use(url or self._home.dispatch)

    def resume(self, settings: Settings) -> None:
        """Only what the very first request must not go without."""
        policy = settings.policy
        self.follow_wiring(policy)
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
        for part in (self.joining, self.dispatcher, self.plugins, self.notebook, self.models):
            await part.close()
