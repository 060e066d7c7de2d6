"""Reading an admin request, so that a mistake is answered with the field and the cause."""

from typing import Annotated, Any, TypeVar

from aiohttp import web
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from senter_proxy.failure import HttpError
from senter_proxy.language.text import well_formed
from senter_proxy.turn import Json
from senter_proxy.wire.coding import Unreadable, parse_object, serialise


def _storable(text: Any) -> Any:
    return well_formed(text) if isinstance(text, str) else text


Id = Annotated[int, Field(ge=1, lt=2**31)]
Words = Annotated[str, BeforeValidator(_storable)]


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Model = TypeVar("Model", bound=Fields)


def from_url(request: web.Request, model: type[Model]) -> Model:
    return _checked(model, {**request.query, **request.match_info})


async def from_body(request: web.Request, model: type[Model]) -> Model:
    """With the parts of the path among the fields."""
    try:
        raw = await request.read()
    except web.HTTPRequestEntityTooLarge:
        limit = request.client_max_size / 2**20
        raise HttpError(413, "request_too_large", f"The body is over {limit:g} MB.") from None
    return from_json(raw, model, **request.match_info)


def from_json(raw: bytes, model: type[Model], **more: str) -> Model:
    try:
        return _checked(model, parse_object(raw) | more)
    except Unreadable:
        raise invalid("The body must be a JSON object.") from None


def invalid(message: str) -> HttpError:
    return HttpError(400, "invalid_request", message)


def reply(value: Json, status: int = 200) -> web.Response:
    return web.Response(
        body=serialise(value),
        status=status,
        content_type="application/json",
        headers={"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"},
    )


def _checked(model: type[Model], fields: Json) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise invalid(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
