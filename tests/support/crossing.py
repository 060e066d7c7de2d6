"""A client of one format, the proxy, and a strict provider of another."""

import itertools

import pytest

from tests.support.agents import AGENTS
from tests.support.providers import ALL, Says, client_for
from tests.support.proxy import eventually

USUAL = {"chat": "openai-chat", "responses": "openai-responses", "messages": "anthropic"}
PAIRS = [(wire, USUAL[other]) for wire, other in itertools.permutations(USUAL, 2)]
# Each format once on each side is quick, and so is a stream. The rest is slow.
_QUICK = [("chat", "anthropic"), ("responses", "openai-chat"), ("messages", "openai-responses")]
every_pair = pytest.mark.parametrize(
    ("wire", "name"),
    [pytest.param(*pair, marks=() if pair in _QUICK else pytest.mark.slow) for pair in PAIRS],
)
streamed_and_not = pytest.mark.parametrize(
    "stream", [pytest.param(False, marks=pytest.mark.slow), True]
)
TASK, MORE = "Tidy up the folder", "Carry on then"
TOOLS = {"ls": lambda arguments: f"files in {arguments['path']}"}
CALLS = [("ls", {"path": 'café/日本語 "and" a long name'}), ("ls", {"path": "b"})]


def lists_twice(asked):
    return Says("Done.") if asked.after_tool else Says("Looking.", calls=CALLS)


def described(provider):
    """As an upstream in the policy."""
    query = "".join(f"?{name}={value}" for name, value in (provider.query or {}).items())
    return {"url": provider.url + query, "format": provider.format}


class Crossing:
    def __init__(self, proxy, wire, provider, logs):
        self.proxy, self.wire, self.provider, self._logs = proxy, wire, provider, logs
        self.url = f"{proxy.url}/v1"
        self.configure()

    def configure(self, upstream=None, **policy):
        self.proxy.configure(upstream=described(self.provider) | (upstream or {}), **policy)

    def agent(self, **options):
        """Through the official SDK."""
        options = {"model": self.provider.model} | options
        return AGENTS[self.wire](self.url, self.proxy.key, **options)

    def client(self, *history, **options):
        """One that shows the bytes of a reply."""
        options = {"model": self.provider.model, "key": self.proxy.key} | options
        client = client_for(ALL[USUAL[self.wire]](), self.url, **options)
        client.history += history
        return client

    @property
    def accepted(self):
        return [each.body for each in self.provider.received if not each.error]

    @property
    def refusals(self):
        """But for OpenAI's, once, of the older name for a limit."""
        errors = [each.error for each in self.provider.received if each.error]
        return errors[1:] if errors and "Use 'max_completion_tokens'" in errors[0] else errors

    async def logged(self, count=1):
        """The last of so many requests."""

        def records():
            return [each for each in self._logs if each["event"] == "request"][count - 1 :]

        return (await eventually(records))[-1]
