"""CompreFace's REST API over the same services. Without this package, the rest runs unchanged."""

from fastapi import APIRouter, Depends, FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from facespace.api.compreface import embeddings, errors, examples, images, subjects
from facespace.api.compreface.access import admit
from facespace.api.telemetry import NO_TELEMETRY


def mount(parent: FastAPI) -> None:
    """As an application of its own, since its keys, errors and rules on options all differ."""
    app = FastAPI(openapi_url=None, redirect_slashes=False, telemetry=NO_TELEMETRY)
    app.state = parent.state
    errors.install(app)
    guarded = APIRouter(dependencies=[Depends(admit)])
    for module in (images, examples, subjects, embeddings):
        guarded.include_router(module.router)
    app.include_router(guarded)
    # The second is what a client sends if its configured address ends in a slash.
    for prefix in ("/api/v1", "//api/v1"):
        parent.mount(prefix, _without_trailing_slash(app))


def _without_trailing_slash(app: ASGIApp) -> ASGIApp:
    """A redirect would not do, since clients cannot send a streamed file twice."""

    async def stripped(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["raw_path"].endswith(b"/"):  # an escaped one is part of a name
            scope["path"] = scope["path"].removesuffix("/")
        await app(scope, receive, send)

    return stripped
