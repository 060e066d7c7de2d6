"""Responses replies, plain and streamed: reading another's and writing our own."""

import itertools
from collections.abc import Iterable

from senter_proxy.turn import Json, Reply, Turn
from senter_proxy.wire import sse
from senter_proxy.wire.coding import Unreadable, parse_object, serialise
from senter_proxy.wire.responses.response_ids import NewIds
from senter_proxy.wire.responses.responses_request import assistants
from senter_proxy.wire.writer import ReplyWriter, counts, usage

LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
# What a response repeats of its request, with the value that it has when the request is silent.
ECHOED: Json = {
    "instructions": None,
    "max_output_tokens": None,
    "metadata": {},
    "parallel_tool_calls": True,
    "previous_response_id": None,
    "temperature": 1.0,
    "tool_choice": "auto",
    "tools": [],
    "top_p": 1.0,
}


def read_reply(body: bytes, streamed: bool) -> Reply:
    response = _assembled(sse.data_in(body)) if streamed else parse_object(body)
    if response.get("error"):
        raise Unreadable
    said, used = assistants(response["output"]), response.get("usage") or {}
    cut_by = (response.get("incomplete_details") or {}).get("reason")
    finish_reasons = {
        "completed": "tool_calls" if said.tool_calls else "stop",
        "incomplete": "content_filter" if cut_by == "content_filter" else "length",
    }
    details = used.get("input_tokens_details") or {}
    cache = details.get("cached_tokens"), details.get("cache_write_tokens")
    return Reply(
        text=said.text,
        finish_reason=finish_reasons.get(response.get("status") or "completed"),
        tool_calls=said.tool_calls,
        usage=usage(used["input_tokens"], used["output_tokens"], *cache) if used else None,
        id=response.get("id"),
        model=response.get("model"),
    )


def _assembled(events: Iterable[str]) -> Json:
    response: Json = {"status": "in_progress"}
    items = []
    # Deltas are most of a stream, and the finished items repeat them.
    for event in map(parse_object, (data for data in events if _may_matter(data))):
        if event.get("type") == "response.output_item.done":
            items.append(event["item"])
        elif event.get("type") in LAST_EVENTS:
            response = {"status": event["type"].partition(".")[2]} | event["response"]
    return response | {"output": response.get("output") or items}


def _may_matter(data: str) -> bool:
    return any(kind in data for kind in ("response.output_item.done", *LAST_EVENTS))


def recount(event: Json, prompt_tokens: int) -> None:
    if used := (event.get("response") or event).get("usage"):
        used |= {
            "input_tokens": prompt_tokens,
            "total_tokens": prompt_tokens + used["output_tokens"],
        }


def message_item(item_id: str, text: str | None, status: str = "completed") -> Json:
    content = [] if text is None else [_part(text)]
    return {
        "id": item_id,
        "type": "message",
        "role": "assistant",
        "status": status,
        "content": content,
    }


def _part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


class Writer(ReplyWriter):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self._numbers = itertools.count()
        self._ids: NewIds

    def whole(self, reply: Reply) -> bytes:
        self._ids = NewIds(self._turn.body, reply.text)
        if not self._turn.stream:
            return serialise(self._finished(reply))
        return self._begun() + self.delta({"content": reply.text}) + self._ended(reply)

    def opening(self, prompt_tokens: int) -> bytes:
        self._ids = NewIds(self._turn.body, None)
        return self._begun()

    def delta(self, delta: Json) -> bytes:
        text = delta.get("content")
        return self._of_part("output_text.delta", delta=text, logprobs=[]) if text else b""

    def keep_alive(self) -> bytes:
        # An event, since Codex's idle timer ignores comments.
        return self._event("in_progress", response=self._response("in_progress"))

    def ending(self, reply: Reply) -> bytes:
        self._ids.written(reply.text)
        return self._ended(reply)

    def _begun(self) -> bytes:
        item = message_item(self._ids.item, None, "in_progress")
        return (
            self._event("created", response=self._response("in_progress"))
            + self.keep_alive()
            + self._event("output_item.added", output_index=0, item=item)
            + self._of_part("content_part.added", part=_part(""))
        )

    def _ended(self, reply: Reply) -> bytes:
        response = self._finished(reply)
        return (
            self._of_part("output_text.done", text=reply.text, logprobs=[])
            + self._of_part("content_part.done", part=_part(reply.text))
            + self._event("output_item.done", output_index=0, item=response["output"][0])
            + self._event(response["status"], response=response)
        )

    def _finished(self, reply: Reply) -> Json:
        status = "incomplete" if reply.finish_reason == "length" else "completed"
        prompt, output, cached = counts(reply)
        return self._response(status) | {
            "output": [message_item(self._ids.item, reply.text, status)],
            "incomplete_details": {"reason": "max_output_tokens"}
            if status != "completed"
            else None,
            "usage": {
                "input_tokens": prompt,
                "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": 0},
                "output_tokens": output,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": prompt + output,
            },
        }

    def _response(self, status: str) -> Json:
        sent = self._turn.as_sent
        return {
            "id": self._ids.response,
            "object": "response",
            "created_at": int(self._turn.inbound.received_at),
            "status": status,
            "model": self._turn.model,
            "output": [],
            "error": None,
            "incomplete_details": None,
            "usage": None,
        } | {key: usual if sent.get(key) is None else sent[key] for key, usual in ECHOED.items()}

    def _of_part(self, kind: str, **fields: object) -> bytes:
        return self._event(kind, item_id=self._ids.item, output_index=0, content_index=0, **fields)

    def _event(self, kind: str, **fields: object) -> bytes:
        return sse.named(f"response.{kind}", sequence_number=next(self._numbers), **fields)
