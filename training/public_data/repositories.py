"""The public repositories, each pinned to a commit, and the reading of their files."""

from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from pydantic import TypeAdapter, ValidationError

RAW_FILES = "https://raw.githubusercontent.com"
TIMEOUT_S = 60


class BadSource(Exception):
    """A source is missing, or is not in the form that its reader knows."""


@dataclass(frozen=True)
class Repository:
    name: str
    commit: str
    licence: str

    @property
    def folder(self):
        return self.name.partition("/")[2]


REPOSITORIES = {
    "clinc150": Repository(
        "clinc/oos-eval", "828f8093932c8fe6ca7936c3d2e52903b1c523de", "CC BY 3.0"
    ),
    "slurp": Repository(
        "pswietojanski/slurp", "8eb16545762be97ace75334109d73824217311f1", "CC BY 4.0"
    ),
    "snips": Repository("sonos/nlu-benchmark", "b86ac7f1577868c42158d0dec77db50956046696", "CC0"),
    "sgd": Repository(
        "google-research-datasets/dstc8-schema-guided-dialogue",
        "e852981ae34990f4358979625854259302feaa78",
        "CC BY-SA 4.0",
    ),
    "self_instruct": Repository(
        "yizhongw/self-instruct", "0b26ccaa415992100fa32df62d41b994cf928e23", "Apache-2.0"
    ),
    "gsm8k": Repository(
        "openai/grade-school-math", "3101c7d5072418e28b9008a6636bde82a006892c", "MIT"
    ),
    "arena_hard": Repository(
        "lmarena/arena-hard-auto", "a9e743cc0b2c769219d2c4dd573af3d6da17698b", "Apache-2.0"
    ),
    "mt_bench": Repository(
        "lm-sys/FastChat", "5ecb45a84e2f5f71a98680d7b82dd31c3e0d73c3", "Apache-2.0"
    ),
    "locomo": Repository(
        "snap-research/locomo", "3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376", "CC BY-NC 4.0"
    ),
    "bfcl": Repository(
        "ShishirPatil/gorilla", "6ea57973c7a6097fd7c5915698c54c17c5b1b6c8", "Apache-2.0"
    ),
    "tau_bench": Repository(
        "sierra-research/tau-bench", "59a200c6d575d595120f1cb70fea53cef0632f6b", "MIT"
    ),
}


@dataclass(frozen=True)
class Files:
    """One repository's files: from its checkout in `checkouts`, or else from `host`."""

    repository: Repository
    checkouts: Path | None
    host: str

    def json(self, path, shape):
        return self._parsed(self._read(path), TypeAdapter(shape), path)

    def json_lines(self, path, shape):
        lines, adapter = enumerate(self._read(path).splitlines(), 1), TypeAdapter(shape)
        return [self._parsed(line, adapter, f"{path}, line {n}") for n, line in lines if line]

    def changed(self, what):
        name, commit = self.repository.name, self.repository.commit
        return BadSource(f"{name} is not in the format of commit {commit}: {what}")

    def _parsed(self, content, adapter, place):
        try:
            return adapter.validate_json(content)
        except ValidationError as error:
            first = error.errors()[0]
            parts = (place, ".".join(map(str, first["loc"])), first["msg"])
            raise self.changed(": ".join(filter(None, parts))) from None

    def _read(self, path):
        name, commit = self.repository.name, self.repository.commit
        if self.checkouts:
            checkout = self.checkouts / self.repository.folder
            if not checkout.is_dir():
                raise BadSource(f"{checkout} is missing: clone {name} there, at commit {commit}")
            try:
                return (checkout / path).read_bytes()
            except OSError as error:
                reason = f"{error.strerror}; is the checkout at commit {commit}?"
                raise BadSource(f"cannot read {checkout / path}: {reason}") from None
        url = f"{self.host.rstrip('/')}/{name}/{commit}/{path}"
        try:
            with urlopen(url, timeout=TIMEOUT_S) as reply:
                return reply.read()
        except (OSError, HTTPException, ValueError) as error:
            raise BadSource(f"cannot fetch {url}: {error}") from None
