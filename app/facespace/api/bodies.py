"""Read request bodies, and describe them to OpenAPI.

Routes read their own bodies, because FastAPI would read one before the key is checked and
cannot take one set of fields as either a form or JSON.
"""

import asyncio
import codecs
import sys
import time
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

import pydantic_core
from fastapi import Request
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from starlette.formparsers import MultiPartException, MultiPartParser

from facespace import metrics
from facespace.api.capacity import capacity_of
from facespace.api.exchange import exchange_of
from facespace.api.problems import MalformedError, StalledError, invalid_fields
from facespace.errors import InvalidError, TooLargeError

BYTES_BESIDE_IMAGES = 1_000_000
_MOST_VALUES = 100_000
_SLOWEST_BYTES_A_SECOND = 1000
_SLIGHT_BYTES = 100_000  # large uploads do not crowd out a body that is no larger
BINARY = {"schema": {"type": "string", "format": "binary"}}


class Body(BaseModel):
    """An unknown field is an error, so that a typo never passes silently."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize  # a photo must not pass through a temporary file


def validated[Parsed: Body](model: type[Parsed], fields: dict[str, Any]) -> Parsed:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        found = error.errors(include_input=False)
        raise invalid_fields(found, list(model.model_fields)) from None


async def json_value(request: Request, limit: int = BYTES_BESIDE_IMAGES) -> object:
    """Read JSON whatever the content type says. No body is an empty object."""
    received = bytearray()
    async for chunk in chunks(request, limit):
        received += chunk
    body = received.take_bytes()
    if len(body) > BYTES_BESIDE_IMAGES and _has_many_values(body):
        raise TooLargeError(
            "body_too_large", f"The JSON holds over {_MOST_VALUES:,} values. Send far fewer."
        )
    try:
        return pydantic_core.from_json(body.removeprefix(codecs.BOM_UTF8) or b"{}")
    except ValueError as error:
        raise MalformedError(
            "malformed_body",
            f"The body is not valid JSON: {error}. Send a JSON object, or an image as the part "
            "named image of a multipart form.",
        ) from None


def _has_many_values(body: bytes) -> bool:
    """Parsed, each takes many times its bytes. Base64 has none of these marks."""
    found = 0
    for mark in b",[{":
        at = -1
        while found <= _MOST_VALUES and (at := body.find(mark, at + 1)) >= 0:
            found += 1
    return found > _MOST_VALUES and body.lstrip()[:1] in b"[{\xef"  # else it is a bare file


async def json_fields(request: Request, limit: int = BYTES_BESIDE_IMAGES) -> dict[str, Any]:
    fields = await json_value(request, limit)
    if not isinstance(fields, dict):
        raise MalformedError("malformed_body", "The body must be a JSON object.")
    return fields


def is_form(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/")


async def form_or_json_fields(request: Request, limit: int) -> dict[str, Any]:
    """Read a multipart form or else JSON. A form's empty text fields count as absent."""
    if not is_form(request):
        return await json_fields(request, limit)
    parser = _InMemoryParser(
        request.headers, chunks(request, limit), max_files=20, max_fields=50, max_part_size=limit
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise MalformedError(
            "malformed_body", f"The form cannot be read. {error.message}"
        ) from None
    fields: dict[str, Any] = {}
    for name, value in form.multi_items():
        if name in fields:
            raise InvalidError("invalid_request", f"{name[:60]} is given twice. Send it once.")
        if value != "":
            fields[name] = value if isinstance(value, str) else await value.read()
    await form.close()
    return fields


async def chunks(request: Request, limit: int, *, kept: bool = True) -> AsyncGenerator[bytes]:
    """What is `kept` in memory counts as it arrives, so a mere promise of bytes holds nothing."""
    capacity, exchange, received = capacity_of(request), exchange_of(request), 0

    def check(more: int) -> None:
        if received + more > limit:
            raise TooLargeError(
                "body_too_large", f"The body is over this call's limit of {limit:,} bytes."
            )
        if kept and received + more > _SLIGHT_BYTES:
            capacity.require_bytes(more, own=received)

    check(int(request.headers.get("content-length", 0)))
    async for chunk in _in_time(request.stream(), capacity.client_timeout):
        check(len(chunk))
        received += len(chunk)
        if kept:
            exchange.body_bytes += len(chunk)
            capacity.hold_bytes(len(chunk))
        yield chunk


async def _in_time(stream: AsyncIterator[bytes], timeout: float) -> AsyncIterator[bytes]:
    """Waiting uses up the patience and bytes restore it, so a trickle runs out of it too."""
    patience, waited = timeout, 0.0
    while True:
        start = time.perf_counter()
        try:
            async with asyncio.timeout(patience):
                chunk = await anext(stream, None)
        except TimeoutError:
            raise StalledError(
                "request_timeout", "The body stopped arriving. Send it again."
            ) from None
        if chunk is None:
            break
        waited += (seconds := time.perf_counter() - start)
        patience = min(patience - seconds + len(chunk) / _SLOWEST_BYTES_A_SECOND, timeout)
        yield chunk
    metrics.observe("receive", waited)


def json_schema(model: Any) -> dict[str, Any]:
    return TypeAdapter(model).json_schema(ref_template="#/components/schemas/{model}")


def json_body(model: Any, *, required: bool = True, **examples: object) -> dict[str, Any]:
    """A route's `openapi_extra` for a JSON body."""
    named = {name: {"summary": name, "value": value} for name, value in examples.items()}
    content = {"application/json": {"schema": json_schema(model), "examples": named}}
    return {"requestBody": {"required": required, "content": content}}


def upload_body(model: type[Body], **examples: object) -> dict[str, Any]:
    """A route's `openapi_extra` for fields that come as a multipart form or as JSON."""
    extra = json_body(model, required=True, **examples)
    form = json_schema(model)
    form.pop("$defs", None)
    for name, field in form["properties"].items():
        shape = {"type": "string"}
        if name in ("image", "other"):
            shape["format"] = "binary"
        elif name.endswith("cropped"):
            continue
        elif name in ("false_accept_rate", "threshold", "select", "min_face_size", "nearest"):
            shape = field["anyOf"][0]
        # The empty example keeps the interactive docs from filling the field with a placeholder.
        form["properties"][name] = {**shape, "description": field["description"], "example": ""}
    body = extra["requestBody"]
    body["content"] = {"multipart/form-data": {"schema": form}, **body["content"]}
    return extra
