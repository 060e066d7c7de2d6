"""What GET /health says: whether everything has loaded, and what is wrong."""

from senter_proxy import __version__
from senter_proxy.pipeline.services import Services
from senter_proxy.policy.schema import Policy
from senter_proxy.turn import Json


async def health(services: Services, policy: Policy, own_problems: dict[str, str | None]) -> Json:
    models, plugins, notebook = services.models, services.plugins, services.notebook
    problems = {
        **models.problems,
        **plugins.problems,
        **own_problems,
        "window": services.profiles.problem,
        "notebook": notebook.problem,
        "index": notebook.index and notebook.index.problem,
    }
    loaded = models.ready and plugins.ready and notebook.ready
    return {
        "service": "ok",
        "version": __version__,
        "mode": policy.running_mode,
        "configured_mode": policy.mode,
        "ready": loaded or not policy.running_mode.decides,
        "backlog": await notebook.backlog(),
        "problems": {part: problem for part, problem in problems.items() if problem},
    }
