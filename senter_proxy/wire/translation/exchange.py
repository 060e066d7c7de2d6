"""One request and its reply, between any two formats."""

from senter_proxy.turn import Json
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.coding import Unreadable
from senter_proxy.wire.translation.errors import error_in
from senter_proxy.wire.translation.losses import LeftOut
from senter_proxy.wire.translation.ollama.dialect import OllamaDialect
from senter_proxy.wire.translation.ollama.replies import OllamaReader, OllamaWriter
from senter_proxy.wire.translation.replies.chat import ChatReader, ChatWriter
from senter_proxy.wire.translation.replies.messages import MessagesReader, MessagesWriter
from senter_proxy.wire.translation.replies.pieces import Call, Piece, Reader, Writer
from senter_proxy.wire.translation.replies.responses import ResponsesReader, ResponsesWriter
from senter_proxy.wire.translation.requests.chat import ChatDialect
from senter_proxy.wire.translation.requests.dialect import Dialect
from senter_proxy.wire.translation.requests.messages import MessagesDialect
from senter_proxy.wire.translation.requests.responses import ResponsesDialect
from senter_proxy.wire.translation.toolbox import Toolbox

_SIDES: dict[str, tuple[type[Dialect], type[Reader], type[Writer]]] = {
    "chat": (ChatDialect, ChatReader, ChatWriter),
    "messages": (MessagesDialect, MessagesReader, MessagesWriter),
    "ollama": (OllamaDialect, OllamaReader, OllamaWriter),
    "responses": (ResponsesDialect, ResponsesReader, ResponsesWriter),
}


class Exchange:
    def __init__(self, client: Format, upstream: Format) -> None:
        left_out = LeftOut()
        self.left_out: list[str] = left_out
        clients, _, self._new_writer = _SIDES[client.name]
        upstreams, reader, _ = _SIDES[upstream.name]
        self._clients, self._upstreams = clients(left_out), upstreams(left_out)
        self._reader, self._upstream = reader(left_out), upstream
        self._has_begun = self._has_failed = False

    def request(self, body: Json) -> Json:
        request = self._clients.read(body)
        self._toolbox = Toolbox(request.tools)
        request.tools = list(self._toolbox.by_name.values())
        self._reader.outcome.model = request.model or ""
        self._writer = self._new_writer(body, self._reader.outcome)
        return self._upstreams.write(request)

    def reply(self, body: Json) -> Json:
        self._written([*self._reader.whole(body), *self._reader.held()])
        return self._writer.whole()

    def events(self, event: Json) -> list[Json]:
        if self._has_failed:
            return []
        if error := error_in(event):
            self._has_failed = True
            return self._writer.failure(error)
        pieces = list(self._reader.streamed(event))
        # While nothing has been said, a refusal can still be the first thing that the client sees.
        return [] if self._upstream.is_preamble(event) and not pieces else self._written(pieces)

    def end(self) -> list[Json]:
        if self._has_failed:
            return []
        if self._reader.outcome.finish is None:
            raise Unreadable
        return self._written(list(self._reader.held())) + self._writer.ending()

    def _written(self, pieces: list[Piece]) -> list[Json]:
        events = [] if self._has_begun else self._writer.opening()
        self._has_begun = True
        for piece in pieces:
            if isinstance(piece, Call):
                self._reader.outcome.has_calls = True
                piece = self._toolbox.restored(piece)
            events += self._writer.events(piece)
        return events
