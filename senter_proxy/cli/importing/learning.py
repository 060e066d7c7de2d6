"""Learning from stored messages, as the proxy would if it were running."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from senter_proxy.models.roster import Models
from senter_proxy.notebook.learning.learner import Learner
from senter_proxy.notebook.load_meter import LoadMeter
from senter_proxy.notebook.problems import Problems
from senter_proxy.notebook.store.database import Database
from senter_proxy.policy.modes import Mode
from senter_proxy.policy.schema import Policy
from senter_proxy.supervision import stop

LOOK_EVERY_S = 0.1


@contextlib.asynccontextmanager
async def models_for(policy: Policy) -> AsyncIterator[Models]:
    """In any mode, and without the local LLM."""
    senter = policy.senter.model_copy(update={"llm": None})
    models = Models()
    models.follow(policy.model_copy(update={"mode": Mode.ACTIVE, "senter": senter}))
    try:
        await models.settled()
        yield models
    finally:
        await models.close()


async def learn(
    store: Database, models: Models, policy: Policy, show: Callable[[int, int], None]
) -> str | None:
    """Returns why it could not finish."""

    async def after_erasure() -> None:
        """A proxy has ledgers in its memory to drop. Here there are none."""

    learner = Learner(
        store, models, LoadMeter(lambda: 0), lambda: policy.notebook.learn, after_erasure
    )
    problems, total = Problems(), await learner.backlog()
    reading = asyncio.create_task(learner.run(problems))
    try:
        while not problems.first and (left := await learner.backlog()):
            show(total - left, total)
            await asyncio.sleep(LOOK_EVERY_S)
    finally:
        await stop(reading)
    failures = (cause for part, cause in models.problems.items() if part != "tokens")
    if problem := problems.first or next(filter(None, failures), None):
        return problem
    show(total, total)
    return None
