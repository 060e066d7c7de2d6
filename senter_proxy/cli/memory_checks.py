"""What `doctor` says of the memory's models. It only looks for the large ones, and fetches none."""

from collections.abc import Iterator
from pathlib import Path

from senter_proxy.models.understanding.recipes import converted_folder
from senter_proxy.notebook.maintenance.checkup import Check
from senter_proxy.policy.schema import Senter


def check_memory_models(senter: Senter, tagger_problem: str | None) -> Iterator[Check]:
    if tagger_problem:
        mend = "let it reach Hugging Face once, or set senter.tagger to a folder with a copy"
        yield Check("fail", "tagger", f"{tagger_problem}; nothing is learned without it", mend)
    else:
        yield Check("ok", "tagger", senter.tagger)
    yield _on_demand("multilingual", senter.multilingual)
    yield _on_demand("reader", senter.reader)


def _on_demand(name: str, source: str | None) -> Check:
    part = f"{name} model"
    if source is None:
        return Check("ok", part, "switched off")
    try:
        folder = converted_folder(name, source)
    except OSError as error:  # its name depends on files that come with the package
        return Check("fail", part, f"{error.filename}: {error.strerror}", "reinstall senter-proxy")
    if folder.exists():
        return Check("ok", part, f"{source} is there, in {folder}")
    if Path(source).expanduser().is_dir():
        return Check("ok", part, f"{source} is there, and is converted when first needed")
    if source.startswith(("/", "~", ".")):
        mend = f"correct senter.{name}, or set it to null"
        return Check("fail", part, f"{source} is not a folder", mend)
    return Check("ok", part, f"{source} is not yet downloaded; it is fetched when first needed")
