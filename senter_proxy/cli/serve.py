import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from senter_proxy.cli.options import (
    HomeOption,
    PoliciesOption,
    mode_names,
    reports_mistakes,
    sources_from,
)

if TYPE_CHECKING:
    from senter_proxy.policy.loading import Sources


@reports_mistakes
def serve(
    upstream: Annotated[
        str | None, typer.Option(metavar="URL", help="Base URL, such as http://127.0.0.1:8080/v1.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="Address to listen on. Beyond loopback, the policy needs keys.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="Port to listen on.")] = 11500,
    policies: PoliciesOption = None,
    home: HomeOption = None,
    mode: Annotated[
        str | None,
        typer.Option(
            metavar="MODE",
            autocompletion=mode_names,
            help="off, shadow, canary or active, for this run.",
        ),
    ] = None,
    senter_model: Annotated[
        str | None, typer.Option(metavar="GGUF|REPO|URL", help="A local LLM.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append each chat exchange, for replay.")
    ] = None,
) -> None:
    """Run the proxy, and print the link to its dashboard."""
    sources = sources_from(home, policies, upstream=upstream, mode=mode, senter_model=senter_model)
    serve_from(sources, host, port, record)


def serve_from(sources: "Sources", host: str, port: int, record: Path | None) -> None:
    gc.disable()  # what is imported lives for good, so collecting it would only take time
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin; children inherit it
    import uvloop

    from senter_proxy.logs import configure_logging
    from senter_proxy.policy.reload import LiveSettings
    from senter_proxy.server import serving

    os.umask(0o077)
    configure_logging()
    live = LiveSettings(sources)
    gc.freeze()
    # At the usual 700, reading one request sets off several collections. The middle generation
    # is kept small, since nothing else runs while it is collected.
    gc.set_threshold(20_000, 1, 50)
    gc.enable()
    sys.setswitchinterval(0.001)  # so that a busy thread holds up the relay only briefly
    uvloop.run(serving.serve(live, host, port, record))
