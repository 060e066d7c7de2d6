"""The process of a proxy that `run` has started. Its one argument is JSON."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

from senter_proxy.cli.run.matching import with_providers
from senter_proxy.cli.run.sharing import Sharing
from senter_proxy.cli.serve import serve_from
from senter_proxy.failure import Quotable
from senter_proxy.policy.documents import Document, PolicyError
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Sources
from senter_proxy.policy.schema import Policy
from senter_proxy.upstreams.destinations import destinations


@dataclass(frozen=True)
class RunSources(Sources):
    kept: dict[str, str] = field(default_factory=dict)
    at_start: object = None

    def load_policy(self, draft: Document | None = None) -> Policy:
        policy = super().load_policy(draft)
        if _wiring(policy) != self.at_start:  # one provider's key might reach another
            raise PolicyError("upstream: a new URL or key applies once every `run` has ended")
        return with_providers(policy, self.kept)


def _wiring(policy: Policy) -> object:
    ends = [(each.url, each.discloses_key) for each in destinations(policy).values()]
    return ends, policy.upstream.api_key_env, policy.upstream.messages.api_key_env


def main() -> None:
    asked = json.loads(sys.argv[1])
    home, policies = Home(Path(asked["home"])), asked["policies"] and Path(asked["policies"])
    Sharing(home).stop_after_the_last_run()
    try:
        at_start = _wiring(Sources(home, policies, asked["flags"]).load_policy())
        sources = RunSources(home, policies, asked["flags"], asked["kept"], at_start)
        serve_from(sources, "127.0.0.1", asked["port"], None)
    except Quotable as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
