"""Read request bodies, and describe them to OpenAPI.

Routes read their own bodies, because FastAPI would read one before the key is checked and
cannot take one set of fields as either a form or JSON.
"""

import codecs
import sys
from collections.abc import AsyncGenerator
from typing import Any, TypeVar

import pydantic_core
from fastapi import Request
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from starlette.formparsers import MultiPartException, MultiPartParser

from facespace.api.problems import MalformedError, invalid_fields
from facespace.errors import InvalidError, TooLargeError

BYTES_BESIDE_IMAGES = 1_000_000
BINARY = {"schema": {"type": "string", "format": "binary"}}


class Body(BaseModel):
    """An unknown field is an error, so that a typo never passes silently."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


Parsed = TypeVar("Parsed", bound=Body)


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize  # a photo must not pass through a temporary file


def validated(model: type[Parsed], fields: dict[str, Any]) -> Parsed:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        found = error.errors(include_input=False)
        raise invalid_fields(found, list(model.model_fields)) from None


async def json_value(request: Request, limit: int = BYTES_BESIDE_IMAGES) -> object:
    """Read JSON whatever the content type says. No body is an empty object."""
    body = b"".join([chunk async for chunk in chunks(request, limit)])
    try:
        return pydantic_core.from_json(body.removeprefix(codecs.BOM_UTF8) or b"{}")
    except ValueError as error:
        raise MalformedError(
            "malformed_body",
            f"The body is not valid JSON: {error}. Send a JSON object, or an image as the part "
            "named image of a multipart form.",
        ) from None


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


async def chunks(request: Request, limit: int) -> AsyncGenerator[bytes, None]:
    def check(size: int) -> None:
        if size > limit:
            raise TooLargeError(
                "body_too_large", f"The body is over this call's limit of {limit:,} bytes."
            )

    check(int(request.headers.get("content-length", 0)))
    received = 0
    async for chunk in request.stream():
        received += len(chunk)
        check(received)
        yield chunk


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
