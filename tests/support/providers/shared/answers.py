"""What a provider sends back."""

import json
from dataclasses import dataclass
from typing import NamedTuple


class Event(NamedTuple):
    data: dict | str | None = None
    name: str = ""
    comment: str = ""

    def encode(self):
        if self.comment:
            return f": {self.comment}\n\n".encode()
        data = self.data if isinstance(self.data, str) else json.dumps(self.data)
        name = f"event: {self.name}\n" if self.name else ""
        return f"{name}data: {data}\n\n".encode()


@dataclass(frozen=True)
class Answer:
    status: int
    body: dict | list | None = None
    events: list | None = None  # in place of the body, for a stream
    error: str = ""  # the message of a refusal, or of an error inside a 200
    padding: str = ""  # white space before the body, which keeps a connection alive

    def chunks(self):
        if self.events is None:
            return [(self.padding + json.dumps(self.body)).encode()]
        return [event.encode() for event in self.events]


class Refusal(Exception):
    """`fields` go into the provider's own envelope."""

    def __init__(self, message, status=400, **fields):
        super().__init__(message)
        self.message, self.status, self.fields = message, status, fields
