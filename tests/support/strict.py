"""The proxy in front of a strict provider, and what that provider was sent, in any format."""

import itertools
import time

from tests.support.providers import ALL, Says, client_for

DOCUMENT = "notebook_handoff:"
MARKS = ("cache_control", "prompt_cache_breakpoint")
FORMATS = ("openai-chat", "openai-responses", "anthropic")
ADVICE = "What is the best way to sync audio from three cameras?"
# A word that only the notebook knows, the fact that holds it, and a question that needs it.
FACTS = [
    ("Biscuit", "my dog is called Biscuit", "Suggest a birthday treat for my dog"),
    ("4417", "my locker number is 4417", "Write a rhyme about my locker number"),
    ("Skoda", "my car is a Skoda", "Suggest winter tyres for my car"),
    ("Tromso", "my sister lives in Tromso", "Plan a weekend visit to my sister"),
    ("Yamaha", "my piano is a Yamaha", "Draft an advert to sell my piano"),
    ("Okafor", "my dentist is Dr Okafor", "Draft a thank-you card to my dentist"),
    ("ThinkPad", "my laptop is a ThinkPad", "Suggest a docking station for my laptop"),
    ("Brompton", "my bicycle is a Brompton", "List spare parts to carry for my bicycle"),
    ("Lindqvist", "my landlord is Mr Lindqvist", "Draft a complaint to my landlord"),
    ("rhubarb", "my allotment grows rhubarb", "Plan the spring work on my allotment"),
    ("Gaggia", "my coffee machine is a Gaggia", "List steps to descale my coffee machine"),
    ("Wayfarer", "my boat is a Wayfarer", "Write a winter checklist for my boat"),
]
WORDS, _, QUESTIONS = zip(*FACTS, strict=True)


class Clock:
    """Stands in for the `time` module. It creeps, so that no two requests share a moment."""

    def __init__(self):
        self.now = time.time()

    def time(self):
        self.now += 0.001
        return self.now


class Stage:
    """One provider, running, and the proxy's policy for it."""

    def __init__(self, proxy, provider):
        self.proxy, self.provider = proxy, provider
        self.is_azure = provider.base.startswith("/openai")
        self.configure()

    def configure(self, upstream=None, **policy):
        url = self.provider.origin if self.is_azure else self.provider.url
        self.proxy.configure(upstream={"url": url} | (upstream or {}), **policy)

    @property
    def url(self):
        return self.proxy.url + (self.provider.base if self.is_azure else "/v1")

    def client(self, *history, **options):
        options = {"key": self.proxy.key} | options
        client = client_for(self.provider, self.url, **options)
        client.history += history
        return client

    async def teach(self, count=1):
        """The first facts, each in a conversation of its own."""
        for _, fact, _ in FACTS[:count]:
            await self.locally(f"Remember that {fact}")
        await self.proxy.services.notebook.caught_up(vectors=False)

    async def locally(self, words):
        # A request to forget escalates while the notebook is still writing.
        await self.proxy.server.chat.finish_shadowing()
        await self.proxy.services.notebook.caught_up(vectors=False)
        said = await self.proxy.chat().say(words)
        assert said.route != "escalate", said

    async def attempts(self, turn):
        """What the provider received during a turn, which must succeed."""
        before = len(self.provider.received)
        reply = await turn
        assert reply.ok, reply.error
        return self.provider.received[before:]

    async def play(self, client, *said):
        """The body of each turn, which must be accepted at the first attempt."""
        bodies = []
        for words in said:
            attempts = await self.attempts(client.say(words))
            errors = [each.error for each in attempts]
            assert errors == [""], (words, errors)
            bodies.append(attempts[0].body)
        return bodies


def twin(name, clock, **options):
    """A provider that no proxy stands before. Its clients need no socket."""
    return ALL[name](clock=clock.time, **options)


def instructions(tokens):
    """A system prompt that sets no role or task, which would rule out memory and local answers."""
    return "You are a helpful assistant." + " Be accurate, friendly and honest." * (tokens // 7)


def decides(text):
    return f"hermes_response:\n  decision: {text}\n  confidence: 0.9\n"


def asks_decision(asked):
    return "hermes_decision_v1" in asked.text


def adviser(asked):
    return decides("Sync by waveform.") if asks_decision(asked) else "Here is some prose."


def searcher(asked):
    """Searches the notebook when a message begins with "Dig"."""
    if "search_notebook" in asked.tools and "Dig " in asked.text and not asked.after_tool:
        return Says(calls=[("search_notebook", {"query": "my dog"})])
    return "Here is some prose."


def items(body):
    return body.get("messages") or body["input"]


def view(body):
    """What the model reads, in order. Marks and the choice of string or blocks do not count."""
    head = [body.get("tools"), _blocks(body.get("system") or body.get("instructions"))]
    return head + [
        item | {"content": _blocks(item["content"])} if "content" in item else item
        for item in items(body)
    ]


def _blocks(content):
    if isinstance(content, str):
        return [content]
    return [
        block["text"] if "text" in block else {k: v for k, v in block.items() if k not in MARKS}
        for block in content or ()
    ]


def assert_grows(bodies):
    assert len(bodies) > 1
    for earlier, later in itertools.pairwise(map(view, bodies)):
        assert later[: len(earlier)] == earlier, (earlier, later)


def is_checkpoint(text):
    """Any other document holds the person's message, or says that it follows."""
    return DOCUMENT in text and "\n  question:" not in text and "# End of the record" not in text


def checkpoint_in(body):
    said = (item["content"] for item in view(body)[2:] if item.get("role") == "user")
    texts = (block for blocks in said for block in blocks if isinstance(block, str))
    return next(filter(is_checkpoint, texts), None)
