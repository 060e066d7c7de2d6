"""Making one Responses reply of several rounds, without the calls of some tools."""

import itertools
from collections.abc import Collection, Sequence
from typing import ClassVar

from senter_proxy.language.secrets import masked
from senter_proxy.turn import Json, ToolCall
from senter_proxy.wire import sse
from senter_proxy.wire.chat.chat_reply import summed
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable, parse_object
from senter_proxy.wire.contents import text_of
from senter_proxy.wire.hiding import CallFilter, Cleaner, Results, Round, cleaned, cleaned_arguments
from senter_proxy.wire.responses.responses_reply import LAST_EVENTS
from senter_proxy.wire.responses.responses_request import assistants


class ResponsesFilter(CallFilter):
    no_more_calls: ClassVar[Json] = {"tool_choice": "none"}

    def __init__(self, hidden: Collection[str]) -> None:
        super().__init__(hidden)
        self._earlier: list[Json] = []
        self._shown, self._numbers = 0, itertools.count()
        self.chunks: list[Json] = []
        self.begin_round()

    def begin_round(self) -> None:
        self._earlier += [_response(self.chunks)] if self.chunks else []
        self.chunks, self.ended = [], False
        self._places: dict[int, int] = {}  # the client's index for each item that it is shown

    def passing(self, frame: sse.Frame) -> list[sse.Frame]:
        is_event = frame.data and frame.data.lstrip().startswith("{")
        event = parse_object(frame.data or "") if is_event else {}
        if (kind := event.get("type")) in (None, "error"):
            return [frame]
        self.chunks.append(event)
        self.ended = kind in LAST_EVENTS
        if "item" in event and event.get("output_index") not in self._places:
            if self._is_hidden(event["item"]):
                self.altered = True
            else:
                self._places[event.get("output_index", 0)] = self._shown
                self._shown += 1
        if not self.altered:
            next(self._numbers)
            shown = self.as_shown(event["response"]) if "response" in event else None
            is_same = shown is event.get("response")
            return [frame if is_same else sse.frame(event | {"response": shown})]
        if "output_index" not in event:
            return [] if "response" in event else [self._numbered(event)]
        place = self._places.get(event["output_index"])
        return [] if place is None else [self._numbered(event | {"output_index": place})]

    def ending(self) -> list[sse.Frame]:
        if not self.ended:
            raise Unreadable
        rounds = [*self._earlier, _response(self.chunks)]
        whole = self.one_reply(rounds) | {"id": rounds[0].get("id")}  # as the stream began
        return [self._numbered(self.chunks[-1] | {"response": whole})]

    def as_shown(self, reply: Json) -> Json:
        listed = reply.get("tools") or []
        tools = [each for each in listed if each.get("name") not in self._hidden]
        return reply if tools == listed else reply | {"tools": tools}

    def id_in(self, chunks: Sequence[Json]) -> str | None:
        return _response(chunks).get("id")

    def one_reply(self, rounds: Sequence[Json]) -> Json:
        output = [item for each in rounds for item in each["output"] if not self._is_hidden(item)]
        used = summed(self._counted([each["usage"] for each in rounds if each.get("usage")]))
        last = {key: value for key, value in rounds[-1].items() if key != "output_text"}
        asked = {"tool_choice": rounds[0].get("tool_choice", "auto")}
        return self.as_shown(last) | asked | {"output": output, "usage": used or None}

    def calls_in(self, chunks: Sequence[Json]) -> Sequence[ToolCall]:
        try:
            return assistants(_response(chunks)["output"]).tool_calls
        except OTHER_SHAPE:
            raise Unreadable from None

    def round_of(self, chunks: Sequence[Json], results: Results, clean: Cleaner) -> Round:
        items = _response(chunks)["output"]
        last = max(at for at, item in enumerate(items) if self._is_hidden(item))
        said = [
            _cleaned(item, clean)
            for item in items[: last + 1]
            if self._is_hidden(item) or not assistants([item]).tool_calls
        ]
        given = [{"type": "function_call_output", "call_id": c.id, "output": t} for c, t in results]
        return Round([*said, *given], [*said, *given])

    def _is_hidden(self, item: Json) -> bool:
        return item.get("type") == "function_call" and item.get("name") in self._hidden

    def _numbered(self, event: Json) -> sse.Frame:
        return sse.frame(event | {"sequence_number": next(self._numbers)})


def after_rounds(items: Sequence[Json], rounds: Sequence[Json]) -> list[Json]:
    earlier, left = [_identity(each) for each in rounds], list(items)
    while len(left) > 1 and (same := [each for each in earlier if each & _identity(left[0])]):
        earlier.remove(same[0])
        del left[0]
    return left


def _identity(item: Json) -> set[str]:
    """Some clients send items back without their ids."""
    text = masked(text_of(item.get("content"))) if item.get("role") == "assistant" else None
    return set(filter(None, (item.get("id"), item.get("encrypted_content"), text)))


def _response(chunks: Sequence[Json]) -> Json:
    """Some servers give the items only in their own events."""
    if "output" in chunks[0]:
        return chunks[0]
    response: Json = next((each["response"] for each in reversed(chunks) if "response" in each), {})
    done = [each["item"] for each in chunks if each["type"] == "response.output_item.done"]
    return response | {"output": done or response.get("output") or []}


def _cleaned(item: Json, clean: Cleaner) -> Json:
    """A summary of reasoning is not signed."""
    new: Json = cleaned(item, clean)
    if "arguments" in item:
        new["arguments"] = cleaned_arguments(item["arguments"], clean)
    return new
