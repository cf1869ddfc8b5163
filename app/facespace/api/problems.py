"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from facespace import errors

MEDIA_TYPE = "application/problem+json"


class UnauthorizedError(errors.FacespaceError):
    """The request carries no valid key."""


class ForbiddenError(errors.FacespaceError):
    """The key does not allow the call."""


class MalformedError(errors.FacespaceError):
    """The body cannot be parsed."""


class StalledError(errors.FacespaceError):
    """The client stopped sending."""


_STATUS: dict[type[errors.FacespaceError], int] = {
    MalformedError: 400,
    UnauthorizedError: 401,
    ForbiddenError: 403,
    errors.NotFoundError: 404,
    StalledError: 408,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InvalidError: 422,
    errors.UnavailableError: 503,
}
HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    503: {"Retry-After": "5"},
}
_EXAMPLES = {
    400: ("malformed_body", "The body is not valid JSON: trailing comma at line 1 column 18."),
    401: ("unauthorized", "Send the header Authorization: Bearer KEY with a valid key."),
    403: ("forbidden", "This key opens only the gallery staff."),
    404: ("gallery_not_found", "There is no gallery named staff."),
    408: ("request_timeout", "The body stopped arriving. Send it again."),
    409: ("label_in_use", "Another person already has that label."),
    413: ("image_too_large", "The image has 16000 x 9000 pixels and the limit is 120,000,000."),
    422: ("invalid_request", "limit: Input should be greater than or equal to 1."),
    503: ("storage_unavailable", "The database answered: database or disk is full."),
}


class Problem(BaseModel):
    """An error. Programs should test `code`; the wording of `detail` may change.

    Some errors carry further members, such as the `boxes` of `several_faces`.
    """

    model_config = ConfigDict(extra="allow")

    type: str = Field(description="Always `about:blank`: `code` tells errors apart.")
    title: str = Field(description="The phrase of the HTTP status.")
    status: int = Field(description="The HTTP status.")
    code: str = Field(description="A stable name for the cause.")
    detail: str = Field(description="What went wrong, and what to change.")


def _problem(status: int, code: str, detail: str, **facts: object) -> Problem:
    title = HTTPStatus(status).phrase
    return Problem(
        type="about:blank", title=title, status=status, code=code, detail=detail, **facts
    )


def _reply(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None, /, **facts: object
) -> Response:
    problem = _problem(status, code, detail, **facts)
    return Response(problem.model_dump_json(), status, headers, MEDIA_TYPE)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI entries for errors that a route can give. 400 stands for any unread body."""
    return {
        status: {
            "description": HTTPStatus(status).phrase,
            "content": {
                MEDIA_TYPE: {
                    "schema": {"$ref": "#/components/schemas/Problem"},
                    "example": _problem(status, *_EXAMPLES[status]).model_dump(),
                }
            },
        }
        for status in (*statuses, *([408] if 400 in statuses else []))
    }


def invalid_fields(found: Sequence[Mapping[str, Any]], known: Sequence[str]) -> errors.InvalidError:
    """Word Pydantic's findings without their inputs, which may be images."""
    unknown = [str(error["loc"][-1])[:60] for error in found if error["type"] == "extra_forbidden"]
    if unknown:
        hint = f"The fields here are {', '.join(known)}." if known else "See /docs for the fields."
        return errors.InvalidError(
            "unknown_field", f"Unknown field: {', '.join(unknown[:5])}. {hint}"
        )
    sentences = []
    for error in found[:5]:
        place = ".".join(str(part) for part in error["loc"] if part not in ("query", "path"))
        message = error["msg"].removeprefix("Value error, ").rstrip(".")
        sentences.append(f"{place}: {message}." if place else f"{message}.")
    return errors.InvalidError("invalid_request", " ".join(sentences))


def reply_to(request: Request, error: errors.FacespaceError) -> Response:
    request.state.code, status = error.code, _STATUS[type(error)]  # the log shows the code
    return _reply(status, error.code, error.detail, HEADERS.get(status), **error.facts)


def install(app: FastAPI) -> None:
    @app.exception_handler(errors.FacespaceError)
    async def refused(request: Request, error: errors.FacespaceError) -> Response:
        return reply_to(request, error)

    @app.exception_handler(RequestValidationError)
    async def invalid_parameter(request: Request, error: RequestValidationError) -> Response:
        return reply_to(request, invalid_fields(error.errors(), ()))

    @app.exception_handler(HTTPException)
    async def no_route(request: Request, error: HTTPException) -> Response:
        code = HTTPStatus(error.status_code).name.lower()
        detail = f"{error.detail}. See /docs for the calls that exist."
        return _reply(error.status_code, code, detail, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def gone(request: Request, error: ClientDisconnect) -> Response:
        return _reply(400, "malformed_body", "The body was cut off.", None)

    @app.exception_handler(Exception)
    async def fault(request: Request, error: Exception) -> Response:
        return _reply(500, "internal_error", "The server failed. Its log has the cause.", None)
