"""What every imitation does with a request: read it, ask the script, bill it, word the reply.

A comment beside a rule names its source. "Recalled" marks a wording or figure that is widely
reported but that was not checked against a source.
"""

import contextlib
import json
import time
from dataclasses import dataclass, field, replace

from . import tokens
from .answers import Answer, Refusal
from .billing import Charge
from .prompt import Prompt
from .script import DEFAULT, Asked, Says
from .serving import serving
from .signatures import digest


@dataclass
class Received:
    body: dict | None
    key: str
    headers: dict
    status: int
    error: str


@dataclass
class Reading:
    """A request that passed the provider's checks."""

    body: dict
    key: str
    prompt: Prompt
    text: str
    tools: list
    results: list
    max_tokens: int | None
    thinks: bool
    state: dict = field(default_factory=dict)  # from a format's `read` to its `reply`


class Provider:
    """Any public attribute that is a plain value may be given as a keyword.

    A subclass supplies `new_cache`, `read` (which raises `Refusal`) and `reply`.
    Requests may name any model. The name parts the caches; limits and prices are the instance's.
    """

    format = path = model = prices = window = max_output = None
    base = "/v1"
    query = None
    max_bytes = 50 * 2**20  # not confirmed, where a subclass does not set it
    cache_minimum = 1024
    token_factor = 1.0  # an estimate, against OpenAI's tokenizer
    thinking = True
    keep_bodies = True  # a long benchmark would hold every history
    clock = staticmethod(time.time)

    def __init__(self, **options):
        for name, value in options.items():
            if not hasattr(self, name):
                raise TypeError(f"{type(self).__name__} has no option {name!r}")
            setattr(self, name, value)
        self.url = None
        self.reset()

    def reset(self):
        self.script = DEFAULT
        self.received, self.charges = [], []
        self.on_charge = None  # called with each prompt that is billed, and its charge
        self.cache = self.new_cache()

    @property
    def last(self):
        return self.received[-1]

    def bill(self, with_output=True):
        return sum(each.money if with_output else each.input_money for each in self.charges)

    @contextlib.asynccontextmanager
    async def running(self):
        async with serving(self) as self.origin:
            self.url = self.origin + self.base
            try:
                yield self
            finally:
                self.url = None

    def answer(self, body, key="k", headers=None, size=None):
        """`size` is the body's length on the wire, where there was one."""
        headers = {name.lower(): value for name, value in (headers or {}).items()}
        try:
            if (len(json.dumps(body)) if size is None else size) > self.max_bytes:
                raise self.too_large()
            answer = self._generate(self._read(body, key, headers))
        except Refusal as refusal:
            answer = self.refuse(refusal, body)
        self.record(body, key, headers, answer)
        return answer

    def record(self, body, key, headers, answer):
        kept = None
        if self.keep_bodies and isinstance(body, dict):
            # The caller may go on appending to its own list of messages.
            kept = {name: v.copy() if isinstance(v, list) else v for name, v in body.items()}
        self.received.append(Received(kept, key, headers, answer.status, answer.error))

    def _read(self, body, key, headers):
        if not isinstance(body, dict):
            raise Refusal("The request body is not a valid JSON object.")
        try:
            return self.read(body, key, headers)
        except (LookupError, TypeError, AttributeError) as error:
            # Stands for the schema errors that have no wording of their own here.
            raise Refusal(f"The request does not fit the schema: {error!r}") from error

    def _generate(self, reading):
        says = self.script
        if callable(says):
            seen = [piece.text for piece in reading.prompt.pieces]
            says = says(Asked(reading.text, reading.tools, reading.results, reading.body, seen))
        says = Says(says) if isinstance(says, str) else says
        if says.refuses:
            raise Refusal(says.refuses[1], says.refuses[0])
        says, cut = self._within_limit(says, reading)
        use = self.use_cache(reading)
        fresh = reading.prompt.tokens - use.cached - use.written
        charge = Charge(self.prices, fresh, *use, self._output(says), self.count(says.thought))
        self.charges.append(charge)
        if self.on_charge:
            self.on_charge(reading.prompt, charge)
        return self.reply(reading, says, charge, cut)

    def _within_limit(self, says, reading):
        says = says if reading.thinks else replace(says, thought="")
        limit = self.max_output if reading.max_tokens is None else reading.max_tokens
        if self._output(says) <= limit:
            return says, False
        thought = tokens.first(says.thought, limit, self.token_factor)
        text = tokens.first(says.text, limit - self.count(thought), self.token_factor)
        return replace(says, thought=thought, text=text, calls=()), True

    def _output(self, says):
        calls = (name + json.dumps(arguments) for name, arguments in says.calls)
        return sum(map(self.count, (says.thought, says.text, *calls)))

    def count(self, text):
        return tokens.count(text, self.token_factor)

    def new_id(self, prefix, number=0, length=24):
        """Unique since the last reset, and the same from run to run."""
        return prefix + digest(f"{prefix} {len(self.received)} {number}")[:length]

    def use_cache(self, reading):
        return self.cache.use(reading.prompt, self.clock())

    def credentials(self, key):
        """The headers that a client must send."""
        return {"Authorization": f"Bearer {key}"}

    def admit(self, path, query, headers):
        """The key of an HTTP request that may go on to `answer`."""
        if path != self.base + self.path:
            raise Refusal(f"Invalid URL (POST {path})", 404)
        return self.key_in(headers)

    def routed(self, path, body):
        """The body, with whatever the path adds to it."""
        return body

    def key_in(self, headers):
        scheme, _, key = headers.get("Authorization", "").partition(" ")
        if scheme != "Bearer" or not key:
            raise Refusal("You didn't provide an API key.", 401)
        return key

    def too_large(self):
        return Refusal("Request Entity Too Large", 413)

    def refuse(self, refusal, body):
        return Answer(refusal.status, self.envelope(refusal), error=str(refusal.message))

    def envelope(self, refusal):
        kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
        error = {"message": refusal.message, "type": kind, "param": None, "code": None}
        return {"error": error | refusal.fields}
