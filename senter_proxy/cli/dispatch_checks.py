"""What `doctor` finds wrong with dispatch: its store, and rules that cannot work."""

from collections.abc import Iterator
from contextlib import closing

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.maintenance.checkup import Check
from senter_proxy.notebook.store.database import Database
from senter_proxy.policy.home import Home
from senter_proxy.policy.schema import Policy
from senter_proxy.upstreams.listings import may_be_a_provider


def check_dispatch(policy: Policy, home: Home) -> list[Check]:
    """In PostgreSQL, the store is checked with the notebook."""
    has_file = policy.is_wired and home.dispatch.exists() and not policy.notebook.database_url
    return [*([_store(home)] if has_file else []), *_without_a_model(policy)]


def _store(home: Home) -> Check:
    try:
        with closing(Database(home.dispatch, as_found=True)) as store, store.reading() as db:
            problem = store.examine(db)
    except Unavailable as error:
        problem = str(error)
    mend = f"restore {home.dispatch}; deleting it resets budgets and releases private conversations"
    return (
        Check("fail", "dispatch", problem, mend)
        if problem
        else Check("ok", "dispatch", str(home.dispatch))
    )


def _without_a_model(policy: Policy) -> Iterator[Check]:
    ways = [(f"rule {r.name}", r.to) for r in policy.dispatch if not r.model]
    ways += [(f"rule {r.name}", r.to) for r in policy.escalation.rules if r.to]
    ways += [(f"budget {each.name}", each.then) for each in policy.budgets]
    for part, name in ways:
        upstream = policy.upstreams.get(name)
        if upstream and not upstream.model and may_be_a_provider(upstream.url):
            detail = f"{name} is sent the client's model name, which may be another provider's"
            yield Check("warn", part, detail, f"set upstreams.{name}.model")
