"""What `doctor` checks. It changes no setting and no notebook, and asks no LLM to write."""

import asyncio
import logging
import os
import shutil
from collections.abc import AsyncIterator

from senter_proxy.answers.plugins.hosting.host import Plugins
from senter_proxy.answers.plugins.hosting.slot import Slot
from senter_proxy.cli.dispatch_checks import check_dispatch
from senter_proxy.cli.memory_checks import check_memory_models
from senter_proxy.cli.running import ask_proxy
from senter_proxy.cli.upstream_checks import PATIENCE_S, check_local_llm, check_upstreams
from senter_proxy.failure import Quotable, describe
from senter_proxy.logs import configure_logging
from senter_proxy.models.roster import Models
from senter_proxy.notebook.maintenance.checkup import Check, check_notebook
from senter_proxy.notebook.store.location import Location
from senter_proxy.policy.documents import PolicyError
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Sources
from senter_proxy.policy.modes import Mode
from senter_proxy.policy.schema import Policy

LITTLE_ROOM = 200 * 2**20


async def examine(sources: Sources) -> list[Check]:
    try:
        settings = sources.load()
    except PolicyError as error:
        mend = "correct that line, then run doctor again: the other checks need the policy"
        return [Check("fail", "policy", str(error), mend)]
    configure_logging(logging.CRITICAL)  # what would be logged is among the checks
    policy, models = settings.policy, Models()
    plugins = Plugins(sources.home, models)
    try:
        # In `off` none would be loaded, and there would be nothing to report.
        models.follow(policy.model_copy(update={"mode": Mode.SHADOW}))
        plugins.follow(policy)
        await asyncio.gather(models.settled(), plugins.settled())
        return [
            _policy(sources, policy),
            _home(sources.home),
            *[check async for check in _models(models, policy)],
            *await asyncio.to_thread(check_notebook, Location.of(sources.home, policy.notebook)),
            *await _plugins(plugins, policy),
            *await check_upstreams(policy, sources.home),
            *await asyncio.to_thread(check_dispatch, policy, sources.home),
            *await asyncio.to_thread(_truncation, sources.home),
        ]
    finally:
        await plugins.close()
        await models.close()


def _policy(sources: Sources, policy: Policy) -> Check:
    if policy.running_mode is not policy.mode:
        detail = f"{policy.mode} is not acknowledged, so it runs as shadow"
        return Check("warn", "policy", detail, f"senter-proxy mode {policy.mode}")
    own = sources.user_policy if sources.user_policy.exists() else "the defaults"
    return Check("ok", "policy", f"{own}, in {policy.mode} mode")


def _home(home: Home) -> Check:
    folder = next(path for path in (home.path, *home.path.parents) if path.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        mend = "make it a folder that you own, or choose another with --home"
        return Check("fail", "home", f"cannot write to {folder}", mend)
    if (free := shutil.disk_usage(folder).free) < LITTLE_ROOM:
        return Check("warn", "home", f"only {free >> 20} MB are free", "free some disk space")
    if folder == home.path and folder.stat().st_mode & 0o077:
        return Check("warn", "home", f"others can open {folder}", f"chmod 700 {folder}")
    return Check("ok", "home", str(home.path))


async def _models(models: Models, policy: Policy) -> AsyncIterator[Check]:
    problems, senter = models.problems, policy.senter
    if problems["encoder"]:
        mend = "let it reach Hugging Face once, or set senter.encoder to a folder with a copy"
        yield Check("fail", "encoder", problems["encoder"], mend)
    else:
        yield Check("ok", "encoder", senter.encoder)
    for check in check_memory_models(senter, problems["tagger"]):
        yield check
    if problem := problems["tokens"] or (not models.tokens.ready and "it is still downloading"):
        mend = "check tokens.encoding and the network; until then, counts are estimates"
        yield Check("warn", "tokens", problem, mend)
    else:
        yield Check("ok", "tokens", policy.tokens.encoding)
    if senter.llm and "://" in senter.llm:
        yield await check_local_llm(policy)
    elif problems["llm"]:
        yield Check("fail", "local LLM", problems["llm"], "correct senter.llm, or set it to null")
    else:
        yield Check("ok", "local LLM", senter.llm or "none is set, and none is needed")


async def _plugins(plugins: Plugins, policy: Policy) -> list[Check]:
    async def checked(intent: str, slot: Slot) -> Check:
        problem = slot.problem
        try:
            async with asyncio.timeout(PATIENCE_S):
                if problem is None:
                    await slot.plugin.check(plugins.work(policy, "", lambda _: None))
        except TimeoutError:
            problem = f"its service did not answer in {PATIENCE_S} s"
        except Exception as error:
            problem = describe(error)
        mend = f"start its service, correct plugins.{intent}, or set that to false"
        part = f"plugin {intent}"
        return Check("fail", part, problem, mend) if problem else Check("ok", part, "on")

    running = await asyncio.gather(*(checked(*each) for each in plugins.slots.items()))
    broken = [
        Check("fail", part, problem, "upgrade or uninstall its package")
        for part, problem in plugins.problems.items()
        if problem and part not in (check.part for check in running)
    ]
    return [*running, *broken]


def _truncation(home: Home) -> list[Check]:
    """Only a running proxy can have seen it."""
    try:
        problems = (ask_proxy(home, "/health") or {}).get("problems", {})
    except Quotable:
        return []
    cause, _, mend = problems.get("window", "").rpartition("; ")
    return [Check("warn", "window", cause, mend)] if cause else []
