"""Rebuilding another's Responses reply around other text. Its reasoning and item ids stay.

A stored response gets an id of ours, since the upstream's copy is not what the client was shown.
"""

import itertools
from collections.abc import Iterator

from senter_proxy.turn import Json, Turn
from senter_proxy.wire.responses.response_ids import NewIds
from senter_proxy.wire.responses.responses_reply import ECHOED
from senter_proxy.wire.retexting import Retexter

_DELTA = "response.output_text.delta"


def with_text(response: Json, text: str, turn: Turn) -> Json:
    return _under_our_id(_retold(response, text), turn, NewIds(turn.body, text))


def _under_our_id(response: Json, turn: Turn, ids: NewIds) -> Json:
    response = ECHOED | response  # some servers leave these out, and SDKs' types require them
    if turn.body.get("store") is False:
        return response
    previous = turn.as_sent.get("previous_response_id")
    return response | {"id": ids.response, "previous_response_id": previous}


def _retold(response: Json, text: str) -> Json:
    """The first text part takes it all."""
    texts = itertools.chain([text], itertools.repeat(""))
    output = [_with_texts(item, texts) for item in response.get("output") or ()]
    return (
        response | {"output": output} | ({"output_text": text} if "output_text" in response else {})
    )


def _with_texts(item: Json, texts: Iterator[str]) -> Json:
    if item.get("type") != "message":
        return item
    parts = [
        part | {"text": next(texts)} if part.get("type") == "output_text" else part
        for part in item.get("content") or ()
    ]
    return item | {"content": parts}


class ResponsesRetexter(Retexter):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._numbers = itertools.count()
        self._ids: NewIds | None = None

    def saying(self, text: str) -> list[Json]:
        return list(map(self._sent, super().saying(text)))

    def ending(self, whole_text: str) -> list[Json]:
        if self._ids:
            self._ids.written(whole_text)
        return [self._sent(self._retold(event, whole_text)) for event in self._after]

    def _parted(self, event: Json) -> tuple[str, Json | None]:
        return (event["delta"], None) if event.get("type") == _DELTA else ("", event)

    def _delta(self, like: Json, text: str) -> Json:
        return like | {"delta": text}

    def _retold(self, event: Json, text: str) -> Json:
        if "response" in event:
            return event | {"response": _retold(event["response"], text)}
        like = self._like or {}
        if any(
            event.get(at, like.get(at)) != like.get(at) for at in ("output_index", "content_index")
        ):
            text = ""
        if "item" in event:
            texts = itertools.chain([text], itertools.repeat(""))
            return event | {"item": _with_texts(event["item"], texts)}
        if (event.get("part") or {}).get("type") == "output_text":
            return event | {"part": event["part"] | {"text": text}}
        return event | {"text": text} if event.get("type") == "response.output_text.done" else event

    def _sent(self, event: Json) -> Json:
        event = event | {"sequence_number": next(self._numbers)}
        if "response" not in event:
            return event
        self._ids = self._ids or NewIds(self._turn.body, None, event["response"].get("id"))
        return event | {"response": _under_our_id(event["response"], self._turn, self._ids)}
