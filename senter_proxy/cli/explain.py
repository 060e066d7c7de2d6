import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from senter_proxy.cli.options import (
    HomeOption,
    JsonOption,
    PoliciesOption,
    reports_mistakes,
    sources_from,
)
from senter_proxy.failure import Quotable
from senter_proxy.turn import Inbound, Json

if TYPE_CHECKING:
    from senter_proxy.policy.loading import Sources


@reports_mistakes
def explain(
    message: Annotated[str | None, typer.Argument(help="What the person says.")] = None,
    request: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A chat-completions body; - for stdin.")
    ] = None,
    system: Annotated[str | None, typer.Option(help="A system prompt for the message.")] = None,
    after: Annotated[str | None, typer.Option(help="The reply that the message follows.")] = None,
    user: Annotated[str | None, typer.Option(help="As X-Senter-User.")] = None,
    model: Annotated[str, typer.Option(help="The model that the client names.")] = "default",
    as_json: JsonOption = False,
    policies: PoliciesOption = None,
    home: HomeOption = None,
) -> None:
    """Show what the proxy would do with a message, and why. OPENAI_API_KEY selects the notebook."""
    import asyncio

    from senter_proxy.cli.running import ask_proxy

    if (message is None) == (request is None):
        raise Quotable("give either a message or --request FILE")
    if request is not None:
        body = sys.stdin.buffer.read() if str(request) == "-" else request.read_bytes()
    else:
        said = (("system", system), ("assistant", after), ("user", message))
        messages = [{"role": role, "content": text} for role, text in said if text is not None]
        body = json.dumps({"model": model, "messages": messages}).encode()
    key = os.environ.get("OPENAI_API_KEY")
    given = {"authorization": key and f"Bearer {key}", "x-senter-user": user}
    headers = {name: value for name, value in given.items() if value}
    sources = sources_from(home, policies)
    explained = None if policies else ask_proxy(sources.home, "/senter/explain", body, headers)
    explained = explained or asyncio.run(_explain_here(sources, body, headers))
    typer.echo(json.dumps(explained, indent=2) if as_json else _readable(explained).rstrip())


async def _explain_here(sources: "Sources", body: bytes, headers: dict[str, str]) -> Json:
    import logging
    import time

    from senter_proxy.logs import configure_logging
    from senter_proxy.pipeline.pipeline import Pipeline
    from senter_proxy.pipeline.services import Services
    from senter_proxy.server.routes.explain import explain

    configure_logging(logging.WARNING)
    settings, pipeline = sources.load(), Pipeline(Services(sources.home, indexed=False))
    try:
        pipeline.services.follow(settings, may_write=False)
        await pipeline.services.settled()
        return await explain(pipeline, Inbound(body, headers, time.time()), settings)
    finally:
        await pipeline.services.close()


def _readable(explained: Json) -> str:
    from senter_proxy.wire import yaml_text

    return yaml_text.dump(explained)
