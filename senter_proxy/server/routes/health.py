"""What GET /health says: whether everything has loaded, and what is wrong."""

import time

from senter_proxy import __version__, supervision
from senter_proxy.notebook.content.scope import scope_notice
from senter_proxy.pipeline.services import Services
from senter_proxy.policy.schema import Policy
from senter_proxy.turn import Json


async def health(
    services: Services, policy: Policy, exposed: bool, own_problems: dict[str, str | None]
) -> Json:
    models, plugins, notebook = services.models, services.plugins, services.notebook
    dispatcher, now = services.dispatcher, time.time()
    writer = notebook.upkeep.queue
    standings = await dispatcher.budgets.standings(policy.budgets, None, now)
    resting = dispatcher.rests.causes(now) if policy.has_a_choice else {}
    problems = {
        **models.problems,
        **plugins.problems,
        **own_problems,
        "window": services.profiles.problem,
        "notebook": notebook.problem,
        "writer": writer.delay,
        "index": notebook.index and notebook.index.problem,
        "dispatch": dispatcher.store.problem,
        **supervision.problems(),
        **{f"upstream {name}": f"resting after {cause}" for name, cause in resting.items()},
        **{f"budget {each.budget.name}": each.warning for each in standings},
    }
    loaded = models.ready and plugins.ready and notebook.ready
    shares = {each.budget.name: round(each.share, 4) for each in standings}
    return ({"budgets": shares} if shares else {}) | {
        "service": "ok",
        "version": __version__,
        "mode": policy.running_mode,
        "configured_mode": policy.mode,
        "ready": loaded or not policy.running_mode.decides,
        "memory": scope_notice(policy.notebook, exposed) or "shared by each owner's conversations",
        "models": models.on_demand,
        "backlog": await notebook.backlog(),
        "dropped": dict(writer.losses.by_kind),
        "task_failures": dict(supervision.failures),
        "problems": {part: problem for part, problem in problems.items() if problem},
    }
