"""Model files from a folder or from Hugging Face. For child processes: it blocks."""

import contextlib
import os
import re
import sys
from pathlib import Path

# Progress bars stay; the client's retries and advice would bury our one message.
os.environ.setdefault("HF_HUB_VERBOSITY", "error")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import huggingface_hub
import huggingface_hub.errors
from huggingface_hub import constants, scan_cache_dir

from senter_proxy.failure import Unavailable

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:[/:](.+))?")
PREFERRED_QUANTISATION = "q4_k_m"


def model_file(source: str, filename: str) -> Path:
    """One file of a folder or a hub repository. A cached copy needs no network."""
    folder = Path(source).expanduser()
    if folder.is_dir() or not _HUB_NAME.fullmatch(source):
        if not (folder / filename).is_file():
            raise Unavailable(f"{folder / filename} does not exist")
        return folder / filename
    if isinstance(cached := huggingface_hub.try_to_load_from_cache(source, filename), str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(source, filename))
    except Exception as error:
        raise _download_failed(f"{source}/{filename}", error) from None


def gguf_file(source: str) -> Path:
    """A path, `owner/repo/file.gguf`, `owner/repo:quantisation` or `owner/repo`."""
    path = Path(source).expanduser()
    if path.is_file():
        return path
    named = _HUB_NAME.fullmatch(source)
    if not named or named[1].endswith(".gguf") or Path(named[1]).exists():
        raise Unavailable(f"{path} is not a file; check senter.llm or --senter-model")
    repo, wanted = named[1], named[2] or ""
    return model_file(repo, wanted if wanted.endswith(".gguf") else _choose_gguf(repo, wanted))


def _choose_gguf(repo: str, quantisation: str) -> str:
    """A copy in the cache comes first, so that a start needs no network."""
    if len(cached := _fitting(_cached_files(repo), quantisation)) == 1:
        return cached[0]
    try:
        files = huggingface_hub.HfApi().list_repo_files(repo)
    except Exception as error:
        raise _download_failed(repo, error) from None
    if len(fitting := _fitting(files, quantisation)) != 1:
        listed = ", ".join(_fitting(files, ".gguf")) or "none"
        raise Unavailable(f"name one GGUF file of {repo}; it has: {listed}")
    return fitting[0]


def _fitting(files: list[str], quantisation: str) -> list[str]:
    models = [name for name in files if name.endswith(".gguf") and "mmproj" not in name]
    if len(models) == 1 and not quantisation:
        return models
    return [
        name for name in models if (quantisation or PREFERRED_QUANTISATION).lower() in name.lower()
    ]


def _cached_files(repo: str) -> list[str]:
    with contextlib.suppress(huggingface_hub.errors.CacheNotFound):
        cached = (
            each for each in scan_cache_dir(constants.HF_HUB_CACHE).repos if each.repo_id == repo
        )
        return [file.file_name for each in cached for rev in each.revisions for file in rev.files]
    return []


def _download_failed(what: str, error: Exception) -> Unavailable:
    return Unavailable(
        f"cannot download {what} ({type(error).__name__}); check the name and the network, "
        "or point the setting at a local copy"
    )


if __name__ == "__main__":
    for name in sys.argv[2:]:
        print(model_file(sys.argv[1], name))
