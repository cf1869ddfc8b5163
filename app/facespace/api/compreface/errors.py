"""Every error as CompreFace's `{message, code}`."""

from enum import IntEnum

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from facespace.api.problems import HEADERS, StalledError
from facespace.errors import FacespaceError, TooLargeError, UnavailableError

NO_FACE = "No face is found in the given image"  # a client compares these very words


class Code(IntEnum):
    OTHER = 0
    EMPTY_FIELD = 5
    UNKNOWN_KEY = 10
    NO_KEY = 20
    BAD_FILE = 21
    INVALID = 26
    NO_FACE = 28
    SEVERAL_FACES = 31
    NO_PARAMETER = 33
    NO_PART = 34
    NO_PATH_VARIABLE = 35
    BAD_CHARACTERS = 36
    NO_EMBEDDINGS = 37
    ENGINE_FAILED = 41
    UNKNOWN_SUBJECT = 42
    SUBJECT_EXISTS = 43
    UNKNOWN_IMAGE = 44


class RefusalError(Exception):
    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


_STATUS = {
    Code.UNKNOWN_KEY: 404,
    Code.UNKNOWN_SUBJECT: 404,
    Code.UNKNOWN_IMAGE: 404,
    Code.ENGINE_FAILED: 500,
}
# The services' refusals, with other words where theirs name fields that these routes lack.
_TRANSLATED: dict[str, tuple[Code, str | None]] = {
    "malformed_body": (Code.OTHER, "The body is neither valid JSON nor a readable form."),
    "gallery_not_found": (Code.UNKNOWN_KEY, "The key's gallery was deleted."),
    "not_an_image": (Code.BAD_FILE, None),
    "damaged_image": (Code.BAD_FILE, None),
    "no_face": (Code.NO_FACE, NO_FACE),
    "low_quality": (Code.NO_FACE, None),
    "several_faces": (
        Code.SEVERAL_FACES,
        "The image shows several faces of similar size. Send one that shows one person.",
    ),
    "framing_mismatch": (
        Code.INVALID,
        "The gallery's active model compares pixels of faces that are framed another way. "
        "Activate its built-in model, or use a key for another gallery.",
    ),
    "weights_unavailable": (
        Code.ENGINE_FAILED,
        "The server lacks its neural network weights. Unless they are still downloading, run "
        "`facespace weights` there.",
    ),
    "person_not_found": (Code.UNKNOWN_SUBJECT, "There is no such subject."),
    "label_in_use": (Code.SUBJECT_EXISTS, "That subject exists already."),
    "face_not_found": (Code.UNKNOWN_IMAGE, "There is no example with that image id."),
}


def _reply(code: Code, message: str, status: int | None = None) -> Response:
    status = status or _STATUS.get(code, 400)
    return JSONResponse({"message": message, "code": code}, status, HEADERS.get(status))


def install(app: FastAPI) -> None:
    @app.exception_handler(RefusalError)
    async def refused(request: Request, error: RefusalError) -> Response:
        request.state.code = error.code.name.lower()
        return _reply(error.code, str(error))

    @app.exception_handler(FacespaceError)
    async def refused_by_a_service(request: Request, error: FacespaceError) -> Response:
        request.state.code = error.code
        if isinstance(error, StalledError):
            return _reply(Code.OTHER, error.detail, 408)
        if isinstance(error, UnavailableError):
            return _reply(Code.ENGINE_FAILED, error.detail, 503)
        if isinstance(error, TooLargeError):
            return _reply(Code.INVALID, error.detail, 413)
        code, message = _TRANSLATED.get(error.code, (Code.INVALID, None))
        return _reply(code, message or error.detail)

    @app.exception_handler(HTTPException)
    async def no_route(request: Request, error: HTTPException) -> Response:
        return _reply(Code.OTHER, "Facespace serves no such call of CompreFace's API.", 404)

    @app.exception_handler(ClientDisconnect)
    async def gone(request: Request, error: ClientDisconnect) -> Response:
        return _reply(Code.OTHER, "The body was cut off.")

    @app.exception_handler(Exception)
    async def fault(request: Request, error: Exception) -> Response:
        return _reply(Code.OTHER, "The server failed. Its log has the cause.", 500)
